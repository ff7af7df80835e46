"""Statistics of samples, from counts of outcomes and never from a list of orderings."""
