"""A model seen as a Bayesian network: its graph, its tables, fitting it, and sampling from it."""
