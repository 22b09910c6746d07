"""The numbers that the network reads: measurements, outcomes, and the times of a body's first sounds."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Expression
from simmel.core.interventions import assignments, names
from simmel.core.model import Evidence
from simmel.physics.engine.machine import Array
from simmel.physics.evidence.observations import Clue, Clues
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.readings import Reading, timed
from simmel.physics.outcomes.timed_states import Film
from simmel.physics.stage import Stage

MOST_CUES = 500
_SOUNDS = 6


@dataclass(frozen=True)
class Cue:
    """It can be read from a run, and is perceived with normal noise of `sd`, plus `weber` times its size."""

    name: str
    read: Callable[[Film], Array]
    clue: Clue
    sd: float = 0.0
    weber: float = 0.0

    @property
    def expressions(self) -> Sequence[Expression]:
        return self.clue.expressions

    def __call__(self, film: Film) -> Array:
        if (values := self.read(film)).dtype.kind not in "biuf":
            raise SimmelError(f"see: {self.clue.text} is text, and the network reads only numbers and truth values")
        return values.astype(np.float64)


def example_of(see: Evidence | Sequence[str] | None) -> dict[str, Any]:
    """Evidence of the form that training is asked for. A bare name gets a value that stands for any."""
    if not see:
        raise SimmelError("see: say what will be seen, as in A.vx@1.5; the network guesses from that")
    given = see if isinstance(see, Mapping) else dict.fromkeys(names("see", see), True)
    return {
        text: value if value is not True else "" if text.lstrip().startswith("heard") else 1
        for text, value in assignments("see", given).items()
    }


def cues_in(changes: Changes, see: Evidence, folder: Path) -> list[Cue]:
    stage, clues = changes.after, Clues(changes, folder).read(see)
    with located("see"):
        cues = {cue.name: cue for clue in clues for cue in _cues(stage, clue, see)}
        if not 1 <= len(cues) <= MOST_CUES:
            raise SimmelError(f"must hold from 1 to {MOST_CUES} measurements, outcomes or sounds, not {len(cues):,}")
    return list(cues.values())


def _cues(stage: Stage, clue: Clue, see: Evidence) -> Iterator[Cue]:
    percept = clue.percept
    for place, name in enumerate(_names(stage, clue)):
        if percept and percept.key == "heard":
            yield Cue(name, functools.partial(_sound, percept.body, place), clue, percept.sd)
        else:
            sensed = (
                percept and percept.key in ("vx", "vy", "vz", "speed") and not isinstance(see.get(clue.text), Mapping)
            )
            weber = stage.description.senses.weber if sensed else 0.0
            yield Cue(name, Reading.of(clue.text, stage), clue, percept.sd if percept else 0.0, weber)


def _sound(body: str, place: int, film: Film) -> Array:
    impacts = film.impacts(body)
    times = impacts[:, place] if place < impacts.shape[1] else np.full(len(impacts), np.inf)
    return np.minimum(times, _silence(film.world.stage))


def _silence(stage: Stage) -> float:
    """The time that stands for a sound that never came."""
    return 2 * stage.description.duration


def _names(stage: Stage, clue: Clue) -> list[str]:
    """They are the same however the clue is spelled. That a body was hidden is not read."""
    if clue.percept and clue.percept.key == "heard":
        return [f"heard({clue.percept.body})[{place}]" for place in range(_SOUNDS)]
    if clue.measurements and not clue.percept:
        return []
    what, time = (clue.text, None) if clue.text.endswith("@drawn") else timed(clue.text, stage)
    return ["".join(what.split()) + ("" if time in (None, stage.description.duration) else f"@{time:.9g}")]


def seen_in(stage: Stage, clues: Sequence[Clue], see: Evidence) -> dict[str, float]:
    """The value of each cue in some evidence."""
    seen = dict[str, float]()
    for clue in clues:
        values = [*clue.percept.values, *[_silence(stage)] * _SOUNDS] if clue.percept else [see.get(clue.text)]
        seen |= {
            name: own for name, own in zip(_names(stage, clue), values, strict=False) if isinstance(own, int | float)
        }
    return seen


def perceived(cues: Sequence[Cue], true: Array, random: np.random.Generator) -> Array:
    """`true` has a cue in each place of its last axis. What has no value is NaN."""
    sd, weber = np.array([(cue.sd, cue.weber) for cue in cues], np.float32).T
    true = np.where(np.isfinite(true), true, np.nan)
    return np.asarray(true + (sd + weber * np.abs(true)) * random.standard_normal(true.shape, np.float32))


def evidence_of(stage: Stage, cues: Sequence[Cue], values: Array) -> dict[str, Any]:
    """What `infer` would be told by someone who perceived these values."""
    see = dict[str, Any]()
    for cue, value in zip(cues, values.tolist(), strict=True):
        if cue.clue.percept and cue.clue.percept.key == "heard":
            times = see.setdefault(cue.clue.text, {"times": [], "sd": cue.sd})["times"]
            times[:] = sorted([*times, *[max(value, 0.0)] * (value <= stage.description.duration)])
        elif not np.isnan(value):
            see[cue.clue.text] = {"value": value, "sd": cue.sd} if cue.sd and not cue.weber else value
    return see
