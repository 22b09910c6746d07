"""What can be read off the motion without simulating: where it is smooth, and a first guess at the laws."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simmel.core.priors import Reals
from simmel.induction.forces.clips import Clip
from simmel.induction.forces.laws import Law, Setting, Space, kinds_of
from simmel.physics.engine.machine import Array
from simmel.physics.packing import Layout

_LAG = 0.2
"""Accelerations are measured over this share of the horizon to either side, or over one frame if that is more."""
_LEEWAY = 0.3
"""A window may be this share shorter or longer than the horizon, so as to start where motion is smooth."""
_REWEIGHINGS = 10
_TOUCHING, _CLOSER = 5, 2
"""In SDs of the noise: the gap within which two bodies may have touched, and how far each is then moved."""
_SLANT = 0.1
"""A fixed body holds another along each axis that has more than this part of their normal."""
_STILL = 4
"""A body that moves by fewer than so many SDs of the noise, from one lag before to one after, may be at rest."""


class Window(NamedTuple):
    """A stretch of a clip that is simulated from one state. `guess` is that state, by body and field."""

    clip: Clip
    start: float
    rows: slice
    guess: Reals

    @property
    def length(self) -> float:
        return float(self.clip.times[self.rows.stop - 1] - self.start)


def _around(clip: Clip, times: Reals, lag: float) -> tuple[Reals, Reals, Reals]:
    """Places, velocities and accelerations. At either end of a track, the last two are one-sided."""
    before, now, after = (clip.places(times + side * lag) for side in (-1, 0, 1))
    spans = np.array([np.minimum(times + lag, seen[-1]) - np.maximum(times - lag, seen[0]) for seen, _ in clip.tracks])
    return now, (after - before) / np.maximum(spans.T, lag)[..., None], (after + before - 2 * now) / lag**2


def _unseen(clip: Clip, times: Reals) -> Reals:
    """By time and body, how many frames away the nearest sighting is."""
    ends = [(seen, np.clip(np.searchsorted(seen, times), 1, len(seen) - 1)) for seen, _ in clip.tracks]
    gaps = [np.minimum(abs(seen[at] - times), abs(seen[at - 1] - times)) / clip.frame for seen, at in ends]
    return np.array(gaps).T


def windows_of(clip: Clip, rows: slice, horizon: float, noise: float) -> list[Window]:
    """Cut some rows up, away from collisions and gaps. A window is kept if it shows every body at least twice."""
    moments, lag = np.unique(clip.times[rows]), min(2 * clip.frame, max(clip.frame, _LAG * horizon))
    places, velocities, accelerations = _around(clip, moments, lag)
    trouble = (np.linalg.norm(accelerations, axis=2) * lag**2 / noise + 3 * _unseen(clip, moments)).max(axis=1)
    starts, horizon = [0], max(horizon, 3 * clip.frame)
    while moments[-1] - (time := moments[starts[-1]]) > (1 + 2 * _LEEWAY) * horizon:
        low, high = np.searchsorted(moments, [time + (1 + side * _LEEWAY) * horizon for side in (-1, 1)])
        starts.append(int(low + trouble[low : max(high, low + 1)].argmin()))
    edges = [*np.searchsorted(clip.times, moments[starts]).tolist(), rows.stop]
    states = np.concatenate([places, velocities], axis=2)
    found = (Window(clip, moments[i], slice(*edges[n : n + 2]), states[i]) for n, i in enumerate(starts))
    return [own for own in found if np.bincount(clip.bodies[own.rows], minlength=len(clip.tracks)).min() >= 2]


def held(window: Window, horizon: float, noise: float) -> Array:
    """By row and axis, whether a patch or a lasting contact may be holding the body."""
    clip, bodies = window.clip, window.clip.bodies[window.rows]
    times, moments = np.unique(clip.times[window.rows], return_inverse=True)
    layout, lag = clip.setting.stage.layout, max(clip.frame, _LAG * horizon)
    before, now, after = (clip.places(times + side * lag) for side in (-1, 0, 1))
    found, count = np.zeros(now.shape, bool), now.shape[1]
    for body in range(count):
        still = np.linalg.norm(after[:, body] - before[:, body], axis=1) < _STILL * noise
        for patch in clip.patches if still.any() else ():
            found[still & (_gaps(layout, body, patch, now[:, body]) < _STILL * noise), body] = True
        gaps, *normals = _surroundings(layout, np.concatenate([now, before, after]), body)
        touching = (gaps < _TOUCHING * noise).reshape(3, len(times), -1).all(axis=0)
        across = (abs(np.array(normals)[:, : len(times)]) > _SLANT) | (np.arange(gaps.shape[1]) < count - 1)
        found[:, body] |= (touching & across).any(axis=2).T
    return np.asarray(found[moments, bodies])


def _gaps(layout: Layout, body: int, region: str, places: Reals) -> Reals:
    return np.asarray(layout.gaps(body, layout.index[region], *(places - layout.centre(region)).T)[0])


def untouched(window: Window, noise: float) -> Array:
    """Whether each row comes before its body may have touched anything. The first few count as such."""
    times, bodies = window.clip.times[window.rows], window.clip.bodies[window.rows]
    firsts = np.array([min(own, default=np.inf) for own, _ in _encounters(window, noise)])
    return np.asarray(times <= np.maximum(firsts, window.start + 2.5 * window.clip.frame)[bodies])


def closer(window: Window, noise: float) -> Window:
    """The same, with the bodies that may have touched started a little nearer to each other."""
    guess = window.guess.copy()
    guess[:, :2] -= _CLOSER * noise * np.array([normals.sum(axis=0) for _, normals in _encounters(window, noise)])
    return window._replace(guess=guess)


def _encounters(window: Window, noise: float) -> Iterator[tuple[Reals, Reals]]:
    """For each body: when it may first have touched each of the things that it came near, and the normal there."""
    times = np.unique(window.clip.times[window.rows])
    places = window.clip.places(times)
    for body in range(places.shape[1]):
        gaps, *normals = _surroundings(window.clip.setting.stage.layout, places, body)
        touching = gaps < _TOUCHING * noise + abs(np.diff(gaps, axis=0, prepend=gaps[:1])) / 2
        met = np.flatnonzero(touching.any(axis=0))
        when = touching.argmax(axis=0)[met]
        yield times[when], np.column_stack([axis[when, met] for axis in normals])


def _surroundings(layout: Layout, places: Reals, body: int) -> tuple[Reals, ...]:
    """By time and other solid, the gap from a body, and each part of the direction in which it would bounce."""
    count, solids = places.shape[1], len(layout.description.bodies)
    still = np.broadcast_to(layout.bodies["position"][count:solids, :2], (len(places), solids - count, 2))
    offsets = (places[:, body, None] - np.concatenate([places, still], axis=1)).transpose(2, 0, 1)
    return tuple(np.delete(part, body, axis=1) for part in layout.gaps(body, slice(solids), *offsets))


def first_guess(clips: Sequence[Clip], space: Space, horizon: float, noise: float) -> Reals:
    """Regress accelerations on the effects of the laws. Possible collisions are left out, and outliers discounted."""
    parts = [_regression(clip, space, max(clip.frame, _LAG * horizon), noise) for clip in clips]
    design, seen = (np.concatenate(part) for part in zip(*parts, strict=True))
    guess = np.zeros(space.width)
    for _ in range(_REWEIGHINGS):
        weighted = design.T / (1 + (seen - design @ guess) ** 2 / 4)
        guess = np.linalg.solve(weighted @ design + np.eye(space.width), weighted @ seen)
    return guess


def _regression(clip: Clip, space: Space, lag: float, noise: float) -> tuple[Reals, Reals]:
    """Both sides are in units of the noise in a second difference."""
    times = np.unique(clip.times)
    places, velocities, accelerations = _around(clip, times, lag)
    design = np.zeros((*places.shape, space.width))
    for law in clip.setting.laws:
        design[..., law.columns] = law.scale * _effect(law, clip.setting, places, velocities)
        if law in space.reactions:
            second = np.isin(clip.setting.stage.layout.movers, kinds_of(clip.setting.stage)[law.about[1]])
            design[:, second, :, space.reactions[law]] = design[:, second, :, law.columns[0]]
            design[:, second, :, law.columns[0]] = 0
    usable = np.maximum.reduce([_unseen(clip, times + side * lag) for side in (-1, 0, 1)]) < 0.75
    usable &= _is_clear(clip.setting, places, velocities, lag, noise)
    unexplained, sd = accelerations - clip.setting.stage.description.gravity, noise * 6**0.5 / lag**2
    return design[usable].reshape(-1, space.width) / sd, unexplained[usable].ravel() / sd


def _is_clear(setting: Setting, places: Reals, velocities: Reals, lag: float, noise: float) -> Array:
    """By time and body, whether it is too far from all others to meet one within the lag."""
    layout, count = setting.stage.layout, places.shape[1]
    speeds = np.pad(np.linalg.norm(velocities, axis=2), ((0, 0), (0, len(layout.description.bodies) - count)))
    reaches, clear = 1.5 * lag * speeds + 2 * noise, np.empty(places.shape[:2], bool)
    for body in range(count):
        needed = np.delete(reaches, body, axis=1) + reaches[:, body, None]
        clear[:, body] = (_surroundings(layout, places, body)[0] > needed).all(axis=1)
    return clear


def _effect(law: Law, setting: Setting, places: Reals, velocities: Reals) -> Array:
    """The acceleration that a unit of each of its numbers gives, by time, body, axis and number."""
    layout, effect = setting.stage.layout, np.zeros((*places.shape, len(law.columns)))
    if law.sort == "pull":
        effect += np.eye(2)
    for body in range(len(layout.movers)) if law.sort == "roughness" else ():
        inside = _gaps(layout, body, law.about[0], places[:, body]) < 0
        speed = np.linalg.norm(velocities[:, body], axis=1, keepdims=True) + 1e-3 * layout.smallest_size
        effect[:, body, :, 0] = -velocities[:, body] / speed * inside[:, None]
    pairs = itertools.product(*map(kinds_of(setting.stage).__getitem__, law.about)) if law.sort == "force" else ()
    for own, other in sorted({pair for a, b in pairs if a != b for pair in ((a, b), (b, a))}):
        if own in layout.movers:
            there = places[:, layout.index[other]] if other in layout.movers else layout.centre(other)
            offset = there - places[:, layout.index[own]]
            distance = np.maximum(np.linalg.norm(offset, axis=1, keepdims=True), layout.smallest_size)
            effect[:, layout.index[own], :, 0] += offset / distance**3 / layout.mass(own)
    return effect
