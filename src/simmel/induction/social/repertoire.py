"""What an actor can do, what may come of it, and what it may want: the decision problem of the paper's Figure 1b."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.priors import Reals
from simmel.induction.graphs.asking import Reading, index_of
from simmel.induction.graphs.cases import Cases
from simmel.induction.graphs.models import Ints, Models, mask_of, members_of, subsets
from simmel.induction.social.description import COST, REWARD, Person

MOST_ACTIONS = 4096
MOST_OUTCOMES = 200_000
"""Of all the actions together, counting hidden variables."""
MOST_WANTS = 10
"""Events of which it is uncertain whether they are wanted."""
NOTHING = "nothing"
_CELLS_AT_A_TIME = 200_000


class Action(NamedTuple):
    """The variables that are set, and those of them that are set to be on."""

    fixed: int
    on: int


class Prospects(NamedTuple):
    """P(E | A, S): a row for each outcome of each action, and a column for each hypothesis.

    `starts` has each action's first row.
    """

    chances: Reals
    starts: Ints

    def by_action(self) -> list[Reals]:
        return np.split(self.chances, self.starts[1:])

    def expected(self, amounts: Reals) -> Reals:
        """By action and hypothesis, the mean of something that has a value in each row."""
        parts = zip(np.split(amounts, self.starts[1:]), self.by_action(), strict=True)
        return np.array([own @ chances for own, chances in parts])


class Repertoire:
    """A person's actions and desires, in terms of a theory's variables.

    Attributes:
        actions: each combination of what it can do, the smallest first, with its number.
        outcomes: every way that each of them can be seen to turn out.
        achieved: for each event that may be wanted, whether it holds in each outcome.
    """

    def __init__(self, person: Person, variables: Sequence[str], hidden: Sequence[str]) -> None:
        person.check()
        self.person, self._names, self._hidden = person, variables, mask_of(map(variables.index, hidden))
        with located("can"):
            self._settings = {self.label(setting): setting for setting in map(self._setting, person.can)}
            self.actions = {action: number for number, action in enumerate(self._combinations())}
            self.outcomes, self._starts = self._outcomes()
        with located("costs"):
            prices = _by_name(person.costs, list(self._settings), COST, "action")
        self.costs = np.array([sum(prices[part] for part in self._parts(action)) for action in self.actions], float)
        with located("wants"):
            self.wants = self._wants()
            self.achieved = {event: self._holds(event) for event in self.wants}
        with located("reward"):
            self.rewards = _by_name(person.reward, list(self.wants), REWARD, "wanted event")

    def label(self, action: Action) -> str:
        return " and ".join(self._parts(action)) or NOTHING

    def number(self, action: Action) -> int:
        if action not in self.actions:
            limit = f", and at most {self.person.at_once} at once" if self.person.at_once else ""
            raise SimmelError(f"the actor does {self.label(action)}, but can do only {brief(self.person.can)}{limit}")
        return self.actions[action]

    def desires(self) -> dict[tuple[str, ...], float]:
        """P(U): each set of events that may be wanted."""
        ways = [[way for way in (((), 1 - p), ((event,), p)) if way[1]] for event, p in self.wants.items()]
        return {
            sum((wanted for wanted, _ in way), ()): math.prod(chance for _, chance in way)
            for way in itertools.product(*ways)
        }

    def prospects(self, models: Models) -> Prospects:
        states, fixed, starts, _ = self.outcomes.completions()
        chances, step = np.empty((len(starts), len(models))), max(1, _CELLS_AT_A_TIME // len(states))
        for part in (slice(start, start + step) for start in range(0, len(models), step)):
            chances[:, part] = np.add.reduceat(np.exp(models[part].log_probability(states, fixed)), starts, axis=1).T
        return Prospects(chances, self._starts)

    def _parts(self, action: Action) -> list[str]:
        return [("" if action.on >> index & 1 else "not ") + self._names[index] for index in members_of(action.fixed)]

    def _setting(self, text: str) -> Action:
        name = text.strip().removeprefix("not ").strip()
        bit = 1 << index_of(name, self._names)
        self._check_seen(bit)
        return Action(bit, bit * (name == text.strip()))

    def _check_seen(self, variables: int) -> None:
        for index in members_of(variables & self._hidden):
            raise SimmelError(f"{self._names[index]} is hidden, so it can be neither set nor wanted")

    def _combinations(self) -> list[Action]:
        found = [Action(0, 0)]
        for fixed, on in self._settings.values():
            room = [old for old in found if not old.fixed & fixed and old.fixed.bit_count() != self.person.at_once]
            found += [Action(old.fixed | fixed, old.on | on) for old in room]
            if len(found) > MOST_ACTIONS:
                raise SimmelError(f"allows more than {MOST_ACTIONS:,} combinations; list fewer, or lower at_once")
        return sorted(found, key=lambda action: action.fixed.bit_count())

    def _outcomes(self) -> tuple[Cases, Ints]:
        if (count := sum(1 << len(self._names) - fixed.bit_count() for fixed, _ in self.actions)) > MOST_OUTCOMES:
            raise SimmelError(f"these actions can turn out in {count:,} ways, and the limit is {MOST_OUTCOMES:,}")
        seen = (1 << len(self._names)) - 1 & ~self._hidden
        blocks = [subsets(seen & ~fixed) | on for fixed, on in self.actions]
        on, sizes = np.concatenate(blocks), np.array([len(block) for block in blocks])
        fixed = np.repeat([action.fixed for action in self.actions], sizes)
        return Cases(on, np.full_like(on, self._hidden), fixed, np.ones_like(on)), sizes.cumsum() - sizes

    def _wants(self) -> dict[str, float]:
        """By default, whatever the actor cannot set directly may be wanted."""
        seen = members_of((1 << len(self._names)) - 1 & ~self._hidden)
        beyond = [index for index in seen if all(1 << index != fixed for fixed, _ in self._settings.values())]
        wants = {self._names[i]: 0.5 for i in beyond or seen} if self.person.wants is None else self.person.wants
        if (count := sum(0 < chance < 1 for chance in wants.values())) > MOST_WANTS:
            raise SimmelError(f"{count} events may or may not be wanted, and the limit is {MOST_WANTS}")
        return wants

    def _holds(self, event: str) -> Reals:
        reading = Reading(event, self._names)
        if not reading.is_truth or reading.is_about_edges or not reading.variables:
            raise SimmelError(f"{brief(event)} must be true or false, depending on which variables are on")
        self._check_seen(mask_of(reading.variables))
        return reading.values(self.outcomes.on, np.zeros((1, len(self._names)), np.int64)).astype(float)


def _by_name(given: float | Mapping[str, float], names: Sequence[str], default: float, what: str) -> dict[str, float]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(names, given)
    for name in given:
        if name not in names:
            raise unknown(what, name, names)
    return {name: given.get(name, default) for name in names}
