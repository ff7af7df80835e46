"""Exact values in and out: integers, fractions and formulas, and conditions on their symbols."""
