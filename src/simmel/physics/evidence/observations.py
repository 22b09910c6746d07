"""Reading `see` for a scene: outcomes, noisy measurements, tracks, sounds and things that are out of sight."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.expressions import Expression, Values
from simmel.core.schema import NonNegative, Number, Positive, Section, number, validated
from simmel.core.tables import Table, read_table
from simmel.physics.evidence import senses
from simmel.physics.format.shapes import Piece
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.readings import Reading, checked_time, timed
from simmel.physics.outcomes.timed_states import Film
from simmel.physics.rollouts import agreement

_SENSES = {
    **dict.fromkeys(("x", "y", "z"), "position"),
    **dict.fromkeys(("vx", "vy", "vz", "speed"), "velocity"),
    **dict.fromkeys(("angle", "heading"), "angle"),
}
_CALL = re.compile(r"\s*(heard|hidden)\s*\(\s*(\w+)\s*\)\s*")
_MOST_ROWS = 5000
_BLOCK = 32
"""So many sightings are weighed at once, which keeps the arrays in the processor's cache."""


class Percept(NamedTuple):
    """What a picture can show of a clue: a body's property at a time, or with the key "heard" the times of sounds."""

    body: str
    key: str
    time: float | None
    values: Sequence[float]
    sd: float


class Clue(NamedTuple):
    """One piece of evidence, and how many noisy `measurements` it holds."""

    text: str
    log_likelihood: Callable[[Film], Values]
    measurements: int = 0
    expressions: Sequence[Expression] = ()
    percept: Percept | None = None
    sense: "Sense | None" = None
    """If it is one of a series of sightings, which can be weighed together."""


class Sense(NamedTuple):
    """How one property of one body is measured."""

    body: str
    key: str
    sd: float
    weber: float

    def log_likelihood(self, true: Values, seen: float | Values) -> Values:
        if _SENSES.get(self.key) == "angle":
            with np.errstate(invalid="ignore"):
                true = seen + (true - seen + 180) % 360 - 180
        return senses.measured(true, seen, self.sd, self.weber)


def merged(clues: Sequence[Clue]) -> list[Clue]:
    """With each series of sightings as one clue, which is far quicker to weigh."""
    series = defaultdict[object, list[Clue]](list)
    for place, clue in enumerate(clues):
        series[clue.sense or place].append(clue)
    return [own[0] if len(own) == 1 else _series(own) for own in series.values()]


def _series(clues: Sequence[Clue]) -> Clue:
    first, percepts = clues[0], [clue.percept for clue in clues if clue.percept]
    times, seen = np.array([own.time for own in percepts]), np.array([own.values for own in percepts])

    def log_likelihood(film: Film) -> Values:
        assert first.sense
        total = np.zeros(1)
        for some in (slice(start, start + _BLOCK) for start in range(0, len(times), _BLOCK)):
            true = film.world.stage.outcomes.evaluate(first.expressions[0], film.at_each(times[some]))
            total = total + functools.reduce(np.add, first.sense.log_likelihood(true, seen[some]))
        return total

    return Clue(f"{first.text} and {len(clues) - 1:,} more", log_likelihood, len(clues), first.expressions)


class _Measurement(Section):
    value: Number
    sd: Positive


class _Sounds(Section):
    times: list[NonNegative]
    sd: Positive | None = None


def is_plain(changes: Changes, see: Mapping[str, Any]) -> bool:
    """Whether all of the evidence is about the end of a run, and is exact."""
    reader = Clues(changes, Path())
    return not any("@" in text or reader.kind(text, seen) != "outcome" for text, seen in see.items())


