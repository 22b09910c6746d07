"""What setting, removing and changing do to one of a program's values."""

from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import SimmelError, brief
from simmel.core.estimates import label
from simmel.programs.batch import PLAIN, Batch, concrete, kind_of, raw
from simmel.programs.families import Categorical, Family, Normal

if TYPE_CHECKING:
    from simmel.programs.trace import Trace

_NOTHING = ("false", "none", "absent", "no", "off", "0")
_SLIGHT, _MODERATE = 1e-5, 1 / 3
_EXPECTED = {"b": "true or false", "i": "a whole number", "f": "a number", "U": "text"}


def fitted(value: Any, kind: str | None, *, exactly: bool = True) -> Any:
    """A value from outside, as one of that kind. A computed number may be whole in one run and not in the next."""
    if kind is None or (type(value) is Batch and kind_of(value) == kind):
        return value
    value = concrete(value)
    value = value.item() if isinstance(value, np.generic) else value
    if kind == "U" and not isinstance(value, list | dict):
        return label(value)
    if isinstance(value, Real) and abs(float(value)) < 1e300 and kind != "U":
        if kind == "f" or (value in (0, 1) if kind == "b" else value % 1 == 0):
            return PLAIN[kind](value)
        if kind == "i" and not exactly:
            return value
    raise SimmelError(f"expected {_EXPECTED[kind]}, not {brief(value)}")


def absent(family: Family | None, value: Any) -> Any:
    """False, zero, or the option that stands for nothing."""
    if isinstance(family, Categorical):
        for option in family.options:
            if label(option).lower() in _NOTHING or option == 0:
                return option
    elif (kind := family.kind if family else kind_of(value)) in ("b", "i", "f"):
        return PLAIN[str(kind)](0)
    raise SimmelError(f"it has no absent value, which is one of {', '.join(_NOTHING)}; use do instead")


def changed(trace: "Trace", name: str, family: Family | None, value: Any) -> Any:
    """The opposite truth value, any other option, the next whole number, or a number nearby."""
    from simmel.programs.trace import Distribution

    kind, address = kind_of(value), f"{name}/change"
    if isinstance(family, Categorical) and len(family.options) > 1:
        others = tuple(option for option in family.options if option != concrete(value))
        return trace.draw(address, Distribution(Categorical(others), (1,) * len(others)))
    if kind == "b":
        return trace.lanes.wrap(np.logical_not(raw(value)))
    if kind == "i":
        return value + 1
    if kind != "f":
        raise SimmelError("it has no other value to take; use do instead")
    size = trace.lanes.wrap(np.abs(raw(value)) + (raw(value) == 0))
    return value + size * (
        _SLIGHT if trace.setting.slight else trace.draw(address, Distribution(Normal(), (0, _MODERATE)))
    )
