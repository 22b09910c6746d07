"""pyAgrum, imported without the warnings of its SWIG bindings, which crash the interpreter if they are errors."""

import warnings

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)
    import pyagrum

__all__ = ["pyagrum"]
