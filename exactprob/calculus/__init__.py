"""Exact sums and integrals over regions. It knows formulas and guards, and nothing of models."""
