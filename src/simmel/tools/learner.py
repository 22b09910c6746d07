"""The sample-simulate-update model of Allen, Smith and Tenenbaum (2020). Many runs go side by side."""

import dataclasses
import functools
import math
from dataclasses import dataclass

import numpy as np

from simmel.core import limits
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.model import Model, Sampling
from simmel.core.running import checkpoint, in_order, progress
from simmel.core.schema import number
from simmel.physics.engine.machine import Array
from simmel.physics.interventions.many_placements import Placements
from simmel.queries.predict import predict
from simmel.tools.answers import Practice
from simmel.tools.policy import Policy
from simmel.tools.puzzle import Dice, Moves, Puzzle, attempts_allowed

NO_PRIOR, NO_SIMULATION, NO_UPDATING = LESIONS = ("no-prior", "no-simulation", "no-updating")
MOST_RUNS = 100_000
_FEWEST_TOGETHER, _MOST_TOGETHER = 32, 256
_MOST = {"wander": 1, "epsilon": 1, "learning_rate": 1, "direction": 180, "strength": 1}


@dataclass(frozen=True)
class Learner:
    """The model's parameters.

    Attributes:
        margin: the prior reaches so far beyond a body's sides, as a share of the area's size.
        wander: the share of the prior that is uniform over the area instead.
        direction, strength: the imagined noise on collisions: an SD in degrees, and one of the restitution.
        horizon: for how many seconds a run is imagined.
        rollouts: how many runs are imagined for each proposal.
        first_samples: how many proposals for each tool start the policy.
        epsilon: the chance that a proposal comes from the prior and not from the policy.
        threshold: it acts once an untried proposal has an imagined reward above this.
        patience: or else, after so many, on the best that it has not tried.
        learning_rate: the step of REINFORCE.
    """

    margin: float = 1 / 12
    wander: float = 0.8
    direction: float = 2.0
    strength: float = 0.03
    horizon: float = 10.0
    rollouts: int = 2
    first_samples: int = 24
    epsilon: float = 0.7
    threshold: float = 0.9
    patience: int = 5
    learning_rate: float = 0.1

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, most = getattr(self, field.name), _MOST.get(field.name, math.inf)
            if field.type is int:
                limits.whole_number(field.name, value, 1, 100)
                continue
            with located(field.name):
                if (
                    isinstance(value, str)
                    or not 0 <= number(value, {}) <= most
                    or (field.name == "horizon" and not value)
                ):
                    raise SimmelError(
                        f"must be {f'from 0 to {most}' if field.name in _MOST else 'positive'}, not {brief(value)}"
                    )


class _Mind:
    """What all runs share: the level, the imagined level, and the prior."""

    def __init__(self, puzzle: Puzzle, learner: Learner, lesion: str | None) -> None:
        self.puzzle, self.learner, self.lesion = puzzle, learner, lesion
        noise = {"collision_direction": learner.direction, "collision_strength": learner.strength}
        # Where the goal is reached with no tool, or is out of reach with none, only winning tells attempts apart.
        self._untouched = _miss_with_no_tool(puzzle)
        self._graded = 0 < self._untouched < math.inf
        imagined = puzzle.noisy(noise, learner.horizon if self._graded else None)
        self._imagined = Placements(imagined.stage, [puzzle.miss if self._graded else puzzle.win])

    def prior(self, dice: Dice, owners: Array) -> Moves:
        return self.puzzle.guess(
            dice, owners, self.learner.margin, 1 if self.lesion == NO_PRIOR else self.learner.wander
        )

    def reward(self, won: Array, miss: Array) -> Array:
        return np.asarray(np.maximum(1 - miss / self._untouched, -1) if self._graded else won.astype(float))

    def imagine(self, moves: Moves, dice: Dice) -> Array:
        """The reward of each, from the mean of its noisy runs."""
        count = self.learner.rollouts
        (values,) = self._imagined.run(
            moves.tools.repeat(count), moves.points.repeat(count, axis=0), *dice.times(count)
        )
        mean = values.reshape(-1, count).mean(axis=1)
        return self.reward(mean, mean)


def _miss_with_no_tool(puzzle: Puzzle) -> float:
    """It is infinite if it is the tool itself that must reach the goal."""
    ask = functools.partial(predict, puzzle.noisy({}), samples=64, workers=1)
    if ask(f"1 * ({puzzle.miss}) > {limits.MAGNITUDE}").to_dict()["distribution"]["true"]:
        return math.inf
    answer = ask(puzzle.miss).to_dict()
    return float(answer["mean"] if "mean" in answer else answer["distribution"].get("true", 0.0))


