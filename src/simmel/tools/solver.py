"""A player that simply tries to win. It searches an imagined, noisy level, and only then makes a real attempt."""

import functools

import numpy as np

from simmel.core.errors import located
from simmel.core.model import Model, Sampling
from simmel.core.running import in_order, progress
from simmel.physics.engine.machine import Array
from simmel.physics.interventions.many_placements import Placements
from simmel.tools.answers import Attempt, Solution
from simmel.tools.puzzle import Dice, Moves, Proposal, Puzzle, attempts_allowed

NOISE = {"collision_direction": 2.0, "collision_strength": 0.03}
UNSTEADINESS = 1 / 600
"""The SD of where an imagined tool lands. Like the other lengths here, it is a share of the area's size."""
_MARGIN, _STEPS, _SAME = 1 / 15, (1 / 200, 1 / 60, 1 / 20), 1 / 200
_WANDER = 1 / 3
_FRESH, _ELITE = 192, 16
"""Each round imagines so many new placements once, and from the second round on as many again near the best."""
_HEATS = ((16, 4), (3, 16))
"""Then the best so many get so many more runs."""
_SURE, _ROUNDS, _FIRST_ROUNDS = 0.7, 4, 12
"""It acts once a placement wins this often in imagination, or else after so many rounds, which are more at first."""
_FINAL_RUNS = 64


class _Search:
    """All the placements imagined so far, with their runs, wins and summed misses."""

    def __init__(self, puzzle: Puzzle, sampling: Sampling) -> None:
        self._puzzle, self._sampling, self.rollouts = puzzle, sampling, 0
        self._imagined = Placements(puzzle.noisy(NOISE).stage, [puzzle.win, puzzle.miss])
        self.moves, self._tally = Moves(np.zeros(0, np.intp), np.zeros((0, 2))), np.zeros((0, 3))
        self._struck: list[int] = []

    def _dice(self, count: int, purpose: str) -> Dice:
        return Dice(self._sampling.seed, np.arange(count)).within(f"{purpose} {self.rollouts}")

    def imagine(self, which: Array, runs: int) -> Array:
        """The wins and the summed misses of so many new runs of each."""
        aimed, dice = self.moves[which.repeat(runs)], self._dice(len(which) * runs, "runs")
        shaken = Moves(aimed.tools, aimed.points + UNSTEADINESS * self._puzzle.size * dice.normals())
        moves = shaken.where(self._puzzle.legal(shaken), aimed)
        jobs, found = (
            [np.flatnonzero(moves.tools == tool) for tool in np.unique(moves.tools)],
            np.empty((len(dice.numbers), 2)),
        )
        for job, values in in_order(
            lambda job: self._imagined.run(moves.tools[job], moves.points[job], dice.seed, job),
            jobs,
            self._sampling.workers,
        ):
            found[job] = np.column_stack(values)
        self.rollouts += len(found)
        return np.asarray(found.reshape(-1, runs, 2).sum(axis=1))

    def _note(self, which: Array, runs: int) -> None:
        if len(which):
            self._tally[which] += np.column_stack([np.full(len(which), runs), self.imagine(which, runs)])

    def _add(self, moves: Moves) -> None:
        first = len(self._tally)
        self.moves = Moves(*map(np.concatenate, zip(self.moves, moves, strict=True)))
        self._tally = np.concatenate([self._tally, np.zeros((len(moves.tools), 3))])
        self._note(np.arange(first, len(self._tally)), 1)

    def ranked(self, doubt: float) -> Array:
        """By wins over runs plus `doubt`, and then by the mean miss. Those like a failed attempt come last."""
        runs, wins, misses = self._tally.T
        tried = np.zeros(len(runs), bool)
        for tool, point in (self.moves[index] for index in self._struck):
            tried |= (self.moves.tools == tool) & (np.hypot(*(self.moves.points - point).T) < _SAME * self._puzzle.size)
        return np.lexsort((misses / runs, -wins / (runs + doubt), tried))

    def _near_best(self, best: Array, dice: Dice, _: Array) -> Moves:
        parents = self.moves[best[(len(best) * dice.uniform("parent") ** 2).astype(np.intp)]]
        steps = np.array(_STEPS)[dice.among(len(_STEPS), "step"), None] * self._puzzle.size * dice.normals()
        tools = np.where(dice.uniform("swap") < 0.2, dice.among(len(self._puzzle.tools), "tool"), parents.tools)
        return Moves(tools, parents.points + steps)

    def _round(self) -> None:
        sources: list[Proposal] = [functools.partial(self._puzzle.guess, margin=_MARGIN, wander=_WANDER)]
        sources += [functools.partial(self._near_best, self.ranked(1)[:_ELITE])] if self.rollouts else []
        drawn = [self._puzzle.draw(source, self._dice(_FRESH, str(n))) for n, source in enumerate(sources)]
        self._add(Moves(*map(np.concatenate, zip(*drawn, strict=True))))
        for count, runs in _HEATS:
            best = self.ranked(0.5)[:count]
            self._note(best[(self._tally[best, 1] > 0) & (self._tally[best, 0] < 4 * runs)], runs)

    def choose(self) -> int:
        """Search until a placement seems safe. It is not chosen again, nor is any just like it."""
        for _ in range(_ROUNDS if self._struck else _FIRST_ROUNDS):
            self._round()
            runs, wins, _ = self._tally[best := int(self.ranked(4)[0])]
            if wins >= _SURE * (runs + 4):
                break
        self._struck.append(best)
        return best


def solve(
    level: Model, attempts: int = 10, *, miss: str | None = None, seed: int = 0, workers: int | None = None
) -> Solution:
    """Try to win a level in as few real attempts as possible.

    All planning is on an imagined level with noise, in which robust placements do best. Each run of the real,
    noise-free level counts as an attempt.

    Args:
        level: a Virtual Tools level, or any scene with tools, whose target says whether a run wins.
        attempts: the most real attempts to make.
        miss: an expression for how far a run is from winning. By default it is the closest approach to the goal.
    """
    attempts, sampling = attempts_allowed(attempts), Sampling.checked(1, seed, workers)
    with located(getattr(level, "source", None)), progress("Solving", attempts) as advance:
        puzzle, made = Puzzle(level, miss), list[Attempt]()
        search = _Search(puzzle, sampling)
        while len(made) < attempts and not (made and made[-1].won):
            chosen = np.array([search.choose()])
            wins = int(search.imagine(chosen, _FINAL_RUNS)[0, 0])
            (won,), (missed,) = puzzle.attempt(search.moves[chosen])
            made.append(
                Attempt(puzzle.placements(search.moves[chosen])[0], bool(won), float(missed), wins, _FINAL_RUNS)
            )
            advance(1)
    return Solution(puzzle, made, search.rollouts, NOISE, sampling.seed)
