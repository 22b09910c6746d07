"""A level as a Gymnasium environment. Importing this module registers it as `simmel/Tools-v0`."""

from collections.abc import Mapping
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.files import StrPath
from simmel.core.model import Model
from simmel.loading import load
from simmel.physics.engine.machine import Array
from simmel.tools.pixels import picture_of, pictures_of_tools
from simmel.tools.puzzle import Moves, Puzzle, attempts_allowed

NAME = "simmel/Tools-v0"
Observation = dict[str, Any]


class ToolsEnv(gymnasium.Env[Observation, Any]):
    """Each step is an attempt, after which the level is as it was. A win ends the episode with a reward of 1.

    An action is a `tool`, by number, and a `position` from -1 to 1 across the area in x and y. An illegal one is a
    wasted attempt, with `info["illegal"]` true.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 1}

    def __init__(
        self, level: Model | StrPath | Mapping[str, Any], attempts: int = 10, render_mode: str | None = None
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise unknown("render_mode", render_mode, self.metadata["render_modes"])
        self._puzzle = Puzzle(level if isinstance(level, Model) else load(level))
        self._limit, self.render_mode, self.tools = attempts_allowed(attempts), render_mode, self._puzzle.tools
        self._layout = self._puzzle.level.stage.layout
        self._pictures = {"level": picture_of(self._layout), "tools": pictures_of_tools(self._layout)}
        self._made, self._over, self._miss, self._shown = 0, True, 1.0, self._pictures["level"]
        self.action_space = spaces.Dict(tool=spaces.Discrete(len(self.tools)), position=spaces.Box(-1, 1, (2,)))
        images = {name: spaces.Box(0, 255, image.shape, np.uint8) for name, image in self._pictures.items()}
        self.observation_space = spaces.Dict(
            {**images, "attempts": spaces.Discrete(self._limit + 1), "miss": spaces.Box(0, 1, (1,))}
        )

    def action_for(self, tool: str, x: float, y: float) -> dict[str, Any]:
        """The action that places this tool there, in the level's own units."""
        (number,), (point,) = self._puzzle.moves([[tool, x, y]])
        return {
            "tool": int(number),
            "position": (2 * (point - self._puzzle.area[0]) / np.ptp(self._puzzle.area, axis=0) - 1).astype(np.float32),
        }

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if options:
            raise SimmelError(f"options: there are none, but {brief(options)} was given")
        self._made, self._over, self._miss, self._shown = 0, False, 1.0, self._pictures["level"]
        return self._observation(), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise SimmelError("no episode is under way; call reset first")
        with located("action"):
            move = self._move(action)
        reason, won, miss = self._puzzle.objections(move).get(0), False, np.inf
        if reason is None:
            (won,), (miss,) = self._puzzle.attempt(move)
        (placement,) = self._puzzle.placements(move)
        self._made, self._miss = self._made + 1, float(np.clip(miss / self._puzzle.size, 0, 1))
        self._over = bool(won) or self._made == self._limit
        if self.render_mode:
            self._shown = picture_of(self._layout, None if reason else placement)
        info = {"illegal": reason is not None, "reason": reason or "", "place": list(placement)}
        return self._observation(), float(won), bool(won), self._over and not won, info

    def render(self) -> Any:
        """The level, with the tool where it was last placed."""
        return self._shown.copy() if self.render_mode else None

    def _observation(self) -> Observation:
        pictures = {name: image.copy() for name, image in self._pictures.items()}
        return pictures | {"attempts": np.int64(self._made), "miss": np.array([self._miss], np.float32)}

    def _move(self, action: Any) -> Moves:
        if not isinstance(action, Mapping) or set(action) != {"tool", "position"}:
            raise SimmelError(f"must have a tool and a position, not {brief(action)}; action_for makes one")
        tool, position = np.asarray(action["tool"]), np.asarray(action["position"])
        if tool.shape or tool.dtype.kind not in "iu" or not 0 <= tool < len(self.tools):
            raise SimmelError(f"tool: must be from 0 to {len(self.tools) - 1}, not {brief(action['tool'])}")
        if position.shape != (2,) or position.dtype.kind not in "iuf" or not np.isfinite(position).all():
            raise SimmelError(f"position: must be two finite numbers, not {brief(action['position'])}")
        point: Array = self._puzzle.area[0] + (position.astype(float) + 1) / 2 * np.ptp(self._puzzle.area, axis=0)
        digits = 6 - int(np.ceil(np.log10(self._puzzle.size)))  # so that single precision gives back a round number
        return Moves(tool.astype(np.intp)[None], point.round(digits)[None])


def make(level: Model, attempts: int, render_mode: str | None) -> ToolsEnv:
    made = gymnasium.make(NAME, level=level, attempts=attempts, render_mode=render_mode, disable_env_checker=True)
    return cast(ToolsEnv, made.unwrapped)


gymnasium.register(NAME, f"{__name__}:ToolsEnv")
