"""Decisions: the policy with the highest expected utility, and what information is worth."""
