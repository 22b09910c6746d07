"""Causal models with all their noise settled, so that every variable is a function of its parents."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.priors import Reals
from simmel.induction.graphs.beliefs import Hypotheses
from simmel.induction.graphs.models import AND, TABLE, Ints, Models, Truths, has, members_of, noisy
from simmel.nets import graph as gates
from simmel.nets.production import producers
from simmel.nets.states import BOOLEAN

MOST_CONTEXTS = 600_000


class Trace(NamedTuple):
    """Something's value in the actual world and in an imagined one, and whether it differs in fine grain."""

    was: Truths
    now: Truths
    differs: Truths


class Gate:
    """A truth function, which passes on differences in fine grain by the rule of `nets.production`."""

    def __init__(self, table: gates.Table) -> None:
        self._values = table.argmax(axis=-1).ravel().astype(np.uint16)
        helped = producers(gates.Node("target", BOOLEAN, tuple(range(table.ndim - 1)), table))
        self._helped = [
            own.reshape(len(self._values), -1)[np.arange(len(self._values)), self._values] for own in helped
        ]

    def __call__(self, inputs: Sequence[Trace]) -> Trace:
        before, after = (sum(one[side] << np.uint16(bit) for bit, one in enumerate(inputs[::-1])) for side in (0, 1))
        was, now = self._values.take(before), self._values.take(after)
        differs = was != now
        for one, helped in zip(inputs, self._helped, strict=True):
            did, does = helped.take(before), helped.take(after)
            differs = differs | did & one.differs | does & ~did & one.now
        return Trace(was, now, differs)


_OR, _AND, _UNLESS = map(Gate, (gates.OR, gates.AND, gates.UNLESS))


@dataclass(frozen=True)
class Contexts:
    """A row for each context.

    Attributes:
        which: its model.
        works: for each variable, the parents whose links work. Its own bit stands for its leak.
        draws: for a variable with a table, a uniform draw. It is off if that is below its chance of being off.
    """

    models: Models
    which: Ints
    works: Ints
    log_weights: Reals
    draws: Reals | None = None

    def __len__(self) -> int:
        return len(self.which)

    def __getitem__(self, rows: Ints) -> "Contexts":
        return Contexts(self.models, self.which[rows], self.works[rows], self.log_weights[rows])

    def run(self, fixed: int, on: Ints | int) -> Ints:
        """The state when the variables in `fixed` are set as in `on`. Sweeps go on until nothing changes."""
        state, before = np.zeros(len(self), np.int64) | on & fixed, None
        while before is None or not np.array_equal(state, before):
            before = state
            for effect in members_of(~fixed & (1 << self.models.size) - 1):
                state = state & ~(1 << effect) | self._value(effect, state).astype(np.int64) << effect
        return state

    @functools.cached_property
    def _links(self) -> list[tuple[Ints, Ints, Ints]]:
        """For each variable: the causes that produce it, those that prevent it, and its form."""
        arrays = self.models.parents & ~self.models.preventers, self.models.preventers, self.models.forms
        return list(zip(*(array.T.take(self.which, axis=1) for array in arrays), strict=True))

    def _value(self, effect: int, state: Ints) -> Truths:
        causes, preventers, forms = self._links[effect]
        active = state & self.works[:, effect]
        produced = (active & causes != 0) & ((forms != AND) | (active & causes == causes))
        value = (produced | has(self.works[:, effect], effect)) & (active & preventers == 0)
        if self.draws is None or not (tabular := forms == TABLE).any():
            return np.asarray(value)
        off = self.models.table_chances(self.models.starts[self.which, effect] * tabular, causes * tabular, state)[0]
        return np.asarray(np.where(tabular, self.draws[:, effect] >= off, value))

    def differing(self, actual: Ints, imagined: Ints, cut: int) -> Ints:
        """The variables that differ in fine grain, if those in `cut` were set."""
        differs, before = actual ^ imagined, None
        while before is None or not np.array_equal(differs, before):
            before = differs
            for effect in members_of(~cut & (1 << self.models.size) - 1):
                differs = differs | self._traced(effect, actual, imagined, differs).astype(np.int64) << effect
        return differs

    def _traced(self, effect: int, actual: Ints, imagined: Ints, differs: Ints) -> Truths:
        """Follow the gates that a net would have. A link that a context lacks is a constant that changes nothing."""
        causes, preventers, forms = self._links[effect]
        works, never = self.works[:, effect], np.zeros(len(self), bool)

        def links(present: Ints, otherwise: bool) -> list[Trace]:
            found = []
            for cause in members_of(int(np.bitwise_or.reduce(present))):
                exists, working, was = has(present, cause), has(works, cause), has(actual, cause)
                matters = (working | ~was) & (self.models.strengths[self.which, cause, effect] > 0)
                values = (np.where(exists, working & on, otherwise) for on in (was, has(imagined, cause)))
                found.append(Trace(*values, exists & matters & has(differs, cause)))  # type: ignore[call-arg]
            return found

        def through(gate: Gate, start: Trace, inputs: list[Trace]) -> Trace:
            return functools.reduce(lambda so_far, link: gate([so_far, link]), inputs, start)

        joint = (forms == AND) & (causes != 0)
        produced = through(_AND, Trace(joint, joint, never), links(causes * joint, True))
        leak = Trace(has(works, effect), has(works, effect), never)
        produced = through(_OR, produced, [*links(causes * ~joint, False), leak])
        return through(_UNLESS, produced, links(preventers, False)).differs


