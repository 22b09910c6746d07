"""How much difference does a cause make, by which route, and how likely is it to be necessary or sufficient?

The definitions are Pearl's. Y(x) is the outcome had the cause been x; 1 is the treated state and 0 the untreated.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from simmel.core.errors import ImpossibleError, SimmelError, located, unknown
from simmel.core.interventions import NOTHING, Intervention, Names, assignments, names, spell
from simmel.core.model import Evidence, Model, Sampling
from simmel.queries.asking import SAMPLES, asking, provenance, target_of
from simmel.queries.effect_report import PROBABILITIES, Effect, Effects
from simmel.queries.intervals import ANY_PROBABILITY, CERTAIN, Interval, both
from simmel.queries.potential_outcomes import State, Worlds

MEDIATED = ("controlled_direct", "natural_direct", "natural_indirect")
MEASURES = ("total", "on_treated", *MEDIATED, *PROBABILITIES)

_DEFINITION = "Pearl's effects and probabilities of causation, among the cases that agree with see"
_MOST_SETTINGS = 16
_ROUNDING = 1e-12


class _UndefinedError(Exception):
    """A measure makes no sense here. The message says why."""


class _Contrast:
    """Two states of a cause, and an outcome. Each public method is a measure."""

    def __init__(self, worlds: Worlds, cause: str, states: Sequence[Any], outcome: str, mediators: Sequence[str]):
        self.worlds, self.cause, self.outcome, self.mediators = worlds, cause, outcome, mediators
        self.treat, self.withhold = (Intervention({cause: state}) for state in states)
        worlds.imagined(outcome, NOTHING)  # so that impossible evidence is an error, and never an undefined measure
        for intervention in (self.treat, self.withhold):
            worlds.situation().imagine(outcome, intervention)
        readings = [worlds.reading(cause, intervention) for intervention in (self.treat, self.withhold)]
        if states[0] == states[1] or (readings[0] is not None and readings[0] == readings[1]):
            raise SimmelError(f"treated and untreated are the same state of {cause}")
        self._groups = None if None in readings else [State(cause, reading) for reading in readings]
        sides = worlds.present_and_absent(outcome)
        self.is_numeric = worlds.forecast(outcome).mean is not None
        if sides is None and not self.is_numeric:
            example = f"{outcome} == {worlds.states(outcome)[0]!r}"
            raise SimmelError(f'outcome: {outcome} is neither an event nor a number; write one such as "{example}"')
        self._sides = sides and [State(outcome, side) for side in sides]

    @property
    def groups(self) -> list[State]:
        """Being treated, and being untreated."""
        if self._groups is None:
            raise _UndefinedError(f"{self.cause} can be set, but not observed to be in those states")
        return self._groups

    @property
    def sides(self) -> list[State]:
        """The outcome's occurring, and its not occurring."""
        if self._sides is None:
            raise _UndefinedError(f'{self.outcome} is a number; ask about an event, such as "{self.outcome} > 0"')
        return self._sides

    def _expected(self, intervention: Intervention, *given: State) -> Interval:
        if self.is_numeric:
            return self.worlds.mean(self.outcome, intervention, *given)
        return self.worlds.chance(self.sides[0], intervention, *given)

    def _insist_possible(self, *given: State) -> None:
        if not self.worlds.share(*given).high:
            raise _UndefinedError(f"no case has {' and '.join(map(str, given))}")

    def _with_mediators_under(self, other: Intervention) -> Intervention:
        if not getattr(self.worlds.situation(), "nests", False):
            raise _UndefinedError(
                f"this {self.worlds.model.kind} has no nested interventions, unlike a net or a program"
            )
        return Intervention(dict.fromkeys(self.mediators, other))

    def total(self) -> Interval:
        """E[Y(1) - Y(0)]"""
        return self._expected(self.treat) - self._expected(self.withhold)

    def on_treated(self) -> Interval:
        """E[Y(1) - Y(0) | X = 1]"""
        self._insist_possible(treated := self.groups[0])
        return self._expected(self.treat, treated) - self._expected(self.withhold, treated)

    def controlled_direct(self, held: Evidence) -> Interval:
        """E[Y(1, m) - Y(0, m)]"""
        return self._expected(self.treat + Intervention(held)) - self._expected(self.withhold + Intervention(held))

    def natural_direct(self) -> Interval:
        """E[Y(1, M(0)) - Y(0)]"""
        return self._expected(self.treat + self._with_mediators_under(self.withhold)) - self._expected(self.withhold)

    def natural_indirect(self) -> Interval:
        """E[Y(0, M(1)) - Y(0)]"""
        return self._expected(self.withhold + self._with_mediators_under(self.treat)) - self._expected(self.withhold)

    def necessity(self) -> Interval:
        """P(not Y(0) | X = 1, Y)"""
        occurs, fails = self.sides
        return self._reversal(self.groups[0], occurs, self.withhold, fails)

    def sufficiency(self) -> Interval:
        """P(Y(1) | X = 0, not Y)"""
        occurs, fails = self.sides
        return self._reversal(self.groups[1], fails, self.treat, occurs)

    def _reversal(self, group: State, actual: State, switch: Intervention, opposite: State) -> Interval:
        """Fréchet's bounds within a group are those of Tian and Pearl (2000), if the cause has two states."""
        self._insist_possible(group, actual)
        found = self.worlds.chance(opposite, switch, group, actual)
        if found.is_point:
            return found
        as_it_is = self.worlds.chance(actual, NOTHING, group)
        return found.within(both(as_it_is, self.worlds.chance(opposite, switch, group)) / as_it_is)

    def necessity_and_sufficiency(self) -> Interval:
        """P(Y(1) and not Y(0)). The cases in which the two differ, less those harmed, make up the total effect."""
        with_it, without = (self.worlds.chance(self.sides[0], way) for way in (self.treat, self.withhold))
        differing = self._groups and self.worlds.chance_of_differing(self.outcome, self.treat, self.withhold)
        found = (differing + with_it - without) * Interval.at(0.5) if differing else self._helped_by_group()
        if differing and not found.is_point:
            found = found.within(self._helped_by_group())
        return found.within(ANY_PROBABILITY if found.is_point else both(with_it, CERTAIN - without))

    def _helped_by_group(self) -> Interval:
        """P(X = 1, Y) necessity + P(X = 0, not Y) sufficiency, and any share of the cases in neither group."""
        shares = [self.worlds.imagined(self.cause, NOTHING).distribution.get(group.label, 0) for group in self.groups]
        found = Interval(0, 1 - sum(shares) if 1 - sum(shares) > _ROUNDING else 0)
        for group, side, measure in zip(self.groups, self.sides, (self.necessity, self.sufficiency), strict=True):
            if (share := self.worlds.share(group, side)).high:
                found += share * measure()
        return found


