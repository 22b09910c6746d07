"""Worlds that are drawn as text: reading a map, its rules, and the tables that they make, for one agent or two."""
