"""Exact inference: compile a question to factors, plan an order, and eliminate."""
