"""Agents that may not know their world: what they believe, what they see, and how they plan on that."""
