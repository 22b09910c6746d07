"""Limits of size that hold for every model kind. Past them, input is refused at once."""

from numbers import Integral

from simmel.core.errors import SimmelError, brief

SAMPLES = 1_000_000_000
WORKERS = 1024
FILE_BYTES = 200_000_000
TABLE_CELLS = 100_000_000
EXPRESSION_LENGTH = 20_000
EXPRESSION_DEPTH = 250
MAGNITUDE = 1e12
"""No number in a model file may be larger, so that squares and products stay finite in single precision."""


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """Check an argument that counts something."""
    if type(value) is int and least <= value <= most:
        return value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise SimmelError(f"{name}: must be a whole number from {least:,} to {most:,}, not {brief(value)}")
    return int(value)
