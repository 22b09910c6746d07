"""Playing episodes out, in the actual world and perhaps in an imagined one beside it.

The same steps serve both routes. The exact one follows every branch and merges those that meet. The sampled one takes a
single branch for each sample. The actual world follows the watched path, with each thing that the path leaves open
drawn from its posterior.

In the imagined world, chance events are kept. So are the agent's choices, as far as its changed policy allows: it
repeats an action with probability min(1, imagined probability / actual one). Once it has left its path, its choices
are drawn afresh.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.expressions import Values
from simmel.core.priors import pick
from simmel.core.running import checkpoint
from simmel.minds.grids.company import Company
from simmel.minds.observing.hindsight import Hindsight
from simmel.minds.observing.observer import Cases
from simmel.minds.playing.chains import MOST_ROWS, NEGLIGIBLE, Chain, TooManyError, keys_of
from simmel.minds.playing.couplings import kept_or_afresh, ordered, scaled
from simmel.minds.playing.runners import AIM, FIRST_RECORD, FOLLOWING, SAMPLE, START, STATE, STOPPED, TRAIT, Runner
from simmel.minds.problem import Reals
from simmel.minds.variables import NOTHING, STEPS

_MOST_WORK = 200_000
"""The exact route is given up once it has stepped this many episodes, one step at a time, beyond the watched path."""
_MOST_BRANCHES = 2_000_000
_SHORTEST_CHAIN = 12
"""A horizon that is nearer than this is reached step by step."""


class Episodes(NamedTuple):
    table: Values
    log_weights: Reals

    def where(self, which: Values) -> "Episodes":
        rows = np.flatnonzero(which) if which.dtype == bool else which
        return Episodes(self.table.take(rows, axis=0), self.log_weights[rows])


@dataclass
class Play:
    """Episodes of one or two worlds.

    Attributes:
        hindsight: guides the watched steps. Without it, episodes begin where the path ends.
        agrees: which of some finished episodes fit the evidence other than the path. None if there is none.
        fine: whether all that is wanted of worlds that have parted is that they did.
        seed: if given, episodes are sampled, and `SAMPLE` numbers them within `samples`.
        trace: if a list, it gets rows of a sample and its state in the last world, at first and after each move.
    """

    runners: Sequence[Runner]
    hindsight: Hindsight | None
    agrees: Callable[[Values], Values] | None
    fine: bool
    seed: int | None = None
    samples: range = range(0)
    trace: list[Values] | None = None

    def __post_init__(self) -> None:
        names = dict.fromkeys(name for runner in self.runners for name in runner.mind.problem.actions)
        self._moves, self._watched = [*names, NOTHING], self.runners[0].watched
        owns = [runner.variant.vocabulary.moves for runner in self.runners]
        self._numbers = [np.array([own.index(name) if name in own else -1 for name in self._moves]) for own in owns]

    def run(self, first: Cases, numbers: Values) -> Episodes:
        """Play each first case to its end. The exact route may raise TooManyError."""
        step, finished, ended, work = 0 if self.hindsight else self._watched, list[Episodes](), -np.inf, 0
        live = self._begin(first, numbers, step)
        while True:
            self._record(live.table, step)
            over = self._is_over(live.table, step)
            if over.any():
                finished.append(live.where(over))
                live = live.where(~over)
                ended = np.logaddexp(ended, self._agreeing(finished[-1])) if self.seed is None else ended
            if self.seed is None:
                live = _merged(self._pruned(live, ended))
                work += len(live.table) * (step >= self._watched)
                if np.logaddexp.reduce(live.log_weights, initial=-np.inf) < ended + np.log(NEGLIGIBLE):
                    break
                if len(live.table) > MOST_ROWS or work > _MOST_WORK:
                    raise TooManyError
                if self._is_chain(live.table, step):
                    early, live, step = self._run_out(live, step, ended)
                    finished.append(early)
                    ended = np.logaddexp(ended, self._agreeing(early))
            if not len(live.table):
                break
            live = self._step(live, step := step + 1)
            checkpoint()
        return Episodes(*map(np.concatenate, zip(live, *finished, strict=True)))

    def _pruned(self, live: Episodes, ended: float) -> Episodes:
        """Two worlds multiply the episodes, so those of next to no weight go, unless evidence may yet favour them."""
        if self.agrees or len(self.runners) == 1:
            return live
        return live.where(live.log_weights > live.log_weights.max(initial=ended) + np.log(NEGLIGIBLE / MOST_ROWS))

    def _agreeing(self, over: Episodes) -> float:
        log_weights = over.log_weights[self.agrees(over.table)] if self.agrees else over.log_weights
        return float(np.logaddexp.reduce(log_weights, initial=-np.inf))

    def _record(self, table: Values, step: int) -> None:
        if self.trace is not None and (len(self.runners) > 1 or step >= self._watched):
            own = self.runners[-1].own(table)
            self.trace.append(np.column_stack([table[:, SAMPLE], own[:, STATE]])[own[:, STOPPED] == 0])

    def _is_over(self, table: Values, step: int) -> Values:
        """Retire each world of which nothing more is wanted. An episode is over when all its worlds have stopped."""
        parted = table[:, FOLLOWING] == 0
        for runner in self.runners:
            if step < self._watched and not self.fine:
                break
            if self.fine:
                done = parted & runner.is_told(table, step) if self.agrees and runner is self.runners[0] else parted
            elif runner is self.runners[-1] and self.trace is not None:
                continue
            else:
                done = runner.is_told(table, step)
            if done.any():
                runner.retire(table, done)
        return self._stopped(table)

    def _stopped(self, table: Values) -> Values:
        return np.asarray(np.logical_and.reduce([runner.own(table)[:, STOPPED] > 0 for runner in self.runners]))

    def _running(self, table: Values) -> list[Runner]:
        return [runner for runner in self.runners if not runner.own(table)[:, STOPPED].all()]

    def _is_chain(self, table: Values, step: int) -> bool:
        """Whether every step from here to the horizon is alike. A count of steps must then be the time itself."""
        running = self._running(table)
        return (
            bool(running)
            and step >= max(1, self._watched, *(runner.last_dated for runner in self.runners))
            and step + _SHORTEST_CHAIN <= min(runner.last_step for runner in running)
            and (len(running) == 1 or not any(STEPS in runner.records for runner in running))
        )

    def _run_out(self, live: Episodes, step: int, ended: float) -> tuple[Episodes, Episodes, int]:
        """The episodes that end before the horizon, those that reach it, and its step."""
        running, unit = self._running(live.table), live.log_weights.max()
        left = min(runner.last_step for runner in running) - step
        clock = [r.offset + FIRST_RECORD + r.records.index(STEPS) for r in running if STEPS in r.records]

        def advance(rows: Values) -> tuple[Values, Values, Reals]:
            rows[:, SAMPLE] = np.arange(len(rows))
            table, log_chances = self._step(Episodes(rows, np.zeros(len(rows))), step + 1)
            sources = table[:, SAMPLE].copy()
            table[:, [SAMPLE, *clock]] = 0
            self._is_over(table, step + 1)
            return table, sources, np.exp(log_chances)

        live.table[:, clock] = 0
        first = _anywhere(live.table, running[0], left) if len(running) == 1 else live.table
        chain = Chain.of(first, advance, self._stopped, left)
        parts, weights = list[Episodes](), np.zeros(len(chain.rows))
        weights[: len(live.table)] = np.exp(live.log_weights - unit)
        for endings, rest in chain.flow(weights, left):
            parts.append(_weighed(chain.ends, endings, unit, clock, step))
            ended = np.logaddexp(ended, self._agreeing(parts[-1]))
            step, weights = step + len(endings), rest
            if weights.sum() <= NEGLIGIBLE * np.exp(min(ended - unit, 700)) + 1e-300:
                parts.append(_weighed(chain.rows, weights[None], unit, clock, step))
                weights = 0 * weights
                break
        over = Episodes(*map(np.concatenate, zip(*parts, strict=True)))
        return over, _weighed(chain.rows, weights[None], unit, clock, step), step

    def _begin(self, first: Cases, numbers: Values, step: int) -> Episodes:
        actual, last = self.runners[0], self.runners[-1]
        table = np.zeros((len(numbers), last.end), np.int32)
        table[:, SAMPLE], table[:, TRAIT] = numbers, first.trait
        actual.begin(table, first.start, first.aim, first.state, step)
        live = Episodes(table, first.log_weight)
        if last is not actual:
            last.own(table)[:, START], last.own(table)[:, AIM] = first.start, first.aim
            for name, column, forcing in (("start", START, last.variant.starts), ("aim", AIM, last.variant.aims)):
                if forcing is not None:
                    live, _, new = self._branch(live, forcing[last.own(live.table)[:, column]], name)
                    last.own(live.table)[:, column] = new
            last.begin(live.table, last.own(live.table)[:, START].copy(), last.own(live.table)[:, AIM].copy())
            live.table[:, FOLLOWING] = actual.looks(live.table) == last.looks(live.table)
        return live

    def _step(self, live: Episodes, step: int) -> Episodes:
        runners, hindsight = self.runners, self.hindsight if step <= self._watched else None
        if step > 1 and any(runner.mind.aims.switch for runner in runners):
            posterior = hindsight.aims(step, runners[0].cases(live.table)) if hindsight else None
            turns = [runner.turns(live.table, step) for runner in runners]
            live, _, aims = self._choose(live, turns, posterior, None, f"switch/{step}")
            for runner, aim in zip(runners, aims, strict=True):
                runner.own(live.table)[:, AIM] = aim
        edges = hindsight.edges(step, runners[0].cases(live.table)) if hindsight else None
        live, rows, actions = self._act(live, step, None if edges is None else edges.sum(axis=2))
        live, rows = self._chance(live, step, actions, None if edges is None else edges[rows, actions[0]])
        for runner, own in zip(runners, actions, strict=True):
            runner.note(live.table, step, own[rows])
        if len(runners) > 1:
            live.table[:, FOLLOWING] &= runners[0].looks(live.table) == runners[1].looks(live.table)
        return live

    def _act(self, live: Episodes, step: int, seen: Reals | None) -> tuple[Episodes, Values, list[Values]]:
        """Choose each world's action, numbered as its own problem has them."""
        table, following, posterior = live.table, live.table[:, FOLLOWING] > 0, None
        if seen is None:
            policies = [runner.policy(table, step, self._moves) for runner in self.runners]
        else:  # a move that was seen did happen, even if its probability rounds to zero
            posterior = np.zeros((len(seen), len(self._moves)))
            posterior[:, : seen.shape[1]] = seen
            actual = self.runners[0].policy(table, step, self._moves, wanted=following, gives_up=False)
            imagined = [runner.policy(table, step, self._moves, gives_up=~following) for runner in self.runners[1:]]
            policies = [np.maximum(actual, 1e-300 * (posterior > 0)), *imagined]
        live, rows, moves = self._choose(live, policies, posterior, following, f"move/{step}")
        live.table[:, FOLLOWING] &= moves[0] == moves[-1]
        for runner, move in zip(self.runners, moves, strict=True):
            runner.own(live.table)[:, STOPPED] = move == len(self._moves) - 1
        return live, rows, [numbers[move] for numbers, move in zip(self._numbers, moves, strict=True)]

    def _chance(
        self, live: Episodes, step: int, actions: list[Values], posterior: Reals | None
    ) -> tuple[Episodes, Values]:
        """Move each world to a state that its action leads to. Also gives the row that each episode came from."""
        worlds = [runner.outcomes(live.table, own) for runner, own in zip(self.runners, actions, strict=True)]
        rows, chances = np.arange(len(live.table)), [chances for _, chances in worlds]
        outcomes = [0 * rows] * len(worlds)
        if any(own.shape[1] > 1 for own in chances):
            alike = self._other_is_alike(live.table) if chances[0].shape == chances[-1].shape else None
            live, rows, outcomes = self._choose(live, chances, posterior, alike, f"chance/{step}")
        for runner, (after, _), outcome in zip(self.runners, worlds, outcomes, strict=True):
            runner.own(live.table)[:, STATE] = after[rows, outcome]
        return live, rows

    def _other_is_alike(self, table: Values) -> Values | None:
        """A second agent's moves are choices too. They are kept where it is on the same cell in both worlds."""
        others = [
            facts.other_looks[runner.own(table)[:, STATE]]
            for runner in self.runners
            if isinstance(facts := runner.mind.problem.facts, Company)
        ]
        return others[0] == others[1] if len(others) == 2 else None

    def _choose(
        self, live: Episodes, chances: list[Reals], posterior: Reals | None, following: Values | None, name: str
    ) -> tuple[Episodes, Values, list[Values]]:
        """The actual world's option, and then the imagined one's. Without `following`, one draw makes both."""
        live, rows, chosen = self._branch(live, chances[0] if posterior is None else scaled(posterior, posterior), name)
        if len(chances) == 1:
            return live, rows, [chosen]
        given = chances[0].take(rows, axis=0), chances[1].take(rows, axis=0), chosen
        imagined = ordered(*given) if following is None else kept_or_afresh(*given, following[rows])
        live, again, options = self._branch(live, imagined, f"{name}/imagined")
        return live, rows[again], [chosen[again], options]

    def _branch(self, live: Episodes, chances: Reals, name: str) -> tuple[Episodes, Values, Values]:
        """Go on by one or all of the options. Also gives the row that each episode came from, and its option."""
        if self.seed is not None:
            uniforms = randomness.uniform(self.seed, name, self.samples)[live.table[:, SAMPLE]]
            return live, np.arange(len(chances)), pick(chances, uniforms)
        places = np.flatnonzero(chances > 0)
        if len(places) > _MOST_BRANCHES:
            raise TooManyError
        rows, options = np.divmod(places, chances.shape[1])
        return (
            Episodes(live.table.take(rows, axis=0), live.log_weights[rows] + np.log(chances.take(places))),
            rows,
            options,
        )


