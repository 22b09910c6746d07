"""Liquids and sand, as particles among the bodies of a scene."""
