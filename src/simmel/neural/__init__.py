"""Learned models: networks that are trained on a scene's own rollouts. Only training needs JAX."""
