"""The Markov chain for what no other route can take. It draws missing values and mechanisms with the graph."""

import dataclasses
from dataclasses import dataclass, field

import numpy as np

from simmel.core.model import Sampling
from simmel.core.priors import Reals
from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.cases import Cases
from simmel.induction.graphs.factored import edge_prior
from simmel.induction.graphs.mechanisms import Mechanisms, one_scorer
from simmel.induction.graphs.models import AND, TABLE, Ints, Models, adjacency
from simmel.induction.structures import scores
from simmel.induction.structures.compiled import score_all
from simmel.induction.structures.convergence import Sampled, Walk, check_possible
from simmel.induction.structures.exact import exact
from simmel.induction.structures.likelihood import NOISY_AND, NOISY_OR, Scorer
from simmel.induction.structures.summing import refill
from simmel.induction.structures.walks import move_once, scored_target
from simmel.induction.structures.whole import first_graph

_QUANTILES = 1 << 14
_FLOOR = -1e4
"""The log probability of what is impossible, so that a chain that starts there can find its way out."""
_WARMING = 6
"""Sweeps at each size of the growing data with which a chain starts."""
_JOINT_MOVES = 40
"""For each variable, in a sweep."""
_KEPT = 256
_EDGE_MOVES = 1000
"""Moves of edges are compiled, so many cost little beside the rest of a sweep."""


@dataclass
class State:
    """Uncertain mechanisms are held as uniform draws.

    Attributes:
        own: [strength or sign, cause, effect], with the leak and the form on the diagonal. Only one of two opposite
            edges can exist, so they share their draws, and an edge keeps its strength when it is reversed.
        filled: the state of each case that has gaps.
        kept: some of the models that the last round visited, each with its shared values.
    """

    graph: Ints
    own: Reals
    shared: Reals
    filled: Ints
    kept: list[tuple[Models, Reals]] = field(default_factory=list)
    sweeps: int = 0


