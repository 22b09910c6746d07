"""Links from a model's numbers to responses. Their parameters are cheap: fitting them needs no simulation.

Numbers come by cell and by label or option, after any axes of a batch. A parameter has only the batch's axes.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special
from scipy.interpolate import CubicSpline

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.schema import number
from simmel.process.stopping import Rule, random_walk
from simmel.research.fitting.settings import LINK, LinkName
from simmel.research.fitting.tallies import Codes, Tally, Task
from simmel.research.spaces import Range, Reals, Space

Values = dict[str, Any]

LAPSE, SHARPNESS, MIDPOINT = "link.lapse", "link.sharpness", "link.midpoint"
K, THRESHOLD, RATING_SD, TIME_SD = "link.k", "link.threshold", "link.rating_sd", "link.time_sd"
_FLOOR = 1e-9
"""No choice is given a smaller probability, even by an exact model that has no lapses."""
_MOST_VOTES = 1000
_LIMITS = {LAPSE: (0, 1), SHARPNESS: (0, math.inf), K: (1, 101), THRESHOLD: (1, 15)}
_LIMITS |= dict.fromkeys((RATING_SD, TIME_SD), (0, math.inf))


def task_of(link: LinkName) -> Task:
    return "ratings" if link == "linear" else "choices and times" if link == "sequential" else "choices"


class Link:
    """Choices follow a rule, with lapses. Ratings and times are normal around a line, which is solved at once.

    Args:
        name: of the link.
        labels: what was read from the model.
        first: the numbers of one run, which set the ranges.
        offered: which options each cell has.
        samples: behind each probability, or 0 if they are exact.
        lone: whether the model gives one number for yes or no, and not one for each option.
    """

    def __init__(
        self, name: LinkName, labels: Sequence[str], first: Reals, offered: NDArray[np.bool_], samples: int, lone: bool
    ) -> None:
        self.name, self.task, self.offered, self.samples, self.lone = name, task_of(name), offered, samples, lone
        self.usual = _usual_ranges(name, first, lone)
        self.line: list[str] = []
        """The intercept's name, and each weight's."""
        self.sd = {"linear": RATING_SD, "sequential": TIME_SD}.get(name)
        if name == "sequential":
            self.line = ["link.base_time", "link.sample_time"]
        elif name == "linear":
            self.line = ["link.intercept", *(["link.slope"] if len(labels) == 1 else (LINK + own for own in labels))]
        if name in ("majority", "sequential") and offered.shape[1] != 2:
            raise SimmelError(f"link: {name} is for two options, and there are {offered.shape[1]}")
        self.space, self.fixed = Space(self.usual), dict[str, float]()

    @property
    def names(self) -> list[str]:
        return [*self.usual, *self.line, *filter(None, [self.sd])]

    def set(self, free: Mapping[str, Any], fixed: Mapping[str, Any]) -> "Link":
        """Take a user's own ranges, and the values that are not to be fitted."""
        for name in {*free, *fixed} - set(self.names):
            raise unknown(f"parameter of the {self.name} link:", name, self.names)
        for name in free.keys() - self.usual.keys():
            raise SimmelError(f"free: {name} is solved exactly, and takes no range; leave it out, or fix it")
        self.fixed = {name: _checked(name, value) for name, value in fixed.items()}
        with located("free"):
            self.space = Space({name: own for name, own in {**self.usual, **free}.items() if name not in fixed})
            for name in {K, THRESHOLD} & self.space.ranges.keys():
                raise SimmelError(f"{name}: is a whole number, so it takes a list, as in {{values = [1, 2, 3]}}")
            for name, values in (self.space.lists | {key: own[:2] for key, own in self.space.ranges.items()}).items():
                for value in values:
                    _checked(name, value)
        return self

    def completed(self, numbers: Reals, cheap: Mapping[str, Any], tally: Tally) -> Values:
        """The searched and the fixed values, with the line and the SD that fit best."""
        values = {**self.fixed, **cheap}
        if self.sd is None:
            return values
        values |= _least_squares(features := self._features(numbers, values), self.line, values, tally)
        return {self.sd: _sd(self._on_line(features, values), tally), **values}

    def expected(self, numbers: Reals, values: Mapping[str, Any]) -> dict[str, Reals]:
        """By measure: the share of each choice, and the mean rating or time."""
        found = {} if self.task == "ratings" else {"choice": self._chances(numbers, values)}
        if self.line:
            found["rating" if self.task == "ratings" else "time"] = self._on_line(
                self._features(numbers, values), values
            )
        return found

    def log_likelihoods(self, numbers: Reals, values: Mapping[str, Any], tally: Tally) -> Reals:
        """For each cell."""
        return self._scored(self.expected(numbers, values), values, tally)

    def rescored(self, columns: Reals, tally: Tally) -> Reals:
        """The log likelihoods of predictions from several fits, side by side, with the SD of their own errors.

        A fit to few responses has too small an SD, which would count against it more than its errors do.
        """
        expected = {} if self.task == "ratings" else {"choice": columns[:, : self.offered.shape[1]]}
        if self.sd is None:
            return self._scored(expected, {}, tally)
        values = {self.sd: _sd(columns[:, -1], tally), **self.fixed}
        return self._scored(expected | {"mean": columns[:, -1]}, values, tally)

    def _scored(self, predictions: Mapping[str, Reals], values: Mapping[str, Any], tally: Tally) -> Reals:
        total: Any = 0.0
        for measure, expected in predictions.items():
            if measure == "choice":
                total = total + (tally.choices * np.log(expected + _FLOOR)).sum(axis=-1)
            else:
                variance = _by_cell(values[self.sd or ""]) ** 2 + 1e-200
                total = total - (tally.squares(expected) / variance + tally.count * np.log(2 * np.pi * variance)) / 2
        return np.asarray(total)

    def draw(
        self, numbers: Reals, values: Mapping[str, Any], cells: Codes, generator: np.random.Generator
    ) -> tuple[Codes | None, Reals | None]:
        """A choice, and a rating or a time, for each of the cells. The numbers are taken as exact."""
        expected, choices = self.expected(numbers, values), None
        if "choice" in expected:
            totals = expected["choice"].cumsum(axis=1)[cells]
            choices = (totals < totals[:, -1:] * generator.random((len(cells), 1))).sum(axis=1)
        if "rating" in expected:
            return None, expected["rating"][cells] + values[RATING_SD] * generator.standard_normal(len(cells))
        return choices, self._times(numbers, values, cells, generator) if "time" in expected else None

    def _times(self, numbers: Reals, values: Mapping[str, Any], cells: Codes, generator: np.random.Generator) -> Reals:
        """The number of votes varies by itself. Normal noise makes up whatever that leaves of the SD."""
        rule, votes = _rule(values), np.zeros(len(cells))
        for cell, p in enumerate(self._shares(numbers)[:, 0]):
            chances = random_walk(float(p), rule)[0].sum(axis=0)
            votes[cells == cell] = generator.choice(len(chances), (cells == cell).sum(), p=chances / chances.sum())
        times = self._on_line(votes[:, None], values)
        rest = values[TIME_SD] ** 2 - np.var(times - self.expected(numbers, values)["time"][cells])
        return np.asarray((times + math.sqrt(max(rest, 0)) * generator.standard_normal(len(cells))).clip(0))

    def _shares(self, numbers: Reals) -> Reals:
        """Half a sample is added to each option, so that none that was never sampled has probability zero."""
        shares = (numbers.clip(0) + (0.5 / self.samples if self.samples else 1e-300)) * self.offered
        return np.asarray(shares / shares.sum(axis=-1, keepdims=True))

    def _chances(self, numbers: Reals, values: Mapping[str, Any]) -> Reals:
        if self.name in ("softmax", "power"):
            scores = np.log(self._shares(numbers) + 1e-300) if self.name == "power" else numbers
            if MIDPOINT in values:
                scores = (scores[..., :1] - _by_option(values[MIDPOINT])) * np.array([1, 0])
            chances = special.softmax(np.where(self.offered, _by_option(values[SHARPNESS]) * scores, -np.inf), axis=-1)
        elif self.name == "matching":
            chances = self._shares(numbers)
        else:
            first = _walks(_rule(values))(self._shares(numbers)[..., 0])[..., 0].clip(0, 1)
            chances = np.stack([first, 1 - first], axis=-1)
        guesses = self.offered / self.offered.sum(axis=-1, keepdims=True)
        return np.asarray(chances + _by_option(values[LAPSE]) * (guesses - chances))

    def _features(self, numbers: Reals, values: Mapping[str, Any]) -> Reals:
        if self.task == "ratings":
            return numbers
        return np.asarray(_walks(_rule(values))(self._shares(numbers)[..., 0])[..., 1:])

    def _on_line(self, features: Reals, values: Mapping[str, Any]) -> Reals:
        intercept, *weights = (_by_cell(values[name]) for name in self.line)
        return np.asarray(intercept + sum(weight * features[..., at] for at, weight in enumerate(weights)))


