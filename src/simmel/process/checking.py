"""Checks of the arguments that process models share."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simmel.core import limits
from simmel.core.errors import SimmelError, brief
from simmel.core.kinds import wrong_model
from simmel.physics.scene import Scene


def amount(name: str, value: object, least: float = 0, most: float = limits.MAGNITUDE, *, above: bool = False) -> float:
    """A number within bounds. With `above`, the least is not allowed."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else np.nan
    if not least <= number <= most or (above and number == least):
        upper = f" and at most {most:g}" * (most < limits.MAGNITUDE)
        raise SimmelError(
            f"{name}: must be a number, {'above' if above else 'at least'} {least:g}{upper}, not {brief(value)}"
        )
    return number


def probabilities(name: str, values: ArrayLike) -> NDArray[np.float64]:
    try:
        found = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        found = np.array(np.nan)
    if not ((found >= 0) & (found <= 1)).all():
        raise SimmelError(f"{name}: must be probabilities, from 0 to 1, not {brief(values)}")
    return found


def scene_of(model: object, what: str) -> Scene:
    if not isinstance(model, Scene):
        raise wrong_model(what, "a scene", model)
    return model
