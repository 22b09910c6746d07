"""How a model kind adds its own picture of the world to an answer's bars."""

import importlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from simmel.core.errors import SimmelError, brief
from simmel.core.model import Model, Quantity, Sampling

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


class Subject(NamedTuple):
    """What a picture is about. `source` is the model's file, for error messages."""

    title: str
    kind: str
    target: str
    sampling: Sampling
    source: str | None = None

    @classmethod
    def of(cls, title: str, model: Model, target: str, sampling: Sampling) -> "Subject":
        return cls(title, model.kind, target, sampling, model.source)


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
    """

    axes: "Axes"
    quantity: Quantity
    key: Callable[[str], Key] | None = None
    actual: Quantity | None = None


Drawer = Callable[[Subject, Sequence[Panel]], Sequence["Artist"]]
"""Draws all of a picture's panels, and returns labelled artists for the legend."""

_MODULES = {"scene": "simmel.views.scene"}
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
