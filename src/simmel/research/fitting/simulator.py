"""What a model says of all the items, as one array."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.interventions import spell
from simmel.core.model import Sampling
from simmel.core.randomness import stream
from simmel.core.running import in_order
from simmel.research.experiment import Experiment
from simmel.research.readings import Readings
from simmel.research.spaces import Reals

YES_NO = ("true", "false")


class Cell(NamedTuple):
    """What one response is about: an item, and if that has several numbers, such as a score for each cause, which."""

    item: str
    about: str = ""

    def __str__(self) -> str:
        return f"{self.item}: {self.about}" if self.about else self.item


class Simulator:
    """Runs every item with the same random numbers under any values. A first run shows what the numbers are.

    Attributes:
        first: the readings of that run, by item.
        samples: how many lie behind them, or 0 if they are exact.
    """

    def __init__(
        self, experiment: Experiment, items: Sequence[str], values: Mapping[str, Any], sampling: Sampling
    ) -> None:
        self.experiment, self.items, self.sampling, self.samples = experiment, items, sampling, 0
        self._first_values, self.first = dict(values), self._run(values, sampling)
        self.labels = list(self.first[items[0]])
        for item in (item for item in items if list(self.first[item]) != self.labels):
            raise SimmelError(
                f"item {item} reads {', '.join(self.first[item])}, but item {items[0]} reads {', '.join(self.labels)}; "
                'give them one label, as in read = { number = "A.score" }'
            )

    def readings(self, values: Mapping[str, Any], stream_name: str = "") -> dict[str, Readings]:
        """A stream's name asks for other random numbers."""
        if stream_name:
            return self._run(values, self.sampling._replace(seed=stream(self.sampling.seed, stream_name)))
        return self.first if values == self._first_values else self._run(values, self.sampling)

    def _run(self, values: Mapping[str, Any], sampling: Sampling) -> dict[str, Readings]:
        across = sampling.workers if len(self.items) >= 2 * sampling.workers else 1
        each = sampling._replace(workers=1) if across > 1 else sampling
        results = in_order(lambda item: self._one(item, values, each), self.items, across)
        with located(f"with {spell(values)}" if values else None), closing(results):
            return dict(results)

    def _one(self, item: str, values: Mapping[str, Any], sampling: Sampling) -> Readings:
        answer = self.experiment.answer(item, values, sampling)
        facts = answer.to_dict() if hasattr(answer, "to_dict") else answer
        readings = self.experiment.read(item, facts)
        if facts.get("samples") if hasattr(answer, "to_dict") else self.experiment.takes_seed(item):
            self.samples = sampling.samples
        for label in (label for label, own in readings.items() if not np.isfinite(list(own.values())).all()):
            raise SimmelError(f"item {item}: {label} is not a finite number")
        return readings

    def options(self, item: str) -> list[str]:
        """What can be chosen. A lone number is about yes or no."""
        options = list(self.first[item][self.labels[0]])
        return list(YES_NO) if len(options) == 1 and options[0] in ("", "true") else options

    @property
    def gives_chances(self) -> bool:
        """Whether each item has one probability, or one distribution."""
        found = [list(own[self.labels[0]].values()) for own in self.first.values()]
        sums = all(len(own) == 1 or abs(sum(own) - 1) < 1e-6 for own in found)
        return len(self.labels) == 1 and sums and all(0 <= min(own) <= max(own) <= 1 + 1e-9 for own in found)

    def for_ratings(self, readings: Mapping[str, Readings], cells: Sequence[Cell]) -> Reals:
        """By cell and label."""
        return np.array([[_rated(readings[cell.item][label], label, cell) for label in self.labels] for cell in cells])

    def for_choices(self, readings: Mapping[str, Readings], cells: Sequence[Cell], options: Sequence[str]) -> Reals:
        """By cell and option."""
        found = [readings[cell.item][self.labels[0]] for cell in cells]
        found = [{"true": own[""], "false": 1 - own[""]} if "" in own else own for own in found]
        found = [{"false": 1 - own["true"], **own} if "true" in own else own for own in found]
        return np.array([[own.get(option, 0.0) for option in options] for own in found])


def _rated(options: Mapping[str, float], label: str, cell: Cell) -> float:
    if cell.about in options:
        return options[cell.about]
    if len(options) == 1 and ("" in options or not cell.about):
        return next(iter(options.values()))
    if not cell.about and options.keys() == set(YES_NO):
        return options["true"]
    if cell.about:
        raise SimmelError(f"item {cell.item}: {unknown('thing to rate:', cell.about, options)}")
    raise SimmelError(
        f"item {cell.item}: {label} has a number for each of {', '.join(options)}; say which one was rated, with "
        "read, or with a column `about` in the responses"
    )
