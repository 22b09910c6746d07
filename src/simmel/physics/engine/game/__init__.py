"""The game solver: the rules of Chipmunk, by which the Virtual Tools game runs."""
