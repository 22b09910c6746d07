"""Fitting a model's parameters to people's responses."""
