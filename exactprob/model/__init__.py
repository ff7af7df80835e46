"""Variables, events, distributions and networks, as immutable data."""
