"""The version that every answer is stamped with."""

__version__ = "0.2.0"
