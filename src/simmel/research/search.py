"""The search for parameters. It never differentiates a model, and never repeats a simulation.

What is simulated is the model's numbers, and not a loss. They are kept and interpolated, and the next simulation is
made where the interpolated numbers fit best. So any other loss, such as a fold's or a person's, starts from them all.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize
from scipy.interpolate import RBFInterpolator

from simmel.core.running import checkpoint
from simmel.research.spaces import Reals, Space

Simulate = Callable[[dict[str, Any]], ArrayLike]
Loss = Callable[[Reals, dict[str, Any]], Reals]
"""From a batch of the model's numbers, and the cheap parameters' values for each, to a loss for each."""

_CONTENDERS = 3
"""How many combinations of listed values stay in the running."""
_STEP, _ROUNDS = 1e-6, 12
_NOTHING = Space()


class Point(NamedTuple):
    """Values with their loss. `place` has the model's ranges and then the cheap ones; the two indexes pick lists."""

    loss: float
    values: dict[str, Any]
    numbers: Reals
    place: Reals
    combination: int
    cheap_combination: int


class _Pool:
    """The simulations made for one combination of the listed values."""

    def __init__(self, simulate: Callable[[Reals], Reals], gap: float) -> None:
        self._simulate, self._gap = simulate, gap
        self.made: dict[bytes, Reals] = {}
        self.nodes: list[Reals] = []

    def simulated(self, place: Reals) -> Reals:
        if (key := place.tobytes()) not in self.made:
            self.made[key] = self._simulate(place)
        return self.made[key]

    def add(self, place: Reals) -> bool:
        """Simulate here, unless a node is so close that the interpolation would only magnify noise."""
        if self.nodes and np.linalg.norm(self.nodes - place, axis=1).min() < self._gap:
            return False
        self.simulated(place)
        self.nodes.append(place.copy())
        vars(self).pop("_curve", None)
        return True

    @functools.cached_property
    def _curve(self) -> Any:
        return RBFInterpolator(self.nodes, list(map(self.simulated, self.nodes)), kernel="cubic")

    def interpolated(self, places: Reals) -> Reals:
        if not places.shape[1]:
            return np.repeat(self.simulated(places[0])[None], len(places), axis=0)
        return np.asarray(self._curve(places))


