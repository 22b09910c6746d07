"""Playing episodes out, in the actual world and perhaps in an imagined one beside it.

The same steps serve both routes. The exact one follows every branch and merges those that meet. The sampled one takes a
single branch for each sample. The actual world is held to the watched path for as long as that goes on.

In the imagined world, chance events are kept. So are the agent's choices, as far as its changed policy allows: it
repeats an action with probability min(1, imagined probability / actual one). Once it has left its path, its choices
are drawn afresh.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.expressions import Term, Values
from simmel.core.priors import pick
from simmel.core.running import checkpoint
from simmel.minds.mind import Mind
from simmel.minds.problem import Reals
from simmel.minds.variables import ARRIVED, NEXT, NOTHING, STEPS, step_of
from simmel.minds.variants import Variant
from simmel.minds.watching import Watching

SAMPLE, TRAIT, FOLLOWING, FIRST_WORLD = range(4)
"""The columns of an episode that its worlds share. `FOLLOWING` is 1 while they have gone the same way."""
START, AIM, STATE, STOPPED, SEEN_AIM, FIRST_RECORD = range(6)
"""The columns of each world. After them comes a record for each term about its history."""

_MOST_BRANCHES, _MOST_WORK = 100_000, 600_000
"""The exact route is given up if it has this many episodes at once, or this many steps of episodes in all."""
_NEGLIGIBLE = np.log(1e-14)


class Episodes(NamedTuple):
    table: Values
    log_weights: Reals

    def where(self, which: Values) -> "Episodes":
        return Episodes(self.table[which], self.log_weights[which])


@dataclass
class Runner:
    """One world of the episodes. `records` are the terms about its history that are wanted."""

    variant: Variant
    mind: Mind
    records: list[Term]
    offset: int
    watched: int

    @classmethod
    def of(cls, variant: Variant, mind: Mind, terms: Sequence[Term], offset: int, watched: int) -> "Runner":
        records = [t for t in terms if t in (NEXT, STEPS) or step_of(t) or variant.vocabulary.visits(t) is not None]
        return cls(variant, mind, records, offset, watched)

    @property
    def end(self) -> int:
        return self.offset + FIRST_RECORD + len(self.records)

    def own(self, table: Values) -> Values:
        return table[:, self.offset : self.end]

    def begin(self, table: Values, starts: Values, aims: Values) -> None:
        own, problem = self.own(table), self.mind.problem
        own[:, START], own[:, AIM] = starts, aims
        own[:, STATE] = np.array([start.state for start in problem.starts])[starts]
        own[:, FIRST_RECORD:] = [len(problem.actions) * (term == NEXT or bool(step_of(term))) for term in self.records]
        self.note(table, 0, np.full(len(table), len(problem.actions)))

    def note(self, table: Values, step: int, actions: Values) -> None:
        """Take in a step that has just been made. An action past the last one is none."""
        own = self.own(table)
        own[:, AIM] = self.mind.aims.settled(own[:, AIM], own[:, STATE])
        if step <= self.watched:
            own[:, SEEN_AIM] = own[:, AIM]
        for column, term in enumerate(self.records, start=FIRST_RECORD):
            if term == STEPS:
                own[:, column] += actions < len(self.mind.problem.actions)
            elif (visits := self.variant.vocabulary.visits(term)) is not None:
                own[:, column] |= visits[own[:, STATE]]
            elif step == (step_of(term) or self.watched + 1):
                own[:, column] = actions

    def turns(self, table: Values) -> Reals:
        own = self.own(table)
        return np.where(
            own[:, STOPPED, None], np.eye(len(self.mind.aims))[own[:, AIM]], self.mind.turns(own[:, START], own[:, AIM])
        )

    def policy(self, table: Values, step: int, gives_up: Values, moves: Sequence[str]) -> Reals:
        """The probability of each of `moves`."""
        own, names = self.own(table), self.variant.vocabulary.moves
        stopped = (own[:, STOPPED] > 0) | (self.variant.idle or step > self.variant.setting.horizon)
        policy = np.zeros((len(table), len(moves)))
        policy[:, list(map(moves.index, names))] = self.mind.next_moves(
            own[:, STATE], table[:, TRAIT], own[:, AIM], stopped, gives_up
        )
        return policy

    def outcomes(self, table: Values, actions: Values) -> tuple[Values, Reals]:
        """The states that chance may lead to, and their probabilities."""
        states, problem = self.own(table)[:, STATE], self.mind.problem
        acts = (actions < len(problem.actions))[:, None]
        place = states, np.minimum(actions, len(problem.actions) - 1)
        after, only_first = problem.successors[place], np.arange(problem.successors.shape[2]) == 0
        return np.where(acts, after, states[:, None]), np.where(acts, problem.chances[place] * (after >= 0), only_first)

    def looks(self, table: Values) -> Values:
        return np.asarray(self.mind.problem.facts.looks[self.own(table)[:, STATE]])

    def read(self, table: Values, term: Term) -> Values:
        own, vocabulary = self.own(table), self.variant.vocabulary
        if term in self.records:
            record = own[:, FIRST_RECORD + self.records.index(term)]
            return (
                record
                if term == STEPS
                else np.array(vocabulary.moves)[record]
                if term == NEXT or step_of(term)
                else record > 0
            )
        if term == ARRIVED:
            return self.mind.aims.arrived(own[:, AIM], own[:, STATE]) & (not self.variant.idle)
        if str(term) in vocabulary.mental:
            return vocabulary.value(str(term), self.mind.traits, own[:, START], table[:, TRAIT], own[:, SEEN_AIM])
        return np.asarray(np.asarray(vocabulary.setting.fact(term))[own[:, STATE]])


class Play:
    """Episodes of one or two worlds. With a seed they are sampled, and `SAMPLE` numbers them within `samples`."""

    def __init__(
        self, watching: Watching, runners: Sequence[Runner], seed: int | None, samples: range = range(0)
    ) -> None:
        self.trace: list[Values] | None = None
        """If this is a list, it gets rows of a sample and its state in the last world, at first and after each move."""
        self._watching, self._runners, self._seed, self._samples = watching, runners, seed, samples
        names = dict.fromkeys(name for runner in runners for name in runner.mind.problem.actions)
        self._moves = [*names, NOTHING]

    def run(self, starts: Values, traits: Values, aims: Values, log_weights: Reals, numbers: Values) -> Episodes | None:
        """Play each first case to its end. None if the exact route is too much work."""
        live, finished, work = self._begin(starts, traits, aims, log_weights, numbers), [], 0
        done, step = -np.inf, 0
        self._record(live.table)
        while len(live.table):
            step, work = step + 1, work + len(live.table)
            if self._seed is None and (len(live.table) > _MOST_BRANCHES or work > _MOST_WORK):
                return None
            live = self._step(live, step)
            self._record(live.table)
            over = np.logical_and.reduce([runner.own(live.table)[:, STOPPED] > 0 for runner in self._runners])
            if self._seed is None and len(live.table):
                done = np.logaddexp.reduce(live.log_weights[over], initial=done)
                over |= np.logaddexp.reduce(live.log_weights[~over], initial=-np.inf) < done + _NEGLIGIBLE
            finished.append(live.where(over))
            live = live.where(~over) if self._seed is not None else _merged(live.where(~over))
            checkpoint()
        return Episodes(*map(np.concatenate, zip(live, *finished, strict=True)))

    def _record(self, table: Values) -> None:
        if self.trace is not None:
            own = self._runners[-1].own(table)
            self.trace.append(np.column_stack([table[:, SAMPLE], own[:, STATE]])[own[:, STOPPED] == 0])

    def _begin(self, starts: Values, traits: Values, aims: Values, log_weights: Reals, numbers: Values) -> Episodes:
        actual, last = self._runners[0], self._runners[-1]
        table = np.zeros((len(starts), last.end), np.int32)
        table[:, SAMPLE], table[:, TRAIT] = numbers, traits
        actual.begin(table, starts, aims)
        live = Episodes(table, log_weights)
        if last is not actual:
            last.own(table)[:, START], last.own(table)[:, AIM] = starts, aims
            for name, column, forcing in (("start", START, last.variant.starts), ("aim", AIM, last.variant.aims)):
                if forcing is not None:
                    live, _, (new, _) = self._branch(live, forcing[last.own(live.table)[:, column], :, None], name)
                    last.own(live.table)[:, column] = new
            last.begin(live.table, last.own(live.table)[:, START].copy(), last.own(live.table)[:, AIM].copy())
            live.table[:, FOLLOWING] = actual.looks(live.table) == last.looks(live.table)
        return live

    def _step(self, live: Episodes, step: int) -> Episodes:
        runners = self._runners
        if step > 1 and any(runner.mind.aims.switch for runner in runners):
            live, _, aims = self._branch(
                live, _ordered([runner.turns(live.table) for runner in runners]), f"switch/{step}"
            )
            for runner, aim in zip(runners, aims, strict=False):
                runner.own(live.table)[:, AIM] = aim
        live, actions = self._act(live, step)
        afters, chances = zip(
            *(runner.outcomes(live.table, own) for runner, own in zip(runners, actions, strict=True)), strict=True
        )
        joint = _ordered(chances)
        if step <= len(self._watching.steps) and (fits := self._watching.glimpses[step - 1].fits) is not None:
            joint = joint * fits[afters[0]][:, :, None]
        live, rows, outcomes = self._branch(live, joint, f"chance/{step}")
        for runner, own, after, outcome in zip(runners, actions, afters, outcomes, strict=False):
            runner.own(live.table)[:, STATE] = after[rows, outcome]
            runner.note(live.table, step, own[rows])
        live.table[:, FOLLOWING] &= runners[0].looks(live.table) == runners[-1].looks(live.table)
        return live

    def _act(self, live: Episodes, step: int) -> tuple[Episodes, list[Values]]:
        """Choose each world's action, numbered as its own problem has them."""
        watched, following = step <= len(self._watching.steps), live.table[:, FOLLOWING] > 0
        give_ups = np.array([not watched]), ~(following & watched)
        policies = [r.policy(live.table, step, g, self._moves) for r, g in zip(self._runners, give_ups, strict=False)]
        joint = policies[0][:, :, None] if len(policies) == 1 else _kept_or_afresh(policies[0], policies[1], following)
        if watched:
            joint = joint * self._seen_moves(live.table, step)[:, :, None]
        live, _, moves = self._branch(live, joint, f"move/{step}")
        live.table[:, FOLLOWING] &= moves[0] == moves[1]
        actions = []
        for runner, move in zip(self._runners, moves, strict=False):
            own = runner.variant.vocabulary.moves
            actions.append(np.array([own.index(name) if name in own else -1 for name in self._moves])[move])
            runner.own(live.table)[:, STOPPED] = move == len(self._moves) - 1
        return live, actions

    def _seen_moves(self, table: Values, step: int) -> Values:
        allowed, states = np.zeros((len(table), len(self._moves)), bool), self._runners[0].own(table)[:, STATE]
        for edge in self._watching.steps[step - 1]:
            allowed[states == edge.state, edge.action] = True
        return allowed

    def _branch(self, live: Episodes, joint: Reals, name: str) -> tuple[Episodes, Values, tuple[Values, Values]]:
        """Go on by one or all of the pairs of options. Also gives the row that each came from, and its pair."""
        flat = joint.reshape(len(joint), joint.shape[1] * joint.shape[2])
        if self._seed is None:
            rows, options = np.nonzero(flat)
            shares = flat[rows, options]
        else:
            totals = flat.sum(axis=1)
            rows = np.flatnonzero(totals)
            options = pick(flat[rows], randomness.uniform(self._seed, name, self._samples)[live.table[rows, SAMPLE]])
            shares = np.where(np.abs(totals[rows] - 1) < 1e-9, 1, totals[rows])
        return (
            Episodes(live.table[rows], live.log_weights[rows] + np.log(shares)),
            rows,
            np.divmod(options, joint.shape[2]),
        )


