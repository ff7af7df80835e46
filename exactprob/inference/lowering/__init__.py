"""Whatever is not a small finite variable is lowered to one, and then the one engine runs.

- The statistics of a collection become one variable, whose distribution comes from counting.
- What is read off a chain becomes a few variables, whose distributions come from linear algebra.
- A variable with infinitely many values keeps those that the question tells apart. Each remaining
  stretch of values becomes one state that holds a *latent* symbol, which is averaged out at the end.
"""
