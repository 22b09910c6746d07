"""What is known to have happened in a program, and the worlds that can be imagined from it."""

import contextlib
import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import NotIdentifiedError, SimmelError, unknown
from simmel.core.estimates import Estimate
from simmel.core.interventions import NOTHING, Intervention, nested_intervention
from simmel.core.model import Evidence, Grain, Sampling
from simmel.inference.routes import solve
from simmel.programs.batch import kind_of, raw
from simmel.programs.imagining import Coupling, Imagined, Replayed
from simmel.programs.lanes import One
from simmel.programs.naming import Reference, name_of
from simmel.programs.production import Imagine, differs, production_differs
from simmel.programs.quantities import Reading, target_value
from simmel.programs.survey import check_names, look_over, usual_values, wanted_by
from simmel.programs.trace import Setting, Trace

if TYPE_CHECKING:
    from simmel.programs.program import Program

_RIVALS: tuple[Coupling, ...] = ("reversed", "independent")
_TEST_SAMPLES, _TEST_ERRORS, _ROUNDING = 20_000, 4.5, 1e-10
"""Sampled answers under two couplings differ if this many samples put them this many standard errors apart."""
_MOST_SUSPECTS, _VALUES_COMPARED = 6, 20


class Observed:
    """The situation of a program. Every source of noise keeps its actual value in an imagined world."""

    nests = True

    def __init__(self, program: "Program", see: Evidence, assume: str | None) -> None:
        if assume not in (None, "ordered"):
            raise unknown("assumption", assume, ["ordered"])
        self.program, self.setting, self.assume = program, Setting.of(see, NOTHING), assume
        check_names(program, [self.setting], wanted_by(self.setting))

    def imagine(self, target: str, intervention: Intervention) -> "Twin":
        setting, reference = self._checked(target, intervention), Reference.of(target)

        def read(actual: Trace, imagine: Imagine) -> Any:
            return target_value(imagine(setting) if intervention else actual, reference)

        return Twin(self, read, None if setting.borrowed else [])

    def contrast(self, target: str, intervention: Intervention, grain: Grain) -> "Twin":
        setting, reference = self._checked(target, intervention), Reference.of(target)
        if grain == "coarse":
            return Twin(
                self,
                lambda actual, imagine: differs(actual, imagine(setting), reference),
                None if setting.borrowed else [reference],
            )
        causes = self.causes(target)
        return Twin(self, lambda actual, imagine: production_differs(actual, setting, reference, causes, imagine))

    def causes(self, target: str) -> list[str]:
        """The truth values that every run names before the target, apart from those it names. If none, the numbers."""
        reference = Reference.of(target)
        named, always = {reference.name, *reference.terms}, self._usual
        last = max((place for place, name in enumerate(always) if name in named), default=len(always))
        kinds = {name: kind_of(always[name]) for name in list(always)[:last] if name not in named}
        truths = [name for name, kind in kinds.items() if kind == "b"]
        return truths or [name for name, kind in kinds.items() if kind in ("i", "f")]

    @functools.cached_property
    def _usual(self) -> dict[str, Any]:
        return usual_values(self.program, self.setting)

    def check_causes(self, names: Sequence[str]) -> None:
        check_names(self.program, [self.setting], [("", Reference(name_of(name), None)) for name in names])

    def descendants(self, cause: str, among: Sequence[str]) -> set[str]:
        """The names that removing or changing the cause is found to alter, with the evidence or without."""
        found, edited = set[str](), frozenset([name_of(cause)])

        def read(actual: Trace) -> list[Any]:
            for setting in (Setting(remove=edited), Setting(change=edited, slight=True)):
                self.program.run(world := Imagined(actual, setting, {}, set()))
                altered = {name: differs(actual, world, Reference(name, None)) for name in among if name not in found}
                found.update(name for name, runs in altered.items() if np.any(raw(runs)))
            return []

        look_over(self.program, self.setting, read)
        if self.setting.see:
            with contextlib.suppress(SimmelError):  # the edits need not make sense in runs that the evidence rules out
                look_over(self.program, Setting(), read)
        return found

    def _checked(self, target: str, intervention: Intervention) -> Setting:
        nested = {name: nested_intervention(name, intervention.do[name]) for name in self.program.nested(intervention)}
        plain = Setting.of({}, intervention)
        borrowed = {name_of(name): self._checked(name, other) for name, other in nested.items()}
        trial = replace(plain, do={name: value for name, value in plain.do.items() if name not in borrowed})
        check_names(self.program, [trial, self.setting], wanted_by(plain, [target]))
        return replace(plain, borrowed=borrowed)