class Clues:
    """The reader of evidence about one arrangement of a scene. Tables are looked for in `folder`."""

    def __init__(self, changes: Changes, folder: Path) -> None:
        self._changes, self._folder = changes, folder
        self._stage, self._scene = changes.after, changes.after.description

    def read(self, see: Mapping[str, Any]) -> list[Clue]:
        readers = {
            "track": self._track,
            "heard": self._heard,
            "hidden": self._hidden,
            "measurement": self._measurement,
            "outcome": self._outcome,
        }
        with located("see"):
            return [clue for text, seen in see.items() for clue in readers[self.kind(text, seen)](text, seen)]

    def kind(self, text: str, seen: Any) -> str:
        if text == "track" and text not in {*self._scene.outcomes, *self._scene.parameters}:
            return text
        if call := _CALL.fullmatch(text.partition("@")[0]):
            return call[1]
        noisy = isinstance(seen, Mapping) or self._sd(Reading.of(text, self._stage).attribute)
        return "measurement" if noisy else "outcome"

    def _sd(self, attribute: str | None) -> float:
        return getattr(self._scene.senses, _SENSES[attribute]) if attribute in _SENSES else 0.0

    def _outcome(self, text: str, seen: Any) -> Iterator[Clue]:
        reading = Reading.of(text, self._stage)
        if reading.prior and reading.prior.values and seen not in reading.prior.values:
            raise SimmelError(f"{text} is one of {brief(list(reading.prior.values))}, not {brief(seen)}")

        def log_likelihood(film: Film) -> Values:
            countable = bool(reading.prior.values) if reading.prior else film.world.demands.is_countable
            return np.where(agreement(self._stage, text, reading(film), seen, countable), 0.0, -np.inf)

        yield Clue(text, log_likelihood, 0, reading.expressions)

    def _measurement(self, text: str, seen: Any) -> Iterator[Clue]:
        reading = Reading.of(text, self._stage)
        with located(text):
            given = validated(_Measurement, seen) if isinstance(seen, Mapping) else None
            value, sd = (given.value, given.sd) if given else (number(seen, {}), self._sd(reading.attribute))
        weber = self._scene.senses.weber if not given and _SENSES[str(reading.attribute)] == "velocity" else 0.0
        body, time = text.partition(".")[0].strip(), reading.time if reading.expression else 0.0
        sense = Sense(body, reading.attribute or "", sd, weber)

        def log_likelihood(film: Film) -> Values:
            if (true := reading(film)).dtype.kind not in "iuf":
                raise SimmelError(f"see: {text} is no number, so it cannot be seen with noise")
            return sense.log_likelihood(true, value)

        series = sense if sense.key in _SENSES and reading.time is not None else None
        yield Clue(text, log_likelihood, 1, reading.expressions, Percept(body, sense.key, time, [value], sd), series)

    def _body(self, text: str) -> tuple[str, float | None]:
        what, time = timed(text, self._stage)
        body = what.partition("(")[2].strip().removesuffix(")").strip()
        if body not in (present := [name for name in self._scene.movers if not self._is_gone(name)]):
            raise unknown("movable body", body, present)
        return body, time

    def _is_gone(self, name: str) -> bool:
        return name in self._changes.intervention.remove and not self._changes.intervention.time

    def _heard(self, text: str, seen: Any) -> Iterator[Clue]:
        (body, time), own = self._body(text), self._scene.senses
        with located(text):
            if time is not None or not isinstance(seen, str | Mapping):
                raise SimmelError('give all the times at once, as the text "0.4 0.9" or as {"times": [0.4, 0.9]}')
            given = validated(_Sounds, {"times": seen.split()} if isinstance(seen, str) else seen)
            if not (sd := given.sd or own.sound):
                raise SimmelError("needs the SD of a sound's time: give it an sd, or the scene a [senses] sound")
            if given.times != sorted(given.times):
                raise SimmelError(f"the times must be in order, but are {brief(given.times)}")
            checked_time(max(max(given.times, default=0) - 5 * sd, 0), self._stage)

        def log_likelihood(film: Film) -> Values:
            return senses.heard(film.impacts(body), given.times, sd, own.lapse, self._scene.duration)

        yield Clue(text, log_likelihood, len(given.times) + 1, (), Percept(body, "heard", None, given.times, sd))

    @functools.cached_property
    def _occluders(self) -> list[Piece]:
        names = [name for name, region in self._scene.regions.items() if region.occludes]
        intervention = self._changes.intervention
        timed_do = {name.partition(".")[0] for name in (*intervention.do, *intervention.remove) if intervention.time}
        for name in set(names) & {*self._stage.hidden.things, *intervention.change, *timed_do}:
            raise SimmelError(f"the occluder {name} must be certain, and stay as it is")
        return [piece for name in names if not self._is_gone(name) for piece in self._stage.layout.placed(name)]

    def _hidden(self, text: str, seen: Any) -> Iterator[Clue]:
        body, time = self._body(text)
        if not isinstance(seen, int | float) or seen not in (0, 1):
            raise SimmelError(f"{text} is true or false, not {brief(seen)}")
        if not self._occluders:
            raise SimmelError(f"{text}: there is nothing to hide behind; give a region occludes = true")

        def log_likelihood(film: Film) -> Values:
            end = film.at(time)
            centres = np.column_stack([end.body(body, axis) for axis in "xyz"[: self._scene.dimension]])
            depth = senses.depth_behind(self._occluders, centres)
            return senses.occluded(depth if seen else -depth, self._scene.senses.position)

        yield Clue(text, log_likelihood, 1)

    def _track(self, text: str, seen: Any) -> Iterator[Clue]:
        """A row that is blank, or that puts its body behind an occluder, says only that the body was hidden."""
        with located(text):
            table, axes = self._table(seen), "xyz"[: self._scene.dimension]
            columns = {key: table.numbers(key, blanks=True) for key in _SENSES if key in table}
            for key in (key for key in columns if not self._sd(key)):
                raise SimmelError(f"it has the column {key}, so the scene needs a [senses] {_SENSES[key]} above 0")
            if not columns:
                raise SimmelError(f"needs at least one of the columns {', '.join(_SENSES)}")
            unseen = np.asarray(np.isnan(list(columns.values())).all(axis=0))
            if self._occluders and columns.keys() >= set(axes):
                unseen |= senses.depth_behind(self._occluders, np.column_stack([columns[a] for a in axes])) > 0
            rows = zip(table.names("body", self._stage.layout.free), table.numbers("time").tolist(), strict=True)
            for row, (body, time) in enumerate(rows):
                with located(table.place(row)):
                    if unseen[row]:
                        yield from self._hidden(f"hidden({body})@{time!r}", True)
                    for key in (key for key in columns if not unseen[row] and not np.isnan(columns[key][row])):
                        yield from self._measurement(f"{body}.{key}@{time!r}", float(columns[key][row]))

    def _table(self, seen: Any) -> Table:
        table = read_table(self._folder / seen if isinstance(seen, str) else seen, ("time", "body"), list(_SENSES))
        if not 1 <= len(table.frame) <= _MOST_ROWS:
            raise SimmelError(f"must have from 1 to {_MOST_ROWS:,} rows, not {len(table.frame):,}")
        return table
