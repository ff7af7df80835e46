"""Markov chains and their stopping times, as a few ordinary variables."""
