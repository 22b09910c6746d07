"""Simmel: intuitive theories. Describe a world once, then ask it what will happen, what would have, and why."""

import lazy_loader

# The public names are in __init__.pyi. Each is imported on first use, so that `simmel --help` costs next to nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
