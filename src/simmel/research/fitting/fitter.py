"""One account of the responses, fitted to any weighting of the people and the items."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.model import Sampling
from simmel.research.experiment import Experiment
from simmel.research.fitting.links import Link
from simmel.research.fitting.settings import Account, LinkName
from simmel.research.fitting.simulator import Cell, Simulator
from simmel.research.fitting.tallies import Design, Tally, offered
from simmel.research.search import Loss, Point, Search
from simmel.research.spaces import Reals, Space

_OTHER_SEEDS = 4


class Solution(NamedTuple):
    """The best values of the model's and the link's parameters, for one tally."""

    point: Point
    values: dict[str, Any]
    tally: Tally


def simulator_of(
    experiment: Experiment, account: Account, items: Sequence[str], sampling: Sampling
) -> tuple[Simulator, Space]:
    """A range that the model cannot take is refused before any search."""
    experiment = account.of(experiment)
    for item in (item for item in items if item not in experiment.items):
        raise unknown("item", item, experiment.items)
    with located("free"):
        space = Space(account.parts(of_link=False)[0])
        middle = space.values(np.full(len(space.ranges), 0.5), 0)
        for name, tried in (space.lists | {name: own[:2] for name, own in space.ranges.items()}).items():
            for value in tried:
                experiment.model(items[0], middle | {name: value})
    return Simulator(experiment, items, middle, sampling), space


def link_of(name: LinkName, simulator: Simulator, first: Reals, options: Any) -> Link:
    if name != "linear" and len(simulator.labels) > 1:
        raise SimmelError(f"link: {name} takes one thing to read, not {', '.join(simulator.labels)}")
    if name not in ("linear", "softmax") and not simulator.gives_chances:
        raise SimmelError(f"link: {name} needs probabilities, which {simulator.labels[0]} does not give; try softmax")
    lone = "" in simulator.first[simulator.items[0]][simulator.labels[0]]
    return Link(name, simulator.labels, first, options, simulator.samples, lone)


def numbers_of(simulator: Simulator, readings: Any, cells: Sequence[Cell], options: Sequence[str]) -> Reals:
    return simulator.for_choices(readings, cells, options) if options else simulator.for_ratings(readings, cells)


class Fitter:
    """Everything that it fits shares its simulations. `tick` is called after each of those."""

    def __init__(
        self, simulator: Simulator, space: Space, account: Account, design: Design, tick: Callable[[], None]
    ) -> None:
        self.simulator, self.space, self.design, self._tick = simulator, space, design, tick
        first = numbers_of(simulator, simulator.first, design.cells, design.options)
        self.link = link_of(account.link or "linear", simulator, first, offered(simulator, design))
        self.link.set(*account.parts(of_link=True))
        self.search = Search(self.numbers, space, sampled=bool(simulator.samples))
        self.names = [*space.names, *(name for name in self.link.names if name not in self.link.fixed)]
        """Of all that is fitted."""

    def numbers(self, values: Mapping[str, Any], stream: str = "") -> Reals:
        readings = self.simulator.readings({name: values[name] for name in self.space.names}, stream)
        self._tick()
        return numbers_of(self.simulator, readings, self.design.cells, self.design.options)

    def loss(self, tally: Tally, offset: Reals | float = 0.0) -> Loss:
        """Minus the log likelihood. `offset` is added to the model's numbers."""

        def loss(numbers: Reals, cheap: dict[str, Any]) -> Reals:
            values = self.link.completed(numbers := numbers + offset, cheap, tally)
            return np.asarray(-self.link.log_likelihoods(numbers, values, tally).sum(axis=-1))

        return loss

    def best(self, tally: Tally, *, thorough: bool = False) -> Solution:
        return self._solution(self.search.best(self.loss(tally), self.link.space, thorough=thorough), tally)

    def contenders(self, tally: Tally) -> list[Point]:
        return self.search.contenders(self.loss(tally), self.link.space)

    def near(self, tally: Tally, points: Sequence[Point], offset: Reals | float = 0.0) -> Solution:
        """By interpolation, with no further simulation."""
        point = self.search.near(self.loss(tally, offset), self.link.space, points)
        return self._solution(point._replace(numbers=point.numbers + offset), tally)

    def _solution(self, point: Point, tally: Tally) -> Solution:
        cheap = {name: point.values[name] for name in self.link.space.names}
        solved = {name: float(value) for name, value in self.link.completed(point.numbers, cheap, tally).items()}
        return Solution(point, solved | point.values, tally)

    def sampling_errors(self, solution: Solution) -> Reals:
        """Arrays that, times independent standard normals and summed, are like the numbers' own sampling error."""
        if not self.simulator.samples:
            return np.zeros((1, *solution.point.numbers.shape))
        others = [self.numbers(solution.values, f"fit/other {index}") for index in range(_OTHER_SEEDS)]
        runs = np.array([solution.point.numbers, *others])
        return np.asarray((runs - runs.mean(axis=0)) / np.sqrt(_OTHER_SEEDS))