class Twin(Reading):
    """Something read from the actual world and worlds imagined from it.

    If it reads one imagined world, `compared` lists what it also reads from the actual one.
    """

    def __init__(
        self, situation: Observed, read: Callable[[Trace, Imagine], Any], compared: Sequence[Reference] | None = None
    ) -> None:
        self._situation, self._read, self._compared, self._disturbed = situation, read, compared, set[str]()
        super().__init__(situation.program.runner(situation.setting, lambda actual: [self._under({}, actual)]))

    def _under(self, couplings: Mapping[str, Coupling], actual: Trace) -> Any:
        def imagine(setting: Setting, lenders: list[Trace]) -> Trace:
            lent = {name: _lent(imagine(other, lenders), name) for name, other in setting.borrowed.items()}
            setting = replace(setting, do={**setting.do, **lent}) if lent else setting
            world = Imagined(actual, setting, couplings, self._disturbed, tuple(lenders))
            self._situation.program.run(world)
            lenders.append(world)
            return world

        return self._read(actual, lambda setting: imagine(setting, []))

    def solve(self, sampling: Sampling) -> Estimate:
        found = super().solve(sampling)
        suspects = [] if self._situation.assume else sorted(self._disturbed)
        test = sampling._replace(samples=max(sampling.samples, _TEST_SAMPLES))
        if not found.is_exact and self._compared is not None:
            culprits = self._left_open(test._replace(method=None), suspects)
        elif suspects and self._matter(found, test, suspects):
            few = suspects if 1 < len(suspects) <= _MOST_SUSPECTS else []
            culprits = [name for name in few if self._matter(found, test, [name])] or suspects
        else:
            culprits = []
        if culprits:
            raise NotIdentifiedError.of(culprits)
        return found

    def _left_open(self, sampling: Sampling, suspects: Sequence[str]) -> list[str]:
        """Choices that, in some one run, both bear on what is known and alter the reading by their coupling.

        If nothing known bears on a choice's noise, it has its new distribution under any coupling. One run is enough,
        so no difference is too small to be found.
        """

        def in_some_run(read: Callable[[Trace, Sequence[str]], Any]) -> Callable[[Sequence[str]], bool]:
            def holds(names: Sequence[str]) -> bool:
                runner = self._situation.program.runner(self._situation.setting, lambda actual: [read(actual, names)])
                return bool(names and solve(runner, sampling)[0].distribution.get("true"))

            return functools.cache(holds)

        is_open = in_some_run(lambda actual, names: self._moved(actual, names) & self._tied(actual, names))
        alone = list(itertools.islice(_bisected(tuple(suspects), is_open), _MOST_SUSPECTS))
        if alone or not is_open(tuple(suspects)):
            return alone
        tied = tuple(_bisected(tuple(suspects), in_some_run(self._tied)))
        return list(tied) if is_open(tied) else []

    def _moved(self, actual: Trace, names: Sequence[str]) -> Any:
        usual, *others = (self._under(dict.fromkeys(names, way), actual) for way in ("ordered", *_RIVALS))
        return actual.lanes.wrap(np.logical_or(*(_unequal(raw(usual), raw(other)) for other in others)))

    def _tied(self, actual: Trace, names: Sequence[str]) -> Any:
        """Whether these choices were seen, or other noise for them alters the evidence or what else is read."""
        if any(entry.seen for name in names for entry in actual.entries.get(name, ())):
            return True
        same, other = Replayed(actual, ()), Replayed(actual, names)
        try:
            for world in (same, other):
                self._situation.program.run(world)
                world.close()
        except SimmelError:  # it went on past evidence that would have ruled it out
            if type(actual.lanes) is not One:
                raise
            return True
        weighed = (same.misses != other.misses) | (abs(same.log_weight - other.log_weight) > _ROUNDING)
        return functools.reduce(operator.or_, (differs(same, other, one) for one in self._compared or ()), weighed)

    def _matter(self, found: Estimate, sampling: Sampling, names: Iterable[str]) -> bool:
        """Whether coupling these choices in another way gives another answer. All couplings share the same runs."""

        def gaps(actual: Trace) -> list[Any]:
            rivals = [{}, *(dict.fromkeys(names, way) for way in _RIVALS)]
            usual, *others = [_features(self._under(couplings, actual), found) for couplings in rivals]
            return [actual.lanes.wrap(a - b) for other in others for a, b in zip(other, usual, strict=True)]

        estimates = solve(self._situation.program.runner(self._situation.setting, gaps), sampling)
        return any(abs(gap.mean or 0) > _ROUNDING + _TEST_ERRORS * gap.standard_error for gap in estimates)


def _bisected(names: Sequence[str], holds: Callable[[Sequence[str]], bool]) -> Iterator[str]:
    """The single names of which something holds, if it also holds of any group that has one."""
    if holds(names):
        halves = names[: len(names) // 2], names[len(names) // 2 :]
        yield from names if len(names) == 1 else itertools.chain(*(_bisected(half, holds) for half in halves))


def _unequal(first: Any, second: Any) -> Any:
    kinds = {np.asarray(one).dtype.kind for one in (first, second)}
    if "U" in kinds:
        return np.asarray(first, str) != np.asarray(second, str)
    return ~np.isclose(first, second, _ROUNDING, _ROUNDING)


def _lent(world: Trace, name: str) -> Any:
    if (entry := world.entry(name)) is None:
        raise SimmelError(f"do: under the nested intervention, some runs never make {name}; define it in every branch")
    return entry.value


def _features(value: Any, found: Estimate) -> list[Any]:
    """Numbers whose means would shift if the value's distribution did."""
    values = np.asarray(raw(value))
    if found.mean is not None and found.sd is not None:
        deviation = (values - found.mean) / (found.sd or 1)
        return [deviation, np.abs(deviation), *(1.0 * (deviation < cut) for cut in (-1.01, -0.01, 1.01))]
    common = sorted(found.distribution, key=found.distribution.__getitem__)[-_VALUES_COMPARED:]
    labels = np.where(values, "true", "false") if values.dtype == bool else values.astype(str)
    return [1.0 * (labels == one) for one in common]
