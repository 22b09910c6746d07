"""One world of a program as it unfolds: the values that it names, under some evidence and an intervention."""

import functools
import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, brief, located
from simmel.core.estimates import label
from simmel.core.interventions import Intervention, spell
from simmel.programs.batch import concrete, kind_of, raw
from simmel.programs.edits import absent, changed, fitted
from simmel.programs.families import Family
from simmel.programs.lanes import One
from simmel.programs.many import Many
from simmel.programs.naming import Reference, name_of

Lanes = One | Many

MOST_NAMES = 20_000
UNSEEN: Any = object()


class Distribution(NamedTuple):
    family: Family
    parameters: tuple[Any, ...]

    @property
    def numbers(self) -> list[Any]:
        return list(map(raw, self.parameters))


class Entry(NamedTuple):
    """A named value in the runs `where` it was made. Only a free or seen choice has a distribution."""

    where: Any
    value: Any
    distribution: Distribution | None = None
    seen: bool = False


@dataclass(frozen=True)
class Setting:
    """Evidence and an intervention, by the program's own spelling of each name."""

    see: Mapping[str, Any] = field(default_factory=dict)
    do: Mapping[str, Any] = field(default_factory=dict)
    remove: frozenset[str] = frozenset()
    change: frozenset[str] = frozenset()
    slight: bool = False
    borrowed: Mapping[str, "Setting"] = field(default_factory=dict)
    """The names in `do` that take the value they would have had under another setting."""
    falsified: Mapping[str, Any] = field(default_factory=dict)
    """Truth values that an imagined world makes false, each in some of its runs."""

    @classmethod
    def of(cls, see: Mapping[str, Any], plan: Intervention) -> "Setting":
        if plan.time or plan.noise:
            raise SimmelError("do: in a program, an intervention has no time and no noise; add a choice for that")
        remove, change = (frozenset(map(name_of, names)) for names in (plan.remove, plan.change))
        return cls(_respelled("see", see), _respelled("do", plan.do), remove, change, plan.amount == "slight")

    @functools.cached_property
    def touched(self) -> frozenset[str]:
        return self.remove.union(self.do, self.change)

    @functools.cached_property
    def pieces(self) -> dict[str, str]:
        """Each piece of evidence, as a message should quote it."""
        return {name: spell({name: value}) for name, value in self.see.items()}


def _respelled(argument: str, values: Mapping[str, Any]) -> dict[str, Any]:
    with located(argument):
        found = {name_of(name): value for name, value in values.items()}
        if len(found) < len(values):
            raise SimmelError(f"one name is given twice, in different spellings, among {brief(list(values))}")
    return found