class Search:
    """Fits one model to any number of losses.

    Args:
        simulate: from values by name to an array of numbers. It must use the same random numbers every time.
        free: each parameter's range or list.
        sampled: whether the numbers have sampling error, which sets how finely it is worth searching.
    """

    def __init__(self, simulate: Simulate, free: Mapping[str, Any] | Space, *, sampled: bool = False) -> None:
        self.space = free if isinstance(free, Space) else Space(free)
        self.size, self.radii = len(self.space.ranges), (0.05,) if sampled else (0.05, 0.005)
        self._simulate = simulate
        count = range(len(self.space.combinations))
        self.pools = [_Pool(functools.partial(self._run, index), 0.02 if sampled else 0.001) for index in count]

    @property
    def simulations(self) -> int:
        return sum(len(pool.made) for pool in self.pools)

    def best(self, loss: Loss, cheap: Space = _NOTHING, *, thorough: bool = True) -> Point:
        """The best values that were really simulated. Unless `thorough`, only a few more simulations are made."""
        for combination in range(len(self.pools)) if thorough and len(self.pools) > _CONTENDERS else ():
            self._settled(loss, cheap, combination, 2 + 2 * self.size)
        found = self.contenders(loss, cheap)
        combinations = dict.fromkeys(point.combination for point in found)
        return min((self._refined(loss, cheap, own, thorough) for own in combinations), key=_loss)

    def contenders(self, loss: Loss, cheap: Space = _NOTHING) -> list[Point]:
        """The optimum under each of the best few combinations, by interpolation."""
        found = (point for index in range(len(self.pools)) for point in self.optima(loss, cheap, index))
        return sorted(found, key=_loss)[:_CONTENDERS]

    def optima(self, loss: Loss, cheap: Space, combination: int) -> Iterator[Point]:
        """By interpolation, one for each combination of the cheap lists."""
        pool, others = self.pools[combination], cheap.spread()
        for place in () if pool.nodes else self.space.spread():
            pool.add(place)
        starts = np.hstack([np.repeat(pool.nodes, len(others), axis=0), np.tile(others, (len(pool.nodes), 1))])
        for index in range(len(cheap.combinations)):
            yield self.descended(loss, cheap, (combination, index), starts)

    def near(self, loss: Loss, cheap: Space, points: Sequence[Point]) -> Point:
        """The optimum of a loss that is like the one behind these points, by interpolation alone."""
        return min((self.descended(loss, cheap, point[-2:], self.starts_near(point)) for point in points), key=_loss)

    def starts_near(self, point: Point) -> Reals:
        """The point, and each node with the point's cheap values."""
        starts = np.tile(point.place, (len(nodes := self.pools[point.combination].nodes) + 1, 1))
        starts[1:, : self.size] = nodes
        return starts

    def descended(
        self,
        loss: Loss,
        cheap: Space,
        lists: tuple[int, int],
        starts: Reals,
        held: Sequence[int] = (),
        numbers: Callable[[Reals], Reals] | None = None,
    ) -> Point:
        """Go down the interpolated loss from the best of the starts, without moving along the `held` axes."""
        numbers, size = numbers or self.pools[lists[0]].interpolated, self.size

        def losses(places: Reals) -> Reals:
            return loss(numbers(places[:, :size]), cheap.at(places[:, size:]) | cheap.combinations[lists[1]])

        checkpoint()
        first = np.concatenate([losses(part) for part in np.array_split(starts, len(starts) // 256 + 1)])
        place = _downhill(losses, starts[first.argmin()], [axis for axis in range(starts.shape[1]) if axis not in held])
        values = self.space.values(place[:size], lists[0]) | cheap.values(place[size:], lists[1])
        return Point(float(losses(place[None])[0]), values, numbers(place[None, :size])[0], place, *lists)

    def _run(self, combination: int, place: Reals) -> Reals:
        return np.asarray(self._simulate(self.space.values(place, combination)), np.float64)

    def _refined(self, loss: Loss, cheap: Space, combination: int, thorough: bool) -> Point:
        """Simulate at the optimum until it stays put; then around it, ever closer, in case it stayed by mistake."""
        pool, point = self.pools[combination], self._settled(loss, cheap, combination, 3 + 9 * thorough)
        for radius in self.radii if thorough else ():
            point = self._surrounded(loss, cheap, point, radius)

        def simulated(places: Reals) -> Reals:
            return np.array(list(map(pool.simulated, places)))

        return self.descended(loss, cheap, point[-2:], self.starts_near(point), range(self.size), simulated)

    def _surrounded(self, loss: Loss, cheap: Space, point: Point, radius: float) -> Point:
        """An optimum can be trusted only if there are simulations on all sides of it."""
        for _ in range(_ROUNDS):
            centre = point.place[: self.size]
            for step in np.vstack([np.eye(self.size), -np.eye(self.size)]):
                self.pools[point.combination].add((centre + radius * step).clip(0, 1))
            point = self._settled(loss, cheap, point.combination, 4 + 2 * self.size)
            if np.linalg.norm(point.place[: self.size] - centre) < radius / 2:
                break
        return point

    def _settled(self, loss: Loss, cheap: Space, combination: int, most: int) -> Point:
        for _ in range(most):
            point = min(self.optima(loss, cheap, combination), key=_loss)
            if not self.pools[combination].add(point.place[: self.size]):
                break
        return point


def _loss(point: Point) -> float:
    return point.loss


def _downhill(losses: Callable[[Reals], Reals], start: Reals, axes: list[int]) -> Reals:
    """The losses are smooth and cheap in a batch, so one call gives a value and its slopes."""
    place, count = start.copy(), len(axes)
    steps = _STEP * np.vstack([np.zeros(len(start)), np.eye(len(start))[axes], -np.eye(len(start))[axes]])

    def sloped(moving: Reals) -> tuple[float, Reals]:
        place[axes] = moving
        found = losses(around := (place + steps).clip(0, 1))
        widths = (around[1 : count + 1] - around[count + 1 :]).sum(axis=1)
        return found[0], (found[1 : count + 1] - found[count + 1 :]) / widths

    if axes:  # the first step is one unit long, so the cube is stretched to keep that step inside it
        scaled = optimize.fmin_l_bfgs_b(
            lambda x: ((own := sloped(x / 20))[0], own[1] / 20), 20 * start[axes], bounds=[(0, 20)] * count, factr=1e5
        )
        place[axes] = scaled[0] / 20
    return place


def minimum(loss: Callable[..., float], free: Mapping[str, Any]) -> dict[str, Any]:
    """The values that minimise a cheap function of them, by Nelder and Mead's method from the best of a coarse grid."""
    space = Space(free)

    def solved(combination: int) -> tuple[float, dict[str, Any]]:
        def at(angles: Reals) -> float:  # a sine has no edge for the simplex to get stuck on
            return loss(**space.values(np.sin(angles) ** 2, combination))

        best = min(np.arcsin(np.sqrt(space.spread())), key=at)
        if space.ranges:
            options = {"initial_simplex": best + 0.1 * np.eye(len(best) + 1, len(best)), "xatol": 1e-6, "fatol": 1e-8}
            best = optimize.minimize(at, best, method="Nelder-Mead", options=options).x
        return at(best), space.values(np.sin(best) ** 2, combination)

    return min(map(solved, range(len(space.combinations))), key=lambda found: found[0])[1]


def least_squares(
    misses: Callable[[dict[str, Any]], ArrayLike], free: Mapping[str, Any], **options: Any
) -> dict[str, Any]:
    """A local fit by finite differences. For smooth misses it needs far fewer calls than `minimum`.

    Each value is given as (low, start, high), or as `{"values": [...]}` to try in turn. The options are SciPy's.
    """
    lists = Space({name: own for name, own in free.items() if isinstance(own, Mapping)})
    ranges = {name: own for name, own in free.items() if name not in lists.names}
    low, start, high = np.transpose(list(ranges.values()))

    def solved(listed: dict[str, Any]) -> tuple[float, dict[str, Any]]:
        def named(numbers: Reals) -> dict[str, Any]:
            return dict(zip(ranges, numbers.tolist(), strict=True)) | listed

        found = optimize.least_squares(lambda x: np.ravel(misses(named(x))), start, bounds=(low, high), **options)
        return found.cost, named(found.x)

    return min(map(solved, lists.combinations), key=lambda found: found[0])[1]