class _Runs:
    """Some numbered runs. Each has the `ideas` that it has imagined, and its `hopes` for those not yet tried."""

    def __init__(self, mind: _Mind, dice: Dice) -> None:
        self._mind, self._puzzle, self._dice, count = mind, mind.puzzle, dice, len(dice.numbers)
        self._thinks, self._learns = mind.lesion != NO_SIMULATION, mind.lesion != NO_UPDATING
        self._ideas, self._hopes = Moves(np.zeros((count, 0), np.intp), np.zeros((count, 0, 2))), np.zeros((count, 0))
        policy = self._first_policy()  # whose first samples are imagined even if it is then not used
        self._policy = policy if self._learns else None

    def play(self, attempts: int) -> Array:
        """A row for each attempt: the run, the attempt's number, the tool, x, y, and whether it won."""
        who, log = np.arange(len(self._hopes)), []
        for attempt in range(1, attempts + 1):
            self._think(who, self._dice.within(attempt))
            moves, won = self._act(who)
            log.append(np.column_stack([self._dice.numbers[who], np.full(len(who), attempt), *moves, won]))
            if not len(who := who[~won]):
                break
        return np.concatenate(log)

    def _think(self, who: Array, dice: Dice) -> None:
        """Make proposals, until one is good enough or patience runs out."""
        learner = self._mind.learner
        for turn in range(learner.patience if self._thinks else 1):
            checkpoint()
            own = dice.within(turn).only(who)
            self._consider(who, self._propose(who, own), own)
            if not len(who := who[self._hopes[who].max(axis=1) <= learner.threshold]):
                break

    def _first_policy(self) -> Policy:
        runs, tools, each = len(self._hopes), len(self._puzzle.tools), self._mind.learner.first_samples
        dice, wanted = self._dice.within("first").times(tools * each), np.tile(np.arange(tools).repeat(each), runs)
        moves = self._puzzle.draw(lambda own, owners: Moves(wanted[owners], self._mind.prior(own, owners).points), dice)
        policy = Policy(moves.points.reshape(runs, tools, each, 2), self._puzzle.size, self._mind.learner.learning_rate)
        if self._thinks:
            rewards = self._mind.imagine(moves, dice).reshape(runs, -1)
            for place in range(tools * each):
                own = moves[place :: tools * each]
                policy.update(np.arange(runs), own, rewards[:, place])
                self._remember(np.arange(runs), own, rewards[:, place])
        return policy

    def _propose(self, who: Array, dice: Dice) -> Moves:
        exploring, policy = dice.uniform("explore") < self._mind.learner.epsilon, self._policy

        def either(own: Dice, owners: Array) -> Moves:
            guess = self._mind.prior(own.within("prior"), owners)
            aim = policy.sample(who[owners], own) if policy else guess
            return guess.where(exploring[owners], aim)

        return self._puzzle.draw(either, dice, self._mind.prior)

    def _consider(self, who: Array, moves: Moves, dice: Dice) -> None:
        rewards = self._mind.imagine(moves, dice) if self._thinks else np.zeros(len(who))
        if self._policy and self._thinks:
            self._policy.update(who, moves, rewards)
        self._remember(who, moves, rewards)

    def _remember(self, who: Array, moves: Moves, rewards: Array) -> None:
        """Add a column, which is hopeless for those who are not thinking."""
        tools, points, hopes = (np.insert(own, own.shape[1], 0, axis=1) for own in (*self._ideas, self._hopes))
        hopes[:, -1] = -np.inf
        tools[who, -1], points[who, -1], hopes[who, -1] = moves.tools, moves.points, rewards
        self._ideas, self._hopes = Moves(tools, points), hopes

    def _act(self, who: Array) -> tuple[Moves, Array]:
        best = who, self._hopes[who].argmax(axis=1)
        moves = self._ideas[best]
        won, miss = self._puzzle.attempt(moves)
        self._hopes[best] = -np.inf
        if self._policy:
            self._policy.update(who, moves, self._mind.reward(won, miss))
        return moves, won


def ssup(
    level: Model,
    runs: int = 100,
    attempts: int = 10,
    *,
    lesion: str | None = None,
    learner: Learner | None = None,
    miss: str | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> Practice:
    """How a person might learn to win a level: by sampling, simulating and updating.

    Args:
        level: a Virtual Tools level, or any scene with tools, whose target says whether a run wins.
        runs: how many independent learners play it.
        attempts: the most real attempts that each makes.
        lesion: "no-prior" proposes placements anywhere, "no-simulation" acts on every proposal and learns only from
            that, and "no-updating" proposes from the prior alone.
        learner: the parameters.
        miss: an expression for how far a run is from winning. By default it is the closest approach to the goal.
    """
    runs, attempts = limits.whole_number("runs", runs, 1, MOST_RUNS), attempts_allowed(attempts)
    sampling, learner = Sampling.checked(runs, seed, workers), Learner() if learner is None else learner
    if lesion is not None and lesion not in LESIONS:
        raise unknown("lesion", lesion, LESIONS)
    if not isinstance(learner, Learner):
        raise SimmelError(f"learner: expected a simmel.tools.Learner, not {brief(learner)}")
    groups = max(math.ceil(runs / _MOST_TOGETHER), min(sampling.workers, runs // _FEWEST_TOGETHER))
    with located(getattr(level, "source", None)), progress("Learning", runs) as advance:
        mind, logs = _Mind(Puzzle(level, miss), learner, lesion), []
        jobs = (Dice(sampling.seed, numbers) for numbers in np.array_split(np.arange(runs), groups))
        for dice, log in in_order(lambda dice: _Runs(mind, dice).play(attempts), jobs, sampling.workers):
            logs.append(log[np.lexsort((log[:, 1], log[:, 0]))])
            advance(len(dice.numbers))
    return Practice(mind.puzzle, np.concatenate(logs), attempts, lesion, dataclasses.asdict(learner), sampling.seed)