def _sd(expected: Reals, tally: Tally) -> Reals:
    """It stays above zero even if the fit is perfect."""
    least = 1e-10 * tally.array[:, 2].sum() + 1e-100
    return np.asarray(np.sqrt((tally.squares(expected).sum(axis=-1) + least) / tally.count.sum()))


def _by_cell(value: Any) -> Reals:
    return np.asarray(value, np.float64)[..., None]


def _by_option(value: Any) -> Reals:
    return _by_cell(value)[..., None]


def _checked(name: str, value: Any) -> float:
    with located(name):
        found, (low, high), whole = number(value, {}), _LIMITS.get(name, (-math.inf, math.inf)), name in (K, THRESHOLD)
        if not low <= found <= high or (whole and found % 1):
            raise SimmelError(f"must be a {'whole ' * whole}number from {low:g} to {high:g}, not {found:g}")
    return found


def _usual_ranges(name: LinkName, first: Reals, lone: bool) -> dict[str, Any]:
    """A softmax's ranges follow the size of the model's numbers."""
    numbers = first[:, 0] if lone else first - first.mean(axis=1, keepdims=True)
    spread = max(float(np.ptp(numbers)), float(0 <= first.min() <= first.max() <= 1)) or 1.0
    softmax = {SHARPNESS: Range(0, 100 / spread, "square")}
    own: dict[str, dict[str, Any]] = {
        "power": {SHARPNESS: Range(0, 25, "square")},
        "softmax": softmax | ({MIDPOINT: Range(numbers.min() - spread, numbers.max() + spread)} if lone else {}),
        "majority": {K: {"values": [1, 3, 5, 7, 9, 13, 19, 29, 49]}},
        "sequential": {THRESHOLD: {"values": list(range(1, 9))}},
    }
    return {} if name == "linear" else own.get(name, {}) | {LAPSE: Range(0, 1, "square")}


