"""Tables of positions that stand as the actual clip."""
