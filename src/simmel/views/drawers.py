"""How a model kind adds its own picture of the world to an answer's bars."""

import importlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from simmel.core.errors import SimmelError, brief
from simmel.core.estimates import Estimate
from simmel.core.model import Model, Quantity, Sampling

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


class Subject(NamedTuple):
    """What a picture is about. `source` is the model's file, for error messages. Some models have no world to draw."""

    title: str
    kind: str
    target: str
    sampling: Sampling
    source: str | None = None
    drawable: bool = True

    @classmethod
    def of(cls, title: str, model: Model, target: str, sampling: Sampling) -> "Subject":
        return cls(title, model.kind, target, sampling, model.source, getattr(model, "drawable", True))

    @property
    def drawer(self) -> "Drawer | None":
        return drawer_for(self.kind) if self.drawable or self.kind in _registered else None


class Key(NamedTuple):
    """An entry in the legend."""

    label: str
    color: str


class Panel(NamedTuple):
    """One world to draw.

    Attributes:
        axes: where to draw it. It has its heading already.
        quantity: the target in that world, as the model made it.
        key: how to show a sample, given its value as a key of the distribution. None if this is the actual world.
        actual: the target in the actual world, if this one is imagined.
        parts: for `infer`, everything that was asked about in this world, with its answer.
    """

    axes: "Axes"
    quantity: Quantity
    key: Callable[[str], Key] | None = None
    actual: Quantity | None = None
    parts: Sequence[tuple[Estimate, Quantity]] = ()


Drawer = Callable[[Subject, Sequence[Panel]], Sequence["Artist"]]
"""Draws all of a picture's panels, and returns labelled artists for the legend."""

Size = Callable[[Sequence[Quantity]], tuple[float, float]]
"""The width and height, in inches, of each panel of a picture about these quantities."""

MOST_IN_DIAGRAM = 5
"""A diagram shows this many of a variable's values. A target with more gets a chart as well."""

_MODULES = {
    "agent": "simmel.views.maps.drawer",
    "net": "simmel.views.nets.drawer",
    "scene": "simmel.views.scenes.drawer",
}
_MODULES["embodied"] = _MODULES["scene"]
"""For each kind that ships with a drawer, the module whose `draw` it is. It is imported on first use."""
_registered: dict[str, Drawer] = {}


def register_drawer(kind: str, drawer: Drawer) -> None:
    """Have `drawer` draw the worlds of this model kind, in place of any other."""
    if not isinstance(kind, str) or not callable(drawer):
        raise SimmelError(f"register_drawer: expected a kind's name and a function, not {brief((kind, drawer))}")
    _registered[kind] = drawer


def drawer_for(kind: str) -> Drawer | None:
    if kind in _registered:
        return _registered[kind]
    return importlib.import_module(_MODULES[kind]).draw if kind in _MODULES else None


def diagram_size(kind: str, quantities: Sequence[Quantity]) -> tuple[float, float] | None:
    """The inches that each world needs, if the kind's drawer draws diagrams, and otherwise None.

    A diagram shows its own probabilities and holds just one world, so an imagined world gets a panel beside the actual
    one. A shipped drawer asks for that by having a function `size` in its module.
    """
    size: Size | None = getattr(_shipped(kind), "size", None)
    return size(quantities) if size else None


def world_height(subject: Subject, quantity: Quantity, width: float, most: float) -> float:
    """The inches that a world of that width needs. A shipped drawer may have a function `shape`, height over width."""
    shape = getattr(_shipped(subject.kind), "shape", None)
    return min(most, 0.4 + width * shape(quantity)) if shape else most


def is_direction(subject: Subject, quantity: Quantity) -> bool:
    """Whether the target is in degrees around a compass. A shipped drawer says so by a function of this name."""
    own = getattr(_shipped(subject.kind), "is_direction", None)
    return bool(own and own(subject, quantity))


def _shipped(kind: str) -> object:
    return importlib.import_module(_MODULES[kind]) if kind in _MODULES and kind not in _registered else None
