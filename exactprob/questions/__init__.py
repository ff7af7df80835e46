"""Every question as a typed value, and the route from each to the code that answers it."""
