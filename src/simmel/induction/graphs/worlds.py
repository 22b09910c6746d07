"""The quantities behind every query about a theory. Each averages over models, and evidence reweights them."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from simmel.core.errors import ImpossibleError, NotIdentifiedError, SimmelError, unknown
from simmel.core.estimates import EXACT, Draws, Estimate
from simmel.core.estimation import estimate
from simmel.core.expressions import Values
from simmel.core.interventions import Intervention
from simmel.core.model import Evidence, Grain, Sampling
from simmel.induction.graphs.asking import Reading, Seen, Setting, index_of
from simmel.induction.graphs.beliefs import Belief
from simmel.induction.graphs.contexts import Contexts, Gate, Trace, drawn_contexts, listed_contexts
from simmel.induction.graphs.models import Ints, has, mask_of, subsets
from simmel.nets.graph import certain

if TYPE_CHECKING:
    from simmel.induction.graphs.averaging import Averaging

_MOST_STATES = 4_000_000
"""Models times states, in an exact prediction."""
_MOST_IN_TARGET = 10
_DRAWS_FOR_DESCENDANTS = 1000


class Observed:
    """The situation: a case that was seen, after `before` was done. The model and all noise are kept when imagining.

    With `afterwards`, the evidence is about that imagined world instead.
    """

    nests = True

    def __init__(
        self, theory: "Averaging", see: Evidence, assume: str | None, before: Setting, afterwards: Setting | None = None
    ) -> None:
        if assume not in (None, "ordered"):
            raise unknown("assumption", assume, ["ordered"])
        self.theory, self.names, self.assume = theory, theory.variables, assume
        self.seen, self.before, self.afterwards = Seen(see, self.names), before, afterwards
        self._actual: tuple[Contexts, Ints] | None = None
        self._drawn: dict[tuple[int, range], Contexts] = {}
        if (self.seen.on ^ before.on) & self.seen.mask & before.fixed:
            raise ImpossibleError

    @property
    def belief(self) -> Belief:
        return self.theory.belief

    def imagine(self, target: str, intervention: Intervention) -> "Averaged":
        return self._under(self.theory.read(target), self._setting(intervention))

    def as_it_is(self, reading: Reading) -> "Averaged":
        """The target in the case itself, which needs no noise and so is exact more often."""
        return dataclasses.replace(self._under(reading, self.before), of_case=reading)

    def _under(self, reading: Reading, setting: Setting) -> "Averaged":
        def values(contexts: Contexts) -> Values:
            return reading.values(self.state(contexts, setting), _parents(contexts))

        return Averaged(self, values, is_truth=reading.is_truth)

    def compare(self, target: str, first: Intervention, second: Intervention) -> "Averaged":
        if len(self.theory.read(target).parts) > 1:
            raise SimmelError("target: there must be one outcome to explain; join several with `and`")
        one, other = self.imagine(target, first), self.imagine(target, second)
        return Averaged(self, lambda contexts: np.asarray(one.values(contexts) != other.values(contexts)))

    def contrast(self, target: str, intervention: Intervention, grain: Grain) -> "Averaged":
        coarse = self.compare(target, Intervention(), intervention)
        if grain == "coarse":
            return coarse
        if self.theory.tabular:
            raise SimmelError(
                f"explain follows the links that produced an outcome, and the table of {self.theory.tabular[0]} has "
                "none; give it a noisy form, or explain the likeliest net, which is answer.net()"
            )
        reading, setting = self.theory.read(target), self._setting(intervention)
        gate = _gate_of(reading)

        def values(contexts: Contexts) -> Values:
            actual, imagined = self.state(contexts, self.before), self.state(contexts, setting)
            masks = actual, imagined, contexts.differing(actual, imagined, setting.fixed)
            return gate([Trace(*(has(mask, index) for mask in masks)) for index in reading.variables]).differs

        return Averaged(self, values)

    def causes(self, target: str) -> list[str]:
        named = self.theory.read(target).variables
        return [name for index, name in enumerate(self.names) if index not in named]

    def check_causes(self, names: Sequence[str]) -> None:
        for name in names:
            index_of(name, self.names)

    def descendants(self, cause: str, among: Sequence[str]) -> set[str]:
        """Those that more likely than not descend from it."""
        believed = self.belief.hypotheses(0, _DRAWS_FOR_DESCENDANTS)
        chances = believed.weights @ has(believed.models.ancestors(), index_of(cause, self.names))
        return {name for name in among if chances[index_of(name, self.names)] > 0.5 + 1e-9}

    def _setting(self, intervention: Intervention) -> Setting:
        for name in intervention.do.keys() & self.theory.parameters.keys():
            raise SimmelError(f"do: {name} would change what was learned, so only predict and infer can set it")
        setting = Setting.of(intervention, self.names)
        unsettled = [name for name in self.theory.tabular if self._may_be_moved(name, setting)]
        if unsettled and not self.assume:
            raise NotIdentifiedError.of(unsettled)
        return setting

    def _may_be_moved(self, name: str, setting: Setting) -> bool:
        index = self.names.index(name)
        causes = mask_of(np.flatnonzero(self.belief.edges[:, index])) if setting.fixed else 0
        return bool(causes) and not has(setting.fixed, index)

    def state(self, contexts: Contexts, setting: Setting) -> Ints:
        if setting == self.before:
            if (actual := self._actual) is None or actual[0] is not contexts:
                self._actual = actual = contexts, contexts.run(setting.fixed, setting.on)
            return actual[1]
        on = setting.on | (~self.state(contexts, self.before) & setting.changed if setting.changed else 0)
        for index, other in setting.borrowed:
            on = on | self.state(contexts, other) & 1 << index
        return contexts.run(setting.fixed, on)

    def _agreeing(self, contexts: Contexts) -> np.ndarray:
        return self.seen.agrees(self.state(contexts, self.afterwards or self.before), _parents(contexts))

    @cached_property
    def listed(self) -> Contexts | None:
        """Every context that agrees with the evidence, if they are few."""
        contexts = None if self.belief.listed is None else listed_contexts(self.belief.listed)
        return None if contexts is None else contexts[np.flatnonzero(self._agreeing(contexts))]

    def drawn(self, seed: int, samples: range) -> Contexts:
        """The last draw is kept, because `explain` asks many things of the same one."""
        if (found := self._drawn.get((seed, samples))) is None:
            seen = 0 if self.afterwards else self.seen.mask
            on = self.before.on | self.seen.on & seen
            found = drawn_contexts(self.belief.draw(seed, samples), seed, samples, self.before.fixed, seen, on)
            found.log_weights[~self._agreeing(found)] = -np.inf
            self._drawn = {(seed, samples): found}
        return found

    @cached_property
    def joint(self) -> tuple[Ints, Ints, Values] | None:
        """The states that fit the evidence, the models' parents, and the log probability of each pair. Or None."""
        free = ~(self.before.fixed | self.seen.mask) & (1 << len(self.names)) - 1
        believed = self.belief.averaged if 1 << free.bit_count() <= _MOST_STATES else None
        if believed is None or len(believed) << free.bit_count() > _MOST_STATES:
            return None
        states, parents = subsets(free) | self.before.on | self.seen.on, believed.models.parents[:, None]
        logs = believed.log_weights[:, None] + believed.models.log_probability(states, self.before.fixed)
        return states, parents, np.where(self.seen.agrees(states, parents), logs, -np.inf)


