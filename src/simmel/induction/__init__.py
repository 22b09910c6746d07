"""Theories, which are priors over models, and what is learned by confronting them with data."""
