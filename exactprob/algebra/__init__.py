"""Exact values: rationals, formulas in normal form, conditions on symbols, pieces, proved digits."""
