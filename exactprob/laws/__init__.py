"""One record for each law that is known by formulas, and the laws that are built from others."""