def _ordered(chances: Sequence[Reals]) -> Reals:
    """The joint of one or two choices that are made by the same uniform draw."""
    if len(chances) == 1:
        return chances[0][:, :, None]
    a, b = chances[0][:, :, None], chances[1][:, None, :]
    ends_a, ends_b = a.cumsum(axis=1), b.cumsum(axis=2)
    overlap = np.minimum(ends_a, ends_b) - np.maximum(ends_a - a, ends_b - b)
    return np.where(overlap > 1e-15, overlap, 0)


def _kept_or_afresh(actual: Reals, imagined: Reals, following: Values) -> Reals:
    """The joint of two policies: agreeing as often as they can while `following`, and otherwise independent."""
    imagined = np.where(np.abs(imagined - actual) <= 1e-10 * actual, actual, imagined)
    common = np.minimum(actual, imagined) * following[:, None]
    rest = imagined - common
    total = rest.sum(axis=1, keepdims=True)
    rest = np.divide(rest, total, out=imagined.copy(), where=total > 0)
    return np.asarray((actual - common)[:, :, None] * rest[:, None, :] + common[:, :, None] * np.eye(actual.shape[1]))


def _merged(live: Episodes) -> Episodes:
    if len(live.table) < 2:
        return live
    live = live.where(np.lexsort(live.table.T))
    firsts = np.flatnonzero(np.r_[True, (live.table[1:] != live.table[:-1]).any(axis=1)])
    return Episodes(live.table[firsts], np.logaddexp.reduceat(live.log_weights, firsts))