def _anywhere(table: Values, runner: Runner, steps: int) -> Values:
    """The rows, and if that is few, each again in every state, so that a chain is found at once."""
    kinds, grid, size = table.copy(), runner.variant.setting.grid, runner.mind.problem.size
    runner.own(kinds)[:, STATE] = 0
    kinds = _merged(Episodes(kinds, np.zeros(len(kinds)))).table
    if grid and len(kinds) * min(grid.count, steps * steps) > MOST_ROWS:
        raise TooManyError
    if len(kinds) * size > MOST_ROWS // 2:
        return table
    spread = np.repeat(kinds, size, axis=0)
    runner.own(spread)[:, STATE] = np.tile(np.arange(size), len(kinds))
    return np.concatenate([table, spread])


def _weighed(rows: Values, weights: Reals, unit: float, clock: list[int], step: int) -> Episodes:
    """Episodes from the rows' weights at each step from this one on. They are told apart only by a clock."""
    weights = weights if clock else weights.sum(axis=0, keepdims=True)
    times, which = np.nonzero(weights)
    table = rows[which]
    table[:, clock] = step + times[:, None]
    return Episodes(table, np.log(weights[times, which]) + unit)


def _merged(live: Episodes) -> Episodes:
    if len(live.table) < 2:
        return live
    order = np.argsort(keys := keys_of(live.table), kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return Episodes(live.table.take(order[firsts], axis=0), np.logaddexp.reduceat(live.log_weights[order], firsts))
