"""Answering a question a second time, by a route that shares no shortcut with the engine."""