def _least_squares(features: Reals, names: Sequence[str], fixed: Mapping[str, Any], tally: Tally) -> Values:
    """The intercept and the weights that are not fixed. Centring, and a trace of ridge, keep a flat column harmless."""
    design = np.concatenate([np.ones((*features.shape[:-1], 1)), features], axis=-1)
    wanted = tally.means - design @ np.array([fixed.get(name, 0.0) for name in names])
    weights, free = tally.count / tally.count.sum(), [at for at, name in enumerate(names) if at and name not in fixed]
    columns, centred = design[..., free], names[0] not in fixed
    middle, level = centred * (weights @ columns), centred * (wanted @ weights)
    ridge = (1e-14 * (weights @ columns**2) + 1e-200)[..., None] * np.eye(len(free))
    weighted = np.swapaxes((columns := columns - middle[..., None, :]) * weights[:, None], -1, -2)
    slopes = np.linalg.solve(weighted @ columns + ridge, weighted @ (wanted - _by_cell(level))[..., None])[..., 0]
    found = {names[at]: slopes[..., place] for place, at in enumerate(free)}
    return found | ({names[0]: level - (middle * slopes).sum(axis=-1)} if centred else {})


def _rule(values: Mapping[str, Any]) -> Rule:
    return Rule(int(values[K])) if K in values else Rule(_MOST_VOTES, values[THRESHOLD])


@functools.cache
def _walks(rule: Rule) -> Any:
    """From the chance that a vote is for the first option, to that of choosing it and the mean number of votes."""
    half = 0.5 - 0.5 * np.linspace(1, 0, 41) ** 1.5
    joints = np.array([random_walk(float(p), rule)[0] for p in half])
    chosen, votes = joints[:, 0].sum(axis=1), joints.sum(axis=1) @ np.arange(rule.k + 1)
    mirrored = np.column_stack([[*chosen, *(1 - chosen[-2::-1])], [*votes, *votes[-2::-1]]])
    return CubicSpline([*half, *(1 - half[-2::-1])], mirrored)