def effects(
    model: Model,
    cause: str,
    outcome: str | None = None,
    mediators: Names | None = None,
    *,
    treated: Any = None,
    untreated: Any = None,
    hold: Evidence | None = None,
    see: Evidence | None = None,
    assume: str | None = None,
    measures: Names | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
    method: str | None = None,
) -> Effects:
    """The total, direct and indirect effects of a cause, and the probabilities that it is necessary and sufficient.

    Args:
        model, samples, seed, workers, method: as for `predict`.
        cause: anything that `do` can set.
        outcome: an event or a number, as a name or an expression. The default is the model's own target.
        mediators: the variables through which an effect counts as indirect.
        treated, untreated: the states to contrast. For a cause with two, they default to present and absent.
        hold: the mediators' states in the controlled direct effect. By default there is one for each setting.
        see: what is known of the actual world. Every measure is among the cases that agree with it.
        assume: as for `counterfactual`. Without it, what tables leave open is given as bounds.
        measures: some of `MEASURES`. By default, all that apply.
    """
    sampling, see = Sampling.checked(samples, seed, workers, method), assignments("see", see)
    with asking(model, see, sampling):
        worlds, hold = Worlds(model, see, assume, sampling), assignments("hold", hold)
        outcome, mediators = target_of(model, outcome), names("mediators", mediators) or tuple(hold)
        chosen = _chosen(measures, mediators)
        _check_roles(cause, outcome, mediators, hold, chosen)
        treated, untreated = _contrasted(worlds, cause, treated, untreated)
        contrast = _Contrast(worlds, cause, (treated, untreated), outcome, mediators)
        found = {name: _effect(measure) for name, measure in _measures(contrast, chosen, hold)}
    asked = {"query": "effects", "kind": model.kind, "cause": cause, "treated": treated, "untreated": untreated}
    asked |= {"outcome": outcome, "mediators": list(mediators), "hold": hold, "see": see}
    definition = _DEFINITION + (f", assuming {assume} noise" if assume else "")
    facts = asked | provenance(list(worlds.estimates.values()), sampling, definition)
    return Effects(_title(contrast, see, assume), found, facts)


