"""Stated probabilities: what they fix, what they bound, and whether they cohere.

A distribution is a weight on each world, that is, on each way for the events to turn out. Most
statements are linear in those weights, so a verdict or a bound is a linear program whose dual is the
Dutch book (Boole 1854; de Finetti 1937; Hailperin 1965). The rest are polynomial, and go to z3.
"""
