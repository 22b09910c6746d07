"""The outcome in fine grain: the target, the values that it names, and the causes that produced it.

A function does not show which of its values it relied on, so that is tested, after Halpern and Pearl. A cause *helped
produce* the outcome if the outcome comes to depend on it once some other causes are taken away. The outcome must
survive the loss of each of those alone and of all together, while whatever was false is held false, which keeps a
backup that never fired from counting. The sets tried are those that a greedy pass finds, starting from each other cause
in turn, or from some of them if they are many.
"""

import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simmel.programs.batch import kind_of, raw
from simmel.programs.naming import Reference
from simmel.programs.trace import UNSEEN, Setting, Trace

Imagine = Callable[[Setting], Trace]
Removed = dict[str, Any]
"""For each cause, whether it is removed in each run. Truth values go through `&`, `|` and `^`, so no run parts."""

_FEWEST_PASSES, _ALL_STEPS = 4, 256
"""Up to 16 causes, a pass starts from each."""


def differs(actual: Trace, imagined: Trace, reference: Reference) -> Any:
    """Whether a value differs between two worlds. One that a world lacks differs from any."""
    was, now = actual.read(reference), imagined.read(reference)
    if was is UNSEEN or now is UNSEEN or (kind_of(was) == "U") != (kind_of(now) == "U"):
        return was is not now
    return actual.lanes.wrap(np.not_equal(raw(was), raw(now)))


def production_differs(
    actual: Trace, setting: Setting, target: Reference, causes: Sequence[str], imagine: Imagine
) -> Any:
    imagined = imagine(setting)

    def altered(names: Iterable[str]) -> Any:
        each = (differs(actual, imagined, Reference(name, None)) for name in names)
        return functools.reduce(operator.or_, each, False)

    found = differs(actual, imagined, target) | altered(target.terms)
    search = _Search(actual, target, imagine, (found ^ True) & altered(sorted(setting.touched)))
    if not search.in_some(search.open):
        return found
    others = [name for name in causes if name not in setting.touched and kind_of(actual.value(name)) == "b"]
    held = {name: actual.value(name) ^ True for name in others}
    for removed in search.largest_sets(held, {name: (held[name] | altered([name])) ^ True for name in others}):
        for plan in _plans(actual, setting, target):
            produced = search.open & (search.survives(plan, removed) ^ True)
            found, search.open = found | produced, search.open & (produced ^ True)
    return found


def _plans(actual: Trace, setting: Setting, target: Reference) -> list[Setting]:
    """A change too small to alter the outcome still alters its fine grain, if the thing changed helped produce it.

    That stands in for amounts that the target does not show. If it names one, a changed amount must alter it.
    """
    measured = any(kind_of(actual.value(name)) == "f" for name in target.terms)
    unseen = frozenset(name for name in setting.change if not measured or kind_of(actual.value(name)) != "f")
    return [setting, Setting(remove=unseen)] if unseen else [setting]


class _Search:
    """Looks for causes that the outcome can spare, in the runs that are still `open`."""

    def __init__(self, actual: Trace, target: Reference, imagine: Imagine, open_runs: Any) -> None:
        self._actual, self._target, self._imagine, self.open = actual, target, imagine, open_runs

    def in_some(self, runs: Any) -> bool:
        return not self._actual.lanes.always(np.logical_not(raw(runs)))

    def survives(self, plan: Setting, removed: Removed) -> Any:
        falsified = {name: self.open & runs for name, runs in removed.items()}
        return differs(self._actual, self._imagine(replace(plan, falsified=falsified)), self._target) ^ True

    def _spared(self, removed: Removed, name: str, runs: Any) -> Any:
        """Those of these runs in which the outcome survives the loss of this cause as well."""
        runs = runs & self.open
        return runs & self.survives(Setting(), removed | {name: removed[name] | runs}) if self.in_some(runs) else False

    def largest_sets(self, held: Removed, present: Removed) -> Iterator[Removed]:
        alone = {name: self._spared(held, name, runs) for name, runs in present.items()}
        spare = [name for name, runs in alone.items() if self.in_some(runs)]
        passes = max(min(len(spare), max(_ALL_STEPS // (len(spare) or 1), _FEWEST_PASSES)), 1)
        for start in (turn * len(spare) // passes for turn in range(passes)):
            removed = dict(held)
            for place, name in enumerate(spare[start:] + spare[:start]):
                removed[name] = removed[name] | (self._spared(removed, name, alone[name]) if place else alone[name])
            if self.in_some(self.open):
                yield removed