def listed_contexts(hypotheses: Hypotheses) -> Contexts | None:
    """Every model with every value of its noise, or None if there are too many."""
    models = hypotheses.models[hypotheses.weights > 0]
    noise = models.noise
    open_ = (noise > 0) & (noise < 1)
    if (models.forms == TABLE).any() or (2.0 ** open_.sum(axis=(1, 2)).clip(max=64)).sum() > MOST_CONTEXTS:
        return None
    certain = ((noise == 1) << np.arange(models.size)[:, None]).sum(axis=1)
    found = Contexts(models, np.arange(len(models)), certain, np.log(hypotheses.weights[hypotheses.weights > 0]))
    for cause, effect in np.argwhere(open_.any(axis=0)):
        split, count = np.flatnonzero(open_[found.which, cause, effect]), len(found)
        chance = noise[found.which[split], cause, effect]
        found = found[np.concatenate([np.arange(count), split])]
        found.works[count:, effect] |= 1 << cause
        found.log_weights[split] += np.log1p(-chance)
        found.log_weights[count:] += np.log(chance)
    return found


def drawn_contexts(models: Models, seed: int, samples: range, fixed: int, seen: int, on: int) -> Contexts:
    """One for each model, with noise that agrees with what was seen, weighted by the likelihood of that."""
    state, log_weights = drawn_states(models, seed, samples, fixed, seen, on)
    found = Contexts(models, np.arange(len(models)), np.zeros_like(models.parents), log_weights)
    draws, noise = np.zeros(models.leaks.shape), models.noise
    for effect in members_of(~fixed & (1 << models.size) - 1):
        found.works[:, effect] = _drawn_links(models, effect, noise[:, :, effect], state, seed, samples)
        if (models.forms[:, effect] == TABLE).any():
            off = models.chances(effect, state[:, None])[0][:, 0]
            share = randomness.uniform(seed, f"table/{effect}", samples)
            draws[:, effect] = np.where(has(state, effect), off + (1 - off) * share, off * share)
    return dataclasses.replace(found, draws=draws)


def drawn_states(models: Models, seed: int, samples: range, fixed: int, seen: int, on: int) -> tuple[Ints, Reals]:
    """Likelihood weighting. A variable is settled in the first sweep in which all its parents are."""
    state, settled = np.full(len(models), on), np.full(len(models), fixed)
    log_weights, everything = np.zeros((models.size, len(models))), (1 << models.size) - 1
    while waiting := members_of(int(np.bitwise_or.reduce(~settled & everything))):
        for effect in waiting:
            ready = ~has(settled, effect) & (models.parents[:, effect] & ~settled == 0)
            chances = [chance[:, 0] for chance in models.chances(effect, state[:, None])]
            if has(seen, effect):
                with np.errstate(divide="ignore"):
                    log_weights[effect, ready] = np.log(chances[on >> effect & 1][ready])
            else:
                state |= (ready & (randomness.uniform(seed, f"state/{effect}", samples) < chances[1])) << np.int64(
                    effect
                )
            settled |= ready << np.int64(effect)
    return state, log_weights.sum(axis=0)


def _drawn_links(models: Models, effect: int, noise: Reals, state: Ints, seed: int, samples: range) -> Ints:
    """Settle each link and the leak in turn, given the variable's value and those that are settled already."""
    parents, preventers, value = models.parents[:, effect], models.preventers[:, effect], has(state, effect)
    causes, noise, works = members_of(int(np.bitwise_or.reduce(parents))), noise.T.copy(), np.zeros_like(parents)
    links = [(has(parents & ~preventers, j), has(preventers, j), noise[j], has(state, j)) for j in causes]
    for source in (*causes, effect):
        prior, likelihoods = noise[source].copy(), []
        for outcome in (0, 1):
            noise[source] = outcome
            off, on = noisy(models.forms[:, effect], noise[effect], links)
            likelihoods.append(np.where(value, on, off) * (prior if outcome else 1 - prior))
        working = randomness.uniform(seed, f"link/{source}/{effect}", samples) * sum(likelihoods) < likelihoods[1]
        noise[source], works = working, works | working << np.int64(source)
    return works
