"""The values that a variable can take, and how users may spell them."""

import contextlib
import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, unknown
from simmel.core.estimates import label
from simmel.core.expressions import Values

_NOTHING = {"false", "no", "absent", "off", "none", "0", "f", "n"}
"""A state with one of these names is the absent one, unless the file says otherwise."""


@dataclass(frozen=True)
class States:
    """Values in order. `absent` is the index of the one that `remove` sets, if that is known."""

    values: tuple[Any, ...]
    absent: int | None

    @classmethod
    def of(cls, values: tuple[Any, ...], absent: object = None) -> "States":
        if absent is not None:
            return cls(values, cls(values, None).index(absent, "absent"))
        guesses = [index for index, value in enumerate(values) if str(value).lower() in _NOTHING]
        return cls(values, guesses[0] if len(guesses) == 1 else None)

    def __len__(self) -> int:
        return len(self.values)

    @functools.cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(label, self.values))

    @functools.cached_property
    def array(self) -> Values:
        return np.array(self.values)

    @property
    def is_boolean(self) -> bool:
        return isinstance(self.values[0], bool)

    @functools.cached_property
    def spellings(self) -> dict[Any, int]:
        """Each state's index, by its value and its label. The command line turns the text "TRUE" or "1" into a truth
        value or a number, so those find their states too.
        """
        found: dict[Any, int] = {}
        for index, text in enumerate(self.labels):
            if text.lower() in ("true", "false"):
                found |= dict.fromkeys((text.lower() == "true", *_case_forms(text, self.is_boolean)), index)
            with contextlib.suppress(ValueError):
                found.setdefault(float(text), index)
        return found | {key: index for keys in (self.values, self.labels) for index, key in enumerate(keys)}

    def index(self, value: object, name: str) -> int:
        try:
            return self.spellings[value]
        except (KeyError, TypeError):
            raise unknown(f"state of {name}:", value, self.labels) from None

    def absent_index(self, name: str) -> int:
        if self.absent is None:
            raise SimmelError(
                f"{name} has no absent state among {', '.join(self.labels)}; name one with its key `absent`, or use do"
            )
        return self.absent


def _case_forms(text: str, boolean: bool) -> tuple[str, ...]:
    return (text.title(), text.upper()) if boolean else ()


BOOLEAN = States((False, True), 0)
