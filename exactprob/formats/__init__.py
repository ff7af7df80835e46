"""Model files written by other tools."""
