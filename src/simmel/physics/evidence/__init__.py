"""Inference in scenes: what was seen, how likely it is, and the posterior, at once or as a clip unfolds."""
