"""One world of some episodes: its columns of their table, and how to move them on and read them."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simmel.core.errors import IllegalError
from simmel.core.expressions import Term, Values
from simmel.minds.observing.observer import Cases
from simmel.minds.planning.mind import Mind
from simmel.minds.problem import Reals
from simmel.minds.variables import ARRIVED, NEXT, STEPS, step_of
from simmel.minds.variants import Variant

SAMPLE, TRAIT, FOLLOWING, FIRST_WORLD = range(4)
"""The columns of an episode that its worlds share. `FOLLOWING` is 1 while they have gone the same way."""
START, AIM, STATE, STOPPED, SEEN_AIM, SEEN_STATE, FIRST_RECORD = range(7)
"""The columns of each world. After them comes a record for each term about its history."""
_MOST_LISTED = 40_000


@dataclass
class Runner:
    """One world of the episodes. `terms` are what is wanted of it, and `records` those of them about its history."""

    variant: Variant
    mind: Mind
    terms: Sequence[Term]
    records: list[Term]
    offset: int
    watched: int

    @classmethod
    def of(cls, variant: Variant, mind: Mind, terms: Sequence[Term], offset: int, watched: int) -> "Runner":
        records = [t for t in terms if t in (NEXT, STEPS) or step_of(t) or variant.vocabulary.visits(t) is not None]
        return cls(variant, mind, terms, records, offset, watched)

    @property
    def end(self) -> int:
        return self.offset + FIRST_RECORD + len(self.records)

    def own(self, table: Values) -> Values:
        return table[:, self.offset : self.end]

    @property
    def last_step(self) -> int:
        return self.variant.setting.last_step(self.watched)

    @property
    def recalls(self) -> bool:
        """Whether a record depends on which way the watched steps went."""
        return any(term not in (NEXT, STEPS) and (step_of(term) or 0) <= self.watched for term in self.records)

    @property
    def last_dated(self) -> int:
        """The last step that a record singles out."""
        dated = [*self.records, *[NEXT] * bool(self.variant.move)]
        return max((self.watched + 1 if term == NEXT else step_of(term) or 0 for term in dated), default=0)

    def begin(self, table: Values, starts: Values, aims: Values, states: Values | None = None, step: int = 0) -> None:
        own, problem = self.own(table), self.mind.problem
        own[:, START], own[:, AIM] = starts, aims
        own[:, STATE] = np.array([start.state for start in problem.starts])[starts] if states is None else states
        for column, term in enumerate(self.records, start=FIRST_RECORD):
            own[:, column] = step if term == STEPS else len(problem.actions) * (term == NEXT or bool(step_of(term)))
        self.note(table, step, np.full(len(table), len(problem.actions)))

    def cases(self, table: Values) -> Cases:
        own = self.own(table)
        return Cases(own[:, START], own[:, STATE], table[:, TRAIT], own[:, AIM], np.zeros(len(table)))

    def is_told(self, table: Values, step: int) -> Values:
        """Where no further step can change any of the terms."""
        told, vocabulary = np.full(len(table), step >= max(self.watched, self.last_dated)), self.variant.vocabulary
        for term in self.terms:
            if term in self.records and term not in (NEXT, STEPS) and not step_of(term):
                told &= self.own(table)[:, FIRST_RECORD + self.records.index(term)] > 0
            elif term != NEXT and not step_of(term) and str(term) not in vocabulary.mental:
                told[:] = False
        return told

    def retire(self, table: Values, which: Values) -> None:
        """Stop playing this world, and forget where it was, so that episodes can merge."""
        own = self.own(table)
        own[which, STOPPED], own[which, STATE], own[which, AIM], table[which, FOLLOWING] = 1, 0, 0, 0

    def note(self, table: Values, step: int, actions: Values) -> None:
        """Take in a step that has just been made. An action past the last one is none."""
        own = self.own(table)
        own[:, AIM] = self.mind.aims.settled(own[:, AIM], own[:, STATE])
        if step <= self.watched:
            own[:, SEEN_AIM] = own[:, AIM]
            own[:, SEEN_STATE] = own[:, STATE] if self.variant.setting.outlook else 0
        for column, term in enumerate(self.records, start=FIRST_RECORD):
            if term == STEPS:
                own[:, column] += actions < len(self.mind.problem.actions)
            elif (visits := self.variant.vocabulary.visits(term)) is not None:
                own[:, column] |= visits[own[:, STATE]]
            elif step == (step_of(term) or self.watched + 1):
                own[:, column] = actions

    def _is_stopped(self, table: Values, step: int) -> Values:
        return np.asarray((self.own(table)[:, STOPPED] > 0) | (self.variant.idle or step > self.last_step))

    def turns(self, table: Values, step: int) -> Reals:
        """The probability of each aim, once the agent has had its chance to switch."""
        own = self.own(table)
        same = own[:, AIM, None] == np.arange(len(self.mind.aims))
        return np.where(self._is_stopped(table, step)[:, None], same, self.mind.turns(own[:, START], own[:, AIM]))

    def policy(
        self,
        table: Values,
        step: int,
        moves: Sequence[str],
        wanted: bool | Values = True,
        gives_up: bool | Values = True,
    ) -> Reals:
        """The probability of each of `moves`. Where it is not wanted, the agent is taken to have stopped."""
        own, going = self.own(table), np.flatnonzero(~self._is_stopped(table, step) & wanted)
        place = own[going, STATE], table[going, TRAIT], own[going, AIM]
        quits = np.broadcast_to(gives_up, len(table))[going]
        found = np.zeros((len(table), len(self.mind.problem.actions) + 1))
        found[:, -1] = 1
        if self._every_policy is not None:
            found[going] = self._every_policy[(quits.astype(int), *place)]
        elif len(going):
            found[going] = self.mind.next_moves(*place, quits)
        if self.variant.move and step == self.watched + 1:
            found = self._forced(self.variant.move, own[:, STATE], found)
        if tuple(moves) == (names := self.variant.vocabulary.moves):
            return found
        policy = np.zeros((len(table), len(moves)))
        policy[:, list(map(moves.index, names))] = found
        return policy

    def _forced(self, move: str, states: Values, policy: Reals) -> Reals:
        """An agent that has stopped stays so."""
        action, going = self.variant.vocabulary.moves.index(move), policy[:, -1] < 1
        if (self.mind.problem.successors[states[going], action] < 0).all(axis=1).any():
            raise IllegalError(f"do: next: the agent cannot take the action {move} from where it may be")
        return np.where(going[:, None], np.arange(policy.shape[1]) == action, policy)

    @functools.cached_property
    def _every_policy(self) -> Reals | None:
        """The next move by whether it gives up, state, trait hypothesis and aim, if those are few."""
        shape = 2, self.mind.problem.size, len(self.mind.traits), len(self.mind.aims)
        if math.prod(shape) > _MOST_LISTED:
            return None
        gives_up, states, traits, aims = np.indices(shape).reshape(4, -1)
        return self.mind.next_moves(states, traits, aims, gives_up > 0).reshape(*shape, -1)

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
            case = own[:, START], table[:, TRAIT], own[:, SEEN_AIM], own[:, SEEN_STATE]
            return vocabulary.value(str(term), self.mind.traits, *case)
        return np.asarray(np.asarray(vocabulary.setting.fact(term))[own[:, STATE]])
