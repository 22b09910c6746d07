"""A scene with tools, as a player meets it: real attempts, imagined ones, and first guesses."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmel.core import limits, randomness
from simmel.core.errors import NoPlanError, SimmelError, brief, located
from simmel.core.kinds import wrong_model
from simmel.core.model import Model, Sampling
from simmel.core.running import in_order, progress
from simmel.physics.engine.machine import Array
from simmel.physics.format.description import EITHER, thing_of
from simmel.physics.format.shapes import bounds
from simmel.physics.interventions.many_placements import BATCH, Placements
from simmel.physics.interventions.placing import Placement
from simmel.physics.scene import Scene

if TYPE_CHECKING:
    import pandas as pd

MOST_ATTEMPTS = 1000
_DRAWS, _ROUNDS = 16, 125
"""A legal placement is looked for among so many draws at a time, so many times."""


@dataclass(frozen=True)
class Moves:
    """Placements side by side: each tool's number, and a row of x and y."""

    tools: Array
    points: Array

    def __getitem__(self, which: Any) -> "Moves":
        return Moves(self.tools[which], self.points[which])

    def __iter__(self) -> Iterator[Array]:
        return iter((self.tools, self.points))

    def where(self, chosen: Array, others: "Moves") -> "Moves":
        return Moves(np.where(chosen, self.tools, others.tools), np.where(chosen[:, None], self.points, others.points))


