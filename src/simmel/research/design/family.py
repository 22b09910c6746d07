"""A family of stimuli: each point of a unit cube stands for one of them."""

import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from simmel.core import randomness
from simmel.core.errors import SimmelError, located
from simmel.core.kinds import noun
from simmel.core.model import Model
from simmel.core.priors import read_prior
from simmel.loading import build
from simmel.research.design.description import Description
from simmel.research.editing import content_of, edited
from simmel.research.stimuli import model_from

if TYPE_CHECKING:
    from simmel.minds.agent import Agent

Point = NDArray[np.float64]

_DIGITS = 5
"""Values are rounded to so many significant digits before they are tried, so that the files are easy to read."""


class Family:
    """A point has a coordinate for each varied name, then for each scattered cell, then one for the walk."""

    def __init__(self, design: Description, folder: Path) -> None:
        with located("model"):
            self.base = model_from(design.model, folder)
        if "description" in (content := content_of(self.base) or {}):  # it need not be true of the others
            kept = {key: value for key, value in content.items() if key != "description"}
            self.base = build(kept, None if self.base.source is None else Path(self.base.source))
        self._design, self._draws = design, {name: _drawing(name, given) for name, given in design.vary.items()}
        if (design.scatter or design.walk) and "map" not in (content_of(self.base) or {}):
            raise SimmelError(f"scatter and walk: need an agent with a map, and this is {noun(self.base.kind)}")
        self.dimension = len(self._draws) + sum(design.scatter.values()) + bool(design.walk)
        if self.dimension > 100_000:
            raise SimmelError("scatter: at most 100,000 cells can be scattered")

    def point(self, seed: int, name: str) -> Point:
        return randomness.uniform(seed, name, range(self.dimension))

    def values(self, point: Point) -> dict[str, Any]:
        return {name: draw(share) for (name, draw), share in zip(self._draws.items(), point, strict=False)}

    def model(self, point: Point) -> Model:
        edits = self.values(point)
        if self._design.scatter:
            edits["map"] = self._scattered(edits.get("map") or (content_of(self.base) or {})["map"], point)
        if not self._design.walk:
            return edited(self.base, edits)
        model = edited(self.base, edits | {"path": []})
        return edited(model, {"path": _walk(model, self._design.walk, int(point[-1] * 2**53))})

    def _scattered(self, text: str, point: Point) -> str:
        """A character that is on the map just once is moved. Otherwise the new ones are added."""
        text = textwrap.dedent(text).strip("\n")
        for character in self._design.scatter:
            text = text.replace(character, ".") if text.count(character) == 1 and character != "#" else text
        cells, shares = list(text), iter(point[len(self._draws) :])
        free = [place for place, cell in enumerate(cells) if cell == "."]
        if sum(self._design.scatter.values()) > len(free):
            raise SimmelError(f"scatter: the map has only {len(free)} free cells")
        for character, count in self._design.scatter.items():
            for _ in range(count):
                cells[free.pop(int(next(shares) * len(free)))] = character
        return "".join(cells) + "\n"


def _drawing(name: str, given: Any) -> Callable[[float], Any]:
    """A list holds equally likely values of any kind, and a table names a distribution."""
    with located(f"vary.{name}"):
        if isinstance(given, list | tuple) and given:
            return lambda share: given[int(share * len(given))]
        if not isinstance(given, Mapping):
            raise SimmelError("must be a list of values, or a distribution such as { uniform = [0, 1] }")
        prior = read_prior(given, {})
    spread = float(np.ptp(prior.quantile(np.array([0.1, 0.9])))) or 1.0
    decimals = 15 if prior.values else _DIGITS - int(np.floor(np.log10(spread))) - 1
    return lambda share: round(float(prior.quantile(np.array([share]))[0]), decimals)


def _walk(agent: Model, steps: int, seed: int) -> list[list[int]]:
    """The cells of the first steps of one episode."""
    cells = cast("Agent", agent).replay(seed).cells
    if len(cells) <= steps:
        raise SimmelError(f"walk: the agent stops before it has taken {steps} steps")
    return cast(list[list[int]], cells[1 : steps + 1].tolist())
