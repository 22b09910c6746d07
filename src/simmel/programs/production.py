"""The outcome in fine grain: the target, the values that it names, and the causes that produced it.

A function does not show which of its values it relied on, so that is tested, after Halpern and Pearl. A cause *helped
produce* the outcome if the outcome comes to depend on it once some other causes are taken away. The outcome must
survive the loss of each of those alone and of all together, while whatever was false is held false, which keeps a
backup that never fired from counting. The sets tried are those that a greedy pass finds, starting from each other cause
in turn.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simmel.programs.batch import kind_of, raw
from simmel.programs.naming import Reference
from simmel.programs.trace import UNSEEN, Setting, Trace

Imagine = Callable[[Setting], Trace]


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
        return functools.reduce(lambda a, b: a | b, each, False)

    if differs(actual, imagined, target) | altered(target.terms):
        return True
    if not altered(sorted(setting.touched)):
        return False
    others = [name for name in causes if name not in setting.touched and kind_of(actual.value(name)) == "b"]
    held = frozenset(name for name in others if not actual.value(name))

    @functools.cache
    def survives(removed: frozenset[str]) -> bool:
        return survives_under(Setting(), removed)

    def survives_under(plan: Setting, removed: frozenset[str]) -> bool:
        return not differs(actual, imagine(replace(plan, remove=plan.remove | held | removed)), target)

    # A change too small to alter the outcome still alters its fine grain, if the thing changed helped produce it.
    plans = [setting, Setting(remove=setting.change)] if setting.change else [setting]
    spare = [name for name in others if name not in held and not altered([name]) and survives(frozenset([name]))]
    sets = _largest_sets(spare, survives)
    return any(not survives_under(plan, removed) for removed in sets for plan in plans)


def _largest_sets(spare: list[str], survives: Callable[[frozenset[str]], bool]) -> Iterable[frozenset[str]]:
    for start in range(max(len(spare), 1)):
        removed = frozenset[str]()
        for name in spare[start:] + spare[:start]:
            if survives(removed | {name}):
                removed |= {name}
        yield removed