class Dice(NamedTuple):
    """Named draws for some numbered players, so that what one does never depends on who else is playing."""

    seed: int
    numbers: Array

    def within(self, name: object) -> "Dice":
        return self._replace(seed=randomness.stream(self.seed, str(name)))

    def only(self, which: Array) -> "Dice":
        return self._replace(numbers=self.numbers[which])

    def times(self, count: int) -> "Dice":
        """With so many in place of each player."""
        return self._replace(numbers=(count * self.numbers[:, None] + np.arange(count)).ravel())

    def by_round(self) -> "Dice":
        """The same for all of one player's draws in a round of `Puzzle.draw`."""
        return self._replace(numbers=self.numbers // _DRAWS)

    def _draw(self, kind: Callable[[int, str, range], Array], name: str) -> Array:
        first = int(self.numbers.min())
        return np.asarray(kind(self.seed, name, range(first, int(self.numbers.max()) + 1))[self.numbers - first])

    def uniform(self, name: str) -> Array:
        return self._draw(randomness.uniform, name)

    def among(self, count: int, name: str) -> Array:
        return (self.uniform(name) * count).astype(np.intp)

    def normals(self) -> Array:
        """A row of two for each player."""
        return np.column_stack([self._draw(randomness.normal, axis) for axis in "xy"])


Proposal = Callable[[Dice, Array], Moves]
"""Draws a move for each of the dice, given whose they are."""


class Puzzle:
    """A level's target says whether a run wins, and `miss` how far it is from that."""

    def __init__(self, level: Model, miss: str | None = None) -> None:
        if not isinstance(level, Scene) or not level.description.tools:
            raise SimmelError(
                f"needs a scene with [tools] or a Virtual Tools level, from simmel.load, not {brief(level)}"
            )
        if level.target is None:
            raise SimmelError("target: is required, and says whether a run wins")
        self.level, self.win, self.tools = level, level.target, list(level.description.tools)
        self.area, self.miss = np.array(level.description.area), miss or _usual_miss(level, level.target)
        with located("miss"):
            self._real = Placements(level.stage, [self.win, self.miss], noise=False)
        reader = self._real.reader(0)
        if reader.readings(reader.world.template[reader.rows, None])[0].dtype != bool:
            raise SimmelError(f"target: {brief(self.win)} must be true or false, since it says whether a run wins")

    @property
    def size(self) -> float:
        return float(np.ptp(self.area, axis=0).max())

    def moves(self, given: Iterable[Any]) -> Moves:
        scene = self.level.description
        read = [
            Placement.read(own.tolist() if hasattr(own, "tolist") else own, scene.tools, scene.parameters)
            for own in given
        ]
        return Moves(
            np.array([self.tools.index(own.tool) for own in read], np.intp),
            np.array([own[1:] for own in read]).reshape(-1, 2),
        )

    def placements(self, moves: Moves) -> list[Placement]:
        return [Placement(self.tools[tool], *at) for tool, at in zip(moves.tools, moves.points.tolist(), strict=True)]

    def legal(self, moves: Moves) -> Array:
        return self._real.legal(*moves)

    def objections(self, moves: Moves) -> dict[int, str]:
        return self._real.objections(*moves)

    def attempt(self, moves: Moves) -> tuple[Array, Array]:
        """Whether each legal move wins the level itself, which has no noise, and its miss."""
        won, miss = self._real.run(*moves)
        return won, miss.astype(float)

    def noisy(self, noise: Mapping[str, float], duration: float | None = None) -> Scene:
        """The level as it is imagined. Noise that it states itself is kept."""
        content = self.level.stage.content
        length = {"duration": min(duration, self.level.description.duration)} if duration else {}
        return _like(self.level, {**content, "noise": {**noise, **content.get("noise", {})}, **length})

    def draw(self, propose: Proposal, dice: Dice, fallback: Proposal | None = None) -> Moves:
        """A legal move for each player. If proposals keep being illegal, it tries the fallback, then anywhere."""
        count = len(dice.numbers)
        found, waiting = Moves(np.zeros(count, np.intp), np.zeros((count, 2))), np.arange(count)
        for attempt in range(_ROUNDS):
            source = propose if attempt < 2 else fallback or propose if attempt < 20 else self.anywhere
            moves = source(dice.within(attempt).only(waiting).times(_DRAWS), waiting.repeat(_DRAWS))
            legal = self.legal(moves).reshape(-1, _DRAWS)
            found.tools[waiting], found.points[waiting] = moves[_DRAWS * np.arange(len(waiting)) + legal.argmax(axis=1)]
            if not len(waiting := waiting[~legal.any(axis=1)]):
                return found
        raise NoPlanError(f"no plan: none of {_ROUNDS * _DRAWS:,} random placements is legal")

    def anywhere(self, dice: Dice, _: Array) -> Moves:
        shares = np.column_stack([dice.uniform(axis) for axis in "xy"])
        return Moves(dice.among(len(self.tools), "tool"), self.area[0] + shares * np.ptp(self.area, axis=0))

    def guess(self, dice: Dice, owners: Array, margin: float, wander: float) -> Moves:
        """Anywhere with the chance `wander`, and otherwise near a body. `margin` is a share of the area's size."""
        if not len(self._objects):
            return self.anywhere(dice, owners)
        roaming = dice.by_round().uniform("wander") < wander
        return self.anywhere(dice, owners).where(roaming, self._near_objects(dice, margin * self.size))

    def _near_objects(self, dice: Dice, margin: float) -> Moves:
        """Anywhere above or below a movable body, within `margin` of its width.

        The draws of one round share their tool, body and side, so a side is not passed over for having little room.
        """
        shared = dice.by_round()
        low, high = self._objects[shared.among(len(self._objects), "object")].transpose(1, 0, 2)
        x = low[:, 0] - margin + dice.uniform("x") * (high[:, 0] - low[:, 0] + 2 * margin)
        middle, edge = (low[:, 1] + high[:, 1]) / 2, self.area[shared.among(2, "side"), 1]
        y = middle + dice.uniform("y") * (edge - middle)
        return Moves(shared.among(len(self.tools), "tool"), np.column_stack([x, y]))

    @functools.cached_property
    def _objects(self) -> Array:
        layout = self.level.stage.layout
        return np.array([bounds(layout.placed(name)) for name in layout.movers])


def _usual_miss(level: Scene, target: str) -> str:
    """The closest approach of any pair whose meeting the target asks about, or else 1 for a loss."""
    stage = level.stage.outcomes
    pairs = stage.pairs_in([stage.read(target)], unplaced=True)
    gaps = dict.fromkeys(
        f"closest({body}, {thing_of(goal)})" for bodies, goal in pairs for body in bodies.split(EITHER)
    )
    return f"not ({target})" if not gaps else next(iter(gaps)) if len(gaps) == 1 else f"min({', '.join(gaps)})"


def _like(level: Scene, content: Mapping[str, Any]) -> Scene:
    return Scene(content, Path(level.source) if level.source else None)


def placed(level: Model, tool: str, x: float, y: float) -> Scene:
    """The scene with a tool in place, as the body `PLACED`. It can be explained, saved or changed like any other."""
    if not isinstance(level, Scene):
        raise wrong_model("placing a tool", "a scene", level)
    with located(level.source):
        return _like(level, {**level.stage.content, "place": [tool, x, y]})


def try_placements(
    level: Model, placements: Any, *, miss: str | None = None, workers: int | None = None
) -> "pd.DataFrame":
    """Run many placements on the level without noise.

    Args:
        placements: rows of a tool's name, x and y, as a list or a data frame.
        miss: an expression for how far a run is from winning. By default it is the closest approach to the goal.

    Gives a row for each: `tool`, `x`, `y`, `legal`, `win`, and `miss`, which is NaN for an illegal one.
    """
    import pandas as pd

    if isinstance(placements, str) or not isinstance(placements, Iterable):
        raise SimmelError(f"placements: expected rows of a tool, x and y, not {brief(placements)}")
    with located(getattr(level, "source", None)):
        puzzle, workers = Puzzle(level, miss), Sampling.checked(1, 0, workers).workers
        with located("placements"):
            moves = puzzle.moves(placements.to_numpy() if isinstance(placements, pd.DataFrame) else placements)
        legal, won, misses = puzzle.legal(moves), np.zeros(len(moves.tools), bool), np.full(len(moves.tools), np.nan)
        order = np.flatnonzero(legal)[np.argsort(moves.tools[legal], kind="stable")]
        size = min(3 * BATCH, max(BATCH // 4, -(-len(order) // workers)))
        jobs = (order[start : start + size] for start in range(0, len(order), size))
        with progress("Trying placements", len(order)) as advance:
            for job, found in in_order(lambda job: puzzle.attempt(moves[job]), jobs, workers):
                won[job], misses[job] = found
                advance(len(job))
    names, (x, y) = np.array(puzzle.tools, object)[moves.tools], moves.points.T
    return pd.DataFrame({"tool": names, "x": x, "y": y, "legal": legal, "win": won, "miss": misses})


def attempts_allowed(attempts: object) -> int:
    return limits.whole_number("attempts", attempts, 1, MOST_ATTEMPTS)
