"""Interventions, as values that can be printed, compared, combined and saved."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from simmel.core import limits
from simmel.core.errors import SimmelError, brief, located

Names = str | Iterable[str]
Amount = Literal["slight", "moderate"]

_PLAIN = {str, bool, int, float}


def names(argument: str, given: Names | None) -> tuple[str, ...]:
    """Read an argument that is one name or several. Repeats are dropped."""
    if given is None:
        return ()
    listed = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) for name in listed):
        raise SimmelError(f"{argument}: expected names, not {brief(given)}")
    return tuple(dict.fromkeys(listed))


def assignments(argument: str, given: Mapping[str, Any] | None) -> dict[str, Any]:
    """Read an argument that maps names to values. Arrays, series and tuples become lists, and frames columns."""
    if given is None:
        return {}
    found = dict(given.items()) if hasattr(given, "items") else None
    if found is None or not set(map(type, found)) <= {str, np.str_}:
        raise SimmelError(f"{argument}: expected a mapping from names to values, not {brief(given)}")
    return {name: value if type(value) in _PLAIN else _plain(value) for name, value in found.items()}


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def _plain(value: Any) -> Any:
    if isinstance(value, Intervention):
        return value.to_dict()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "columns"):
        value = value.astype(object).where(value.notna(), None).to_dict("list")
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if not isinstance(value, list | tuple):
        return value.tolist() if hasattr(value, "tolist") else value
    if set(map(type, value)) <= _PLAIN:
        return list(value)
    return [item.item() if isinstance(item, np.generic) else item for item in value]


def _merged(argument: str, first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    for name, value in first.items():
        if name in second and second[name] != value:
            raise SimmelError(f"{argument}: cannot set {name!r} to both {brief(value)} and {brief(second[name])}")
    return {**first, **second}


def spell(values: Mapping[str, Any]) -> str:
    """Assignments as the command line takes them: `A=true, B.position=[0, 1]`."""
    return ", ".join(
        f"{name}={value if isinstance(value, str) else json.dumps(value, default=str)}"
        for name, value in values.items()
    )


@dataclass(frozen=True, init=False)
class Intervention:
    """Something done to a model from outside.

    Args:
        do: values to set. Each is cut off from its usual causes. In a net or a program, a value may be another
            intervention, which stands for what the variable would have been under that one.
        remove: things to take out.
        change: things to make somewhat different, which is the `change` operation of equations 3 and 5 in
            Gerstenberg and Tenenbaum (2017). The model kind says what that means.
        amount: how different: "slight" (equation 3) or "moderate" (equation 5).
        time: when it happens, in a model that has a clock.
        noise: the intervention's own noise, as a standard deviation for some of the values in `do`.

    `Intervention(**other.to_dict())` restores a saved one, and `a + b` does both.
    """

    do: Mapping[str, Any]
    remove: tuple[str, ...]
    change: tuple[str, ...]
    amount: Amount
    time: float
    noise: Mapping[str, Any]

    def __init__(
        self,
        do: Mapping[str, Any] | None = None,
        remove: Names | None = None,
        *,
        change: Names | None = None,
        amount: Amount = "moderate",
        time: float = 0.0,
        noise: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(time, Real) or not 0 <= time <= limits.MAGNITUDE:
            raise SimmelError(f"time: must be a number of seconds, 0 or more, not {brief(time)}")
        if amount not in ("slight", "moderate"):
            raise SimmelError(f"amount: must be 'slight' or 'moderate', not {brief(amount)}")
        vars(self).update(
            do=assignments("do", do),
            remove=tuple(sorted(names("remove", remove))),
            change=tuple(sorted(names("change", change))),
            amount=amount if change else "moderate",
            time=float(time),
            noise=assignments("noise", noise),
        )
        for name in self.noise.keys() - self.do.keys():
            raise SimmelError(f"noise: {name!r} is not among the values set by do")
        for name in self.do:
            if name in self.remove or name.partition(".")[0] in self.remove:
                raise SimmelError(f"do: cannot set {name!r} and remove it as well")

    def revalued(self, do: Mapping[str, Any]) -> "Intervention":
        """The same with other values, which must be plain data under the same names. Nothing is checked again."""
        other = object.__new__(Intervention)
        vars(other).update(vars(self), do=do)
        return other

    def __bool__(self) -> bool:
        return bool(self.do or self.remove or self.change)

    def __hash__(self) -> int:
        return hash((frozenset(self.do), self.remove, self.change, self.amount, self.time))

    def __add__(self, other: "Intervention") -> "Intervention":
        if not self or not other:
            return self or other
        if self.time != other.time:
            raise SimmelError(f"cannot combine interventions made at {self.time:g} s and at {other.time:g} s")
        if self.change and other.change and self.amount != other.amount:
            raise SimmelError("cannot combine a slight change with a moderate one")
        return Intervention(
            _merged("do", self.do, other.do),
            self.remove + other.remove,
            change=self.change + other.change,
            amount=self.amount if self.change else other.amount,
            time=self.time,
            noise=_merged("noise", self.noise, other.noise),
        )

    def __str__(self) -> str:
        parts = [
            f"do({spell(self.do)})" if self.do else "",
            f"with noise {spell(self.noise)}" if self.noise else "",
            f"remove({', '.join(self.remove)})" if self.remove else "",
            f"change({', '.join(self.change)})" if self.change else "",
            f"at {self.time:g} s" if self.time else "",
        ]
        return " ".join(filter(None, parts)) or "nothing"

    def to_dict(self) -> dict[str, Any]:
        """The parts that are in use, as plain data."""
        parts = {
            "do": dict(self.do),
            "remove": list(self.remove),
            "change": list(self.change),
            "amount": self.amount if self.change else None,
            "time": self.time,
            "noise": dict(self.noise),
        }
        return {name: part for name, part in parts.items() if part}


NOTHING = Intervention()


def is_nested(value: Any) -> bool:
    """Whether a value of `do` stands for "as it would have been under this other intervention"."""
    return isinstance(value, Mapping)


def nested_intervention(name: str, value: Mapping[str, Any]) -> Intervention:
    with located(f"do: {name}"):
        for key in set(value) - {"do", "remove"}:
            raise SimmelError(f"a nested intervention has the keys do and remove, not {brief(key)}")
        return Intervention(**value)
