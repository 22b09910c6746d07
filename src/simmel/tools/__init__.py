"""Puzzles that are solved by placing one tool, such as the levels of the Virtual Tools game."""

from typing import TYPE_CHECKING

from simmel.core.extras import require
from simmel.core.model import Model
from simmel.tools.learner import LESIONS, Learner, ssup
from simmel.tools.puzzle import placed, try_placements
from simmel.tools.solver import solve

if TYPE_CHECKING:
    from simmel.tools.gym import ToolsEnv

__all__ = ["LESIONS", "Learner", "environment", "placed", "solve", "ssup", "try_placements"]


def environment(level: Model, attempts: int = 10, render_mode: str | None = None) -> "ToolsEnv":
    """The level as a Gymnasium environment, in which each step is an attempt."""
    require("gym", "the environment")
    from simmel.tools.gym import make

    return make(level, attempts, render_mode)