def _chosen(measures: Names | None, mediators: Sequence[str]) -> Sequence[str]:
    if measures is None:
        return [name for name in MEASURES if mediators or name not in MEDIATED]
    chosen = names("measures", measures)
    for name in chosen or [""]:
        if name not in MEASURES:
            raise unknown("measure", name, MEASURES)
        if name in MEDIATED and not mediators:
            raise SimmelError(f"measures: {name} needs mediators")
    return chosen


def _check_roles(cause: str, outcome: str, mediators: Sequence[str], hold: Evidence, chosen: Sequence[str]) -> None:
    if len(roles := [*names("cause", [cause]), outcome, *mediators]) > len(set(roles)):
        raise SimmelError(f"the cause, the outcome and the mediators must all differ, but are {', '.join(roles)}")
    if hold and set(hold) != set(mediators):
        raise SimmelError(f"hold: needs a state for each mediator ({', '.join(mediators)}), but has {spell(hold)}")
    if (hold and "controlled_direct" not in chosen) or (mediators and not set(chosen) & set(MEDIATED)):
        raise SimmelError(f"{'hold' if hold else 'mediators'}: plays no part in {', '.join(chosen)}")


def _contrasted(worlds: Worlds, cause: str, treated: Any, untreated: Any) -> tuple[Any, Any]:
    if treated is not None and untreated is not None:
        plain = assignments("treated", {"treated": treated, "untreated": untreated})
        return plain["treated"], plain["untreated"]
    with located("cause"):
        states = worlds.states(cause)
    if treated is None and untreated is None:
        if pair := worlds.present_and_absent(cause):
            return pair
    elif len(states) == 2:
        named = Intervention({cause: untreated if treated is None else treated})
        worlds.model.forecast(cause, {}, named)
        if (state := worlds.reading(cause, named)) is not None:
            other = states[1 - states.index(state)]
            return (other, state) if treated is None else (state, other)
    among = f" among {', '.join(map(str, states[:_MOST_SETTINGS]))}" if states else ""
    raise SimmelError(f"treated, untreated: name the two states of {cause} to contrast{among}")


def _measures(
    contrast: _Contrast, chosen: Sequence[str], hold: Evidence
) -> Iterator[tuple[str, Callable[[], Interval]]]:
    for name in chosen:
        if name != "controlled_direct":
            yield name, getattr(contrast, name)
        elif hold:
            yield name, partial(contrast.controlled_direct, hold)
        else:
            yield from ((f"{name}({spell(m)})", partial(contrast.controlled_direct, m)) for m in _settings(contrast))


def _settings(contrast: _Contrast) -> list[dict[str, Any]]:
    with located("mediators"):
        states = [contrast.worlds.states(mediator) for mediator in contrast.mediators]
    if not 0 < math.prod(map(len, states)) <= _MOST_SETTINGS:
        raise SimmelError(
            f"hold: the mediators have more than {_MOST_SETTINGS} settings; "
            "give one for the controlled direct effect, or leave that out of measures"
        )
    return [dict(zip(contrast.mediators, setting, strict=True)) for setting in itertools.product(*states)]


def _effect(measure: Callable[[], Interval]) -> Effect:
    try:
        return Effect.of(measure())
    except _UndefinedError as error:
        return Effect("undefined", reason=str(error))
    except ImpossibleError as error:
        return Effect("undefined", reason=f"what it conditions on {error}")


def _title(contrast: _Contrast, see: Evidence, assume: str | None) -> str:
    named = contrast.is_numeric or contrast.sides[0].value is True
    parts = [
        f"{spell(contrast.treat.do)} against {spell(contrast.withhold.do)}",
        f"on {contrast.outcome if named else contrast.sides[0]}",
        f"through {' and '.join(contrast.mediators)}" if contrast.mediators else "",
        f"given {spell(see)}" if see else "",
        f"assuming {assume} noise" if assume else "",
    ]
    return f"Effects of {', '.join(filter(None, parts))}"
