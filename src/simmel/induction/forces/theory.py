"""A theory whose hypotheses are laws of force."""

import copy
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from simmel.core import limits
from simmel.core.documents import parse_toml
from simmel.core.errors import located
from simmel.core.files import read_text
from simmel.core.model import Sampling
from simmel.core.schema import validated
from simmel.induction.forces.answer import LearnedForces
from simmel.induction.forces.asking import Askable
from simmel.induction.forces.chains import draw
from simmel.induction.forces.clips import Clip, read_clips
from simmel.induction.forces.description import SORTS, Description
from simmel.induction.forces.hierarchy import Hierarchy
from simmel.induction.forces.laws import Space, known_stage
from simmel.induction.forces.refining import fit
from simmel.physics.stage import Stage

MOST_DRAWS = 20_000


class Theory(Askable):
    """If its file has `data`, it has seen them, and every query starts from there. If not, from the prior."""

    def __init__(self, content: Mapping[str, Any], path: Path | None) -> None:
        self.description = given = validated(Description, content)
        self.source = None if path is None else str(path)
        self.content, self._path = copy.deepcopy(dict(content)), path
        self._folder = Path() if path is None else path.parent
        stages = {name: self._stage(name, scene) for name, scene in (given.scenes or {"scene": given.scene}).items()}
        self.space = Space(stages, given.scales, [sort for sort in SORTS if getattr(given.exists, sort)])
        self.hierarchy = Hierarchy(self.space.laws, given)
        self.setting = self.clips[-1].setting if self.clips else next(iter(self.space.settings.values()))
        self.target = given.target or self.setting.stage.description.target
        self._learned = functools.lru_cache(1)(functools.partial(self.learn, None))

    def __reduce__(self) -> tuple[Any, ...]:
        return Theory, (self.content, self._path)

    def _stage(self, name: str, scene: Any) -> Stage:
        with located(f"scenes.{name}" if self.description.scenes else "scene"):
            if isinstance(scene, str | Path):
                scene = _read_scene(self._folder / scene)
            return known_stage(scene)

    @functools.cached_property
    def clips(self) -> list[Clip]:
        own = self.description.data
        with located("data"):
            return [] if own is None else self.read(self._folder / own if isinstance(own, str) else own)

    def read(self, data: Any) -> list[Clip]:
        return read_clips(data, self.space.settings, self.description.senses)

    def learn(self, data: Any, sampling: Sampling) -> LearnedForces:
        return self.conclude(self.clips if data is None else [*self.clips, *self.read(data)], sampling)

    def conclude(self, clips: Sequence[Clip], sampling: Sampling) -> LearnedForces:
        samples = limits.whole_number("samples", sampling.samples, 1, MOST_DRAWS)
        found = fit(clips, self.space, self.description)
        draws, worth = draw(self.space, self.hierarchy, found, sampling.seed, samples)
        return LearnedForces(
            self, clips, found, draws, worth, sampling.seed, clips[-1].setting if clips else self.setting
        )

    def believed(self, sampling: Sampling) -> LearnedForces:
        return self._learned(sampling._replace(samples=min(sampling.samples, MOST_DRAWS)))

    def saved(self, clips: Sequence[Clip] | None = None) -> dict[str, Any]:
        """The content of a file, with its scenes and data written out."""
        scenes = {name: dict(setting.stage.content) for name, setting in self.space.settings.items()}
        rows = [row for label, clip in enumerate(self.clips if clips is None else clips) for row in clip.rows(label)]
        return self.content | ({"scenes": scenes} if self.description.scenes else scenes) | {"data": rows or None}


def _read_scene(path: Path) -> dict[str, Any]:
    with located(str(path)):
        return parse_toml(read_text(path))