class Trace:
    """The actual world, or the one world of a prediction."""

    draws_freely = True
    """Whether a choice that the setting does not name depends only on its own noise."""

    def __init__(self, lanes: Lanes, setting: Setting) -> None:
        self.lanes, self.setting = lanes, setting
        self.entries: dict[str, list[Entry]] = {}
        self._steps = 0

    def choose(self, name: str, distribution: Distribution, observed: Any = UNSEEN) -> Any:
        """A random choice. One that is seen takes the seen value, and weights the run by its probability."""
        (family, parameters), seen = distribution, self.setting.see.get(name, observed)
        if name in self.setting.touched:
            return self._enter(name, self._edited(name, distribution, UNSEEN))
        if seen is UNSEEN and self.draws_freely and (code := self.lanes.foreseen(name, family, parameters)) is not None:
            return self._record(name, Entry(True, family.value(self.lanes, code), distribution))
        _check(name, self.lanes, distribution)
        if seen is UNSEEN or not family.invertible:
            return self._enter(name, self.draw(name, distribution), distribution)
        if observed is not UNSEEN and seen is not observed:
            raise SimmelError(f"see: {name} is already observed in the program")
        with located(f"see: {name}"):
            code = family.code(fitted(seen, family.kind))
        with np.errstate(all="ignore"):
            log_weight = family.log_density(code, *distribution.numbers)
        value = family.value(self.lanes, code)
        self._record(name, Entry(self.lanes.here(), value, distribution, seen=True))
        self.weigh(self.setting.pieces.get(name, name), log_weight)
        return value

    def note(self, name: str, value: Any) -> Any:
        """A value that the program computed."""
        return self._enter(name, self._edited(name, None, value) if name in self.setting.touched else value)

    def draw(self, name: str, distribution: Distribution, where: Any = True) -> Any:
        family, numbers = distribution.family, distribution.numbers
        if self.lanes.ledger.noise.divide:
            self.lanes.divide(name, family.cuts(*numbers), where)
        return family.draw(self.lanes, name, *numbers)

    def weigh(self, piece: str, log_weight: Any) -> None:
        if not self.lanes.always(log_weight < math.inf):
            raise SimmelError(f"the likelihood of {piece} is infinite or not a number")
        self._count()
        self.lanes.weigh(piece, log_weight > -math.inf, log_weight)

    def close(self) -> None:
        """Weigh the evidence that was no name of this run: an expression, or a name that only other runs have."""
        for name, seen in self.setting.see.items():
            if not self.has(name):
                value = self.read(Reference.of(name))
                self._agree(name, value, seen) if value is not UNSEEN else self.require(f"{name} being made", False)

    def has(self, name: str) -> bool:
        return name in self.entries and bool(functools.reduce(operator.or_, [one.where for one in self.entries[name]]))

    def entry(self, name: str) -> Entry | None:
        return next((entry for entry in self.entries.get(name, ()) if entry.where), None)

    def value(self, name: str) -> Any:
        """A name's value as an answer can hold it: a number, a truth value or text. `UNSEEN` if the run lacks it."""
        if not self.has(name):
            return UNSEEN
        first, *others = self.entries[name]
        value = functools.reduce(lambda rest, one: self.lanes.pick(one.where, one.value, rest), others, first.value)
        if kind_of(value):
            return value
        if isinstance(value, np.generic):
            return value.item()
        return float(value) if isinstance(value, Real) else label(value)

    def read(self, reference: Reference) -> Any:
        """The value of a name or an expression, or `UNSEEN`."""
        if self.has(reference.name) or reference.expression is None:
            return self.value(reference.name)
        values = dict(zip(reference.expression.terms, map(self.value, reference.terms), strict=True))
        if any(value is UNSEEN for value in values.values()):
            return UNSEEN
        return self.lanes.wrap(reference.expression.evaluate(lambda term: np.asarray(raw(values[term]))))

    def _edited(self, name: str, distribution: Distribution | None, value: Any) -> Any:
        family, setting = distribution.family if distribution else None, self.setting
        if name in setting.do:
            with located(f"do: {name}"):
                if family is None or not family.invertible:
                    return fitted(setting.do[name], kind_of(value), exactly=False)
                return family.value(self.lanes, family.code(fitted(setting.do[name], family.kind)))
        if name in setting.remove:
            with located(f"remove: {name}"):
                if distribution and not distribution.family.invertible:
                    return absent(None, self.draw(name, distribution))
                return absent(family, value)
        with located(f"change: {name}"):
            return changed(self, name, family, self.unchanged(name, distribution, value))

    def unchanged(self, name: str, distribution: Distribution | None, value: Any) -> Any:
        """The value from which a change departs."""
        return value if distribution is None else self.draw(name, distribution)

    def _enter(self, name: str, value: Any, distribution: Distribution | None = None) -> Any:
        self._record(name, Entry(self.lanes.here(), value, distribution))
        self.lanes.carry_on()
        if name in self.setting.see:
            self._agree(name, value, self.setting.see[name])
        return value

    def _agree(self, name: str, value: Any, seen: Any) -> None:
        kind, piece = kind_of(value), self.setting.pieces[name]
        with located(f"see: {name}"):
            seen = fitted(seen, kind, exactly=False)
        if kind == "f":
            piece += " (a computed number must match exactly; see a comparison, or a noisy choice around it)"
            agrees = np.isclose(raw(value), seen, 1e-9, 1e-12)
        else:
            agrees = raw(value) == seen if kind else label(concrete(value)) == label(seen)
        self.require(piece, agrees)

    def require(self, piece: str, agrees: Any) -> None:
        self.lanes.weigh(piece, agrees)

    def _record(self, name: str, entry: Entry) -> Any:
        earlier = self.entries.setdefault(name, [])
        if earlier and not all(self.lanes.always(np.logical_not(raw(one.where))) for one in earlier):
            raise SimmelError(
                f"the name {name!r} is used twice in one run. Add an index, as in ({name.partition('(')[0]!r}, i), "
                "or keep the first value with world.memo"
            )
        earlier.append(entry)
        self._count()
        return entry.value

    def _count(self) -> None:
        self._steps += 1
        if self._steps > MOST_NAMES:
            raise SimmelError(f"one run made more than {MOST_NAMES:,} choices and observations; does it ever end?")


def _check(name: str, lanes: Lanes, distribution: Distribution) -> None:
    numbers = distribution.numbers
    if not _all_numbers(distribution.parameters):
        raise SimmelError(f"{name}: expected numbers, not {brief(list(distribution.parameters))}")
    if not lanes.always(distribution.family.valid(*numbers)):
        raise SimmelError(f"{name}: {distribution.family.rule}, but got {', '.join(map(brief, numbers[:10]))}")


def _all_numbers(values: Iterable[Any]) -> bool:
    return all(type(value) is float or isinstance(value, int | float | np.number | np.bool_) for value in values)