@dataclass(frozen=True)
class Averaged:
    """Something that each context settles. `of_case` is its reading, if the case alone settles it."""

    situation: Observed
    values: Callable[[Contexts], Values]
    of_case: Reading | None = None
    is_truth: bool = True
    must_sample: bool = False

    @property
    def chunk(self) -> int:
        return max(1000, 400_000 // len(self.situation.names) ** 2)

    def solve(self, sampling: Sampling) -> Estimate | None:
        if self.must_sample:
            return None
        if sampling.method != "sampling" and (cases := self._cases()) is not None:
            if cases.log_weights is not None and cases.log_weights.max() == -np.inf:
                raise ImpossibleError
            return Estimate.exact(cases, listed=True)
        if sampling.method == EXACT:
            raise SimmelError("the query is too big to be exact: there are too many models to list")
        return self._sampled(sampling)

    def _cases(self) -> Draws | None:
        if self.of_case is not None and (joint := self.situation.joint) is not None:
            states, parents, logs = joint
            if not self.of_case.is_about_edges:
                parents, logs = parents[:1], np.logaddexp.reduce(logs, axis=0)
            return Draws(self.of_case.values(states, parents).ravel(), logs.ravel())
        contexts = self.situation.listed
        if contexts is not None and not len(contexts):
            raise ImpossibleError
        return None if contexts is None else Draws(self.values(contexts), contexts.log_weights)

    def _sampled(self, sampling: Sampling) -> Estimate:
        """The error allows for that of the belief, which more samples of the query cannot lessen."""
        (found,) = estimate([dataclasses.replace(self, must_sample=True)], sampling)
        accuracy = self.situation.belief.accuracy
        worth = found.effective_samples / (1 + found.samples / accuracy.effective_samples)
        warning = {key: text for key, text in accuracy.diagnostics.items() if key == "warning"}
        total = sum(found.distribution.values())  # rounding can leave what is certain just short of 1
        shares, diagnostics = (
            {value: p / total for value, p in found.distribution.items()},
            {**found.diagnostics, **warning},
        )
        return dataclasses.replace(found, distribution=shares, effective_samples=worth, diagnostics=diagnostics)

    @property
    def labels(self) -> tuple[str, ...] | None:
        return ("true", "false") if self.is_truth else None

    def sample(self, seed: int, samples: range) -> Draws:
        contexts = self.situation.drawn(seed, samples)
        return Draws(self.values(contexts), contexts.log_weights)


def _parents(contexts: Contexts) -> Ints:
    return contexts.models.parents[contexts.which]


def _gate_of(reading: Reading) -> Gate:
    """The target as a function of the variables that it names."""
    count = len(reading.variables)
    if reading.is_about_edges or not 0 < count <= _MOST_IN_TARGET:
        raise SimmelError(f"target: an outcome to explain names from 1 to {_MOST_IN_TARGET} variables, and no edge")
    values = reading.values(subsets(mask_of(reading.variables)), np.zeros((1, len(reading.names)), np.int64))
    distinct, codes = np.unique(values, return_inverse=True)
    return Gate(certain(codes.reshape([2] * count).T, len(distinct)))
