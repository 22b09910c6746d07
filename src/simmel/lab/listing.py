"""Writing a model's content as Python."""

from collections.abc import Mapping
from typing import Any

_WIDTH = 80


def loading(content: Mapping[str, Any]) -> str:
    return f"simmel.load({_written(content, '')})"


def _written(value: Any, indent: str) -> str:
    """A table that does not fit on a line gets a line for each key."""
    if not isinstance(value, Mapping) or len(indent + repr(value)) <= _WIDTH:
        return repr(value)
    inner = indent + "    "
    return "{\n" + "".join(f"{inner}{key!r}: {_written(own, inner)},\n" for key, own in value.items()) + indent + "}"