class AugmentedWalk(Walk):
    longest, stride = 1024, 1

    def __init__(self, assumptions: Assumptions, cases: Cases, sampling: Sampling) -> None:
        self.assumptions, self.sampling, self.prior = assumptions, sampling, edge_prior(assumptions)
        self._whole, self._gapped = cases[cases.unknown == 0], cases.gapped()
        self._gaps = adjacency(np.tile(self._gapped.unknown[:, None], len(assumptions)))[..., 0].cumsum(axis=1)
        self._eye, self._every = np.eye(len(assumptions), dtype=bool), 1
        names = np.where(self._eye, assumptions.leak, assumptions.strength)
        used, middles = sorted(set(names.flat)), (np.arange(_QUANTILES) + 0.5) / _QUANTILES
        self._quantiles = np.array([assumptions.priors[name].quantile(middles) for name in used])
        self._prior_of, self._shared_priors = np.searchsorted(used, names), np.searchsorted(used, assumptions.shared)
        self._slot = np.array([[*assumptions.shared, name].index(name) for name in names.flat]).reshape(names.shape)
        self._chances = np.where(self._eye, assumptions.forms[:, AND], assumptions.preventive)
        is_own = np.array([[not assumptions.priors[name].is_certain for name in row] for row in names])
        self._is_own = is_own & (self._slot == len(assumptions.shared)) & (assumptions.forms[:, TABLE] == 0)
        self._base = one_scorer(assumptions, self._whole + self._gapped)._replace(impossible=_FLOOR)
        self._is_open = Mechanisms(assumptions, self._whole, sampling).is_open.any()

    def start(self, rng: np.random.Generator) -> State:
        """Take the data in by doubling, so that a chain is not caught by the first fair graph that it meets."""
        graph = first_graph(self.prior, self.assumptions.structure, rng)
        filled = self._gapped.on | self._gapped.unknown & rng.integers(1 << len(graph), size=len(self._gapped))
        state = State(
            graph, _symmetric(rng.random((2, *self._eye.shape))), rng.random(len(self.assumptions.shared)), filled
        )
        total = int(self._whole.counts.sum()) + len(self._gapped)
        for share in 0.5 ** np.arange(int(np.log2(max(total / 8, 1))), 0, -1):
            for _ in range(_WARMING):
                self._sweep(state, rng, share)
        return state

    def advance(self, state: State, sweeps: int, rng: np.random.Generator) -> Ints:
        visited = np.empty((sweeps, len(state.graph)), np.int64)
        for row in visited:
            model = self._sweep(state, rng)
            row[:], state.sweeps = state.graph, state.sweeps + 1
            if state.sweeps % self._every == 0:
                state.kept.append(
                    (model, self._quantiles[self._shared_priors, (state.shared * _QUANTILES).astype(int)])
                )
        return visited

    def adapt(self, states: list[State], graphs: Ints) -> None:  # type: ignore[override]
        self._every = max(1, 2 * states[0].sweeps // _KEPT)
        for state in states:
            state.kept, state.sweeps = [], 0

    def check(self, found: Sampled) -> None:
        logs = [self._filled(state).log_likelihood(state.kept[-1][0])[0] for state in found.states]
        check_possible(found, [log > -np.inf for log in logs])

    def _filled(self, state: State) -> Cases:
        return self._whole + dataclasses.replace(self._gapped, on=state.filled, unknown=0 * state.filled)

    def _sweep(self, state: State, rng: np.random.Generator, share: float = 1.0) -> Models:
        """Gives the model that it ends with, with the mean of any table."""
        cases = self._filled(state)
        cases = (
            cases if share == 1 else dataclasses.replace(cases, counts=rng.binomial(cases.counts, share))
        ).distinct()
        base = scores.on_cases(self._base, scores.Cases(len(state.graph), cases.on, cases.fixed, cases.counts))
        self._move_graph(state, self._scorer(base, state.own, state.shared), rng)
        if self._is_open and self._is_own.any() and self.assumptions.structure == "any":
            self._move_both(state, self._scorer(base, state.own, state.shared), rng)
        if self._is_open:
            self._move_mechanisms(state, base, rng)
        model = self._model(state)
        if len(self.assumptions.tabular):
            model = Mechanisms(self.assumptions, cases, self.sampling).with_tables(model, self.assumptions.tabular)
        if len(self._gapped) and not len(self.assumptions.tabular) and _allows_all(model):
            self._refill(state, self._scorer(base, state.own, state.shared), rng)
        elif len(self._gapped):
            self._move_gaps(state, model.with_drawn_tables(rng), rng)
        return model

    def _values(self, own: Reals, shared: Reals) -> tuple[Reals, np.ndarray]:
        """Strengths with leaks, and whether edges prevent with whether forms are noisy-ands."""
        draws = np.where(self._slot < len(shared), np.append(shared, 0)[self._slot], own[0])
        return self._quantiles[self._prior_of, (draws * _QUANTILES).astype(int) % _QUANTILES], own[1] < self._chances

    def _scorer(self, base: Scorer, own: Reals, shared: Reals) -> Scorer:
        noise, flags = self._values(own, shared)
        gates = np.where(flags.diagonal(), NOISY_AND, NOISY_OR)
        forms = np.where(self.assumptions.forms[:, -1] > 0, base.mechanisms, gates)
        return base._replace(mechanisms=forms, strengths=np.where(flags, -noise, noise), leaks=noise.diagonal().copy())

    def _model(self, state: State) -> Models:
        (noise, flags), model = self._values(state.own, state.shared), Models.blank(state.graph[None].copy())
        model.strengths[0], model.leaks[0], model.forms[0] = noise, noise.diagonal(), flags.diagonal()
        model.preventers[0] = (1 << np.arange(len(flags))) @ flags & state.graph
        return model

    def _move_graph(self, state: State, scorer: Scorer, rng: np.random.Generator) -> None:
        if self.assumptions.structure == "any":
            move_once(state.graph, self.prior, scorer, rng, 1 + _EDGE_MOVES // max(len(state.graph), 7) ** 2)
        else:
            posterior = exact(scores.scored(self.prior.candidates(), scorer), self.assumptions.structure)
            state.graph[:] = posterior.draw(int(rng.integers(2**62)), range(1))[0]

    def _move_both(self, state: State, scorer: Scorer, rng: np.random.Generator) -> None:
        from simmel.induction.structures.refitting import Numbers, move_with_numbers

        draws, signs = state.own[0].clip(1e-15, 1 - 1e-15), np.where(state.own[1] < self._chances, -1.0, 1.0)
        numbers = Numbers(np.log(draws / (1 - draws)), self._is_own, signs, self._prior_of, self._quantiles)
        target = scored_target(self.prior, scorer)._replace(scorer=scorer)
        move_with_numbers(state.graph, numbers, target, _JOINT_MOVES * len(state.graph), rng)
        draws = np.where(self._is_own, 1 / (1 + np.exp(-numbers.logits)), rng.random(draws.shape))
        state.own[0] = np.where(adjacency(state.graph), draws, draws.T)

    def _move_mechanisms(self, state: State, base: Scorer, rng: np.random.Generator) -> None:
        """Redraw the links that are absent, nudge each family by itself, and then each shared value."""

        def weigh(own: Reals, shared: Reals) -> Reals:
            scorer = self._scorer(base, own, shared)
            return np.concatenate([score_all(scorer, i, state.graph[i : i + 1]) for i in range(len(state.graph))])

        present = adjacency(state.graph) | self._eye
        state.own = np.where(present | present.T, state.own, _symmetric(rng.random(state.own.shape)))
        logs = weigh(state.own, state.shared)
        for _ in range(1 if self.assumptions.structure == "any" else 3):
            steps = rng.standard_normal(state.own.shape) * _step_sizes(rng, len(logs)) * present
            proposed = weigh((state.own + steps) % 1, state.shared)
            accepted = -rng.exponential(size=len(logs)) < proposed - logs
            steps, logs = steps * accepted, np.where(accepted, proposed, logs)
            state.own = (state.own + steps + steps.swapaxes(1, 2) * ~self._eye) % 1
            for step in np.diag(rng.standard_normal(len(state.shared)) * _step_sizes(rng, len(state.shared))):
                proposed = weigh(state.own, (state.shared + step) % 1)
                if -rng.exponential() < proposed.sum() - logs.sum():
                    state.shared, logs = (state.shared + step) % 1, proposed

    def _refill(self, state: State, scorer: Scorer, rng: np.random.Generator) -> None:
        """Redraw every unknown value in turn."""
        size, gapped = len(state.graph), self._gapped
        scorer = scores.on_cases(scorer, scores.Cases(size, state.filled, gapped.fixed, gapped.counts))
        refill(scorer, gapped.unknown[None], state.graph, rng)
        state.filled = (1 << np.arange(size)) @ scorer.columns

    def _move_gaps(self, state: State, model: Models, rng: np.random.Generator) -> None:
        """In each case, redraw one unknown value. This takes tables, and leads out of what is impossible."""
        place = (self._gaps <= rng.integers(self._gaps[:, -1])[:, None]).sum(axis=1)
        both = np.concatenate([state.filled, state.filled ^ 1 << place])
        stay, flip = np.maximum(model.log_probability(both, np.tile(self._gapped.fixed, 2)), _FLOOR).reshape(2, -1)
        state.filled = np.where(rng.logistic(size=len(stay)) < flip - stay, both[len(stay) :], state.filled)


def _allows_all(model: Models) -> bool:
    return bool(model.leaks.min() > 0 and model.noise.max() < 1)


def _step_sizes(rng: np.random.Generator, count: int) -> Reals:
    """Over a wide range, since much data call for small steps and little for large ones."""
    return np.asarray(10 ** rng.uniform(-2.2, 0, count))


def _symmetric(draws: Reals) -> Reals:
    return np.asarray(np.triu(draws) + np.triu(draws, 1).swapaxes(1, 2))
