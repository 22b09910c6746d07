"""A clip that was watched, and the worlds that are imagined from it."""
