"""A scene in the plane: its shapes, its actual run, and a cloud of the answer's own samples."""

import base64
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.colors import to_hex

from simmel.clips import simulate
from simmel.core.interventions import NOTHING
from simmel.core.model import Model
from simmel.lab.answers import Json, summary
from simmel.lab.asking import Ask, Call
from simmel.physics.format.shapes import Piece
from simmel.physics.format.things import Body, Spring, Teleport
from simmel.physics.outcomes.tracks import Tracks, tracks
from simmel.physics.scene import Scene
from simmel.queries.prediction import Prediction
from simmel.views.scenes.clouds import SceneQuantity, chosen
from simmel.views.scenes.framing import frame
from simmel.views.scenes.painter import COLORS, CROWD_COLOR
from simmel.views.scenes.runs import Run, run_of
from simmel.views.scenes.scenery import REGION, TELEPORT, WALL
from simmel.views.scenes.solids import Pose, Solids, extremes
from simmel.views.style import INK

_MOST_MOVERS = 100
_MOST_RUNS, _FEWEST_RUNS, _BLOCK_RUNS, _PATHS = 60, 10, 16, 240
_FRAMES, _ACTUAL_FRAMES = 151, 601
_BLOCK = "#e4d9bf"


def suits(model: Model) -> bool:
    if not isinstance(model, Scene):
        return False
    scene = model.description
    plain = not (scene.substances or scene.wholes or model.recording or scene.earlier)
    return plain and scene.dimension == 2 and len(scene.movers) <= _MOST_MOVERS


def setting(model: Scene) -> Json:
    scene, solids = model.description, Solids(model.stage.layout)
    named, blocks = _named(model, model.target), solids.blocks()
    return {
        "duration": scene.duration,
        "view": _view(solids, [], blocks),
        "things": [_thing(solids, name, _color(solids, name, named, blocks)) for name in scene.things],
        "links": [_link(solids, name) for name in scene.links],
        "blocks": sorted(blocks),
        "target": _target(model),
        "dials": list(_dials(model)),
    }


def calls(model: Scene, ask: Ask) -> dict[str, Call]:
    target = ask.target or _target(model)
    made = {"answer": Call.of("counterfactual" if ask.remove else "predict", ask, target=target, remove=ask.remove)}
    if not model.priors and (situation := model.situation({}, None)).causes(target):
        value = situation.imagine(target, NOTHING).sample(0, range(1)).values
        if value.dtype.kind != "f":
            made["causes"] = Call.of("explain", ask, target=target)
            made["words"] = Call.of("explain", ask, target=target, definition="words")
    return made


def answer(model: Scene, made: Mapping[str, Call]) -> Json:
    found, clip = made["answer"].run(model), simulate(model, frames=_ACTUAL_FRAMES)
    solids = Solids(model.stage.layout)
    blocks = solids.blocks()
    return {
        "answer": summary(found),
        "actual": _packed([clip.tracks]),
        "cloud": _cloud(found, _BLOCK_RUNS if blocks else max(_FEWEST_RUNS, _PATHS // len(model.description.movers))),
        "named": _named(model, found.question.target),
        "things": [_placed(solids, name) for name in model.description.things],
        "view": _view(solids, [run_of(clip.world, clip.tracks)], blocks),
    }


def _view(solids: Solids, runs: list[Run], blocks: set[str]) -> Any:
    """A picture's frame, changed so that every body is within reach, and blocks are large enough to handle."""
    movers = np.concatenate([extremes(solids.shape(name)) for name in solids.scene.movers])
    low, high, view = movers.min(axis=0), movers.max(axis=0), frame([solids], runs, blocks)
    if blocks and not solids.scene.view:
        view = view.clip(low - max(high - low) * np.array([0.8, 0.4]), high + max(high - low) * np.array([0.8, 0.15]))
    return [np.minimum(view[0], low).tolist(), np.maximum(view[1], high).tolist()]


def _target(model: Scene) -> str:
    scene = model.description
    return model.target or next(iter(scene.outcomes), f"{scene.movers[0]}.x")


def _named(model: Scene, target: str | None) -> list[str]:
    outcomes = model.stage.outcomes
    things = outcomes.things_in(outcomes.read(target)) if target and "@" not in target else []
    return [name for name in things if name in model.description.movers]


def _dials(model: Scene) -> Iterator[Json]:
    """A slider for each source of noise that the scene has, and for each parameter that is known."""
    numbers = {f"noise.{key}": value for key, value in model.description.noise if isinstance(value, float)}
    numbers = {name: value for name, value in numbers.items() if value and name != "noise.leaving_mean"}
    for name, value in (numbers | model.stage.certain).items():
        reach = (4 if name in numbers else 2) * value or 1
        yield {"name": name, "value": value, "low": min(0, reach), "high": max(0, reach)}


def _color(solids: Solids, name: str, named: list[str], blocks: set[str]) -> str:
    thing = solids.scene.things[name]
    if thing.color:
        return to_hex(thing.color)
    if not isinstance(thing, Body):
        return TELEPORT if isinstance(thing, Teleport) else REGION
    if thing.fixed or name in blocks or name in named:
        return WALL[2] if thing.fixed else _BLOCK if name in blocks else INK
    others = [other for other in solids.scene.movers if other not in named and other not in blocks]
    return COLORS[others.index(name)] if len(others) <= len(COLORS) else CROWD_COLOR


def _thing(solids: Solids, name: str, color: str) -> Json:
    thing = solids.scene.things[name]
    role = "region" if not isinstance(thing, Body) else "fixed" if thing.fixed else "mover"
    way_out = list(thing.exit) if isinstance(thing, Teleport) else None
    return _placed(solids, name) | {"role": role, "color": color, "exit": way_out}


def _placed(solids: Solids, name: str) -> Json:
    """Pieces are along the thing's own axes, about its centre of mass. `position` is the one in the file."""
    thing, start = solids.scene.things[name], solids.start(name)
    return {
        "name": name,
        "pieces": list(map(_piece, solids.shape(name, Pose(np.eye(2), np.zeros(2))))),
        "extent": solids.layout.solids[name].extent,
        "centre": start.centre.tolist(),
        "angle": float(np.degrees(np.arctan2(start.frame[1, 0], start.frame[0, 0]))),
        "position": list(thing.position or (0, 0)),
        "velocity": list(getattr(thing, "velocity", None) or (0, 0)),
    }


def _piece(piece: Piece) -> Json:
    return {"centre": piece.centre.tolist(), "radius": piece.radius, "corners": piece.corners.tolist()}


def _link(solids: Solids, name: str) -> Json:
    """Each end is a point of the world, or an offset along a body's own axes."""
    link = solids.scene.links[name]
    centres = [solids.layout.centre(body) for body in link.bodies]
    points: Any = (link.ends or centres) if isinstance(link, Spring) else [centres[0], link.at]
    ends = []
    for body, point in zip([*link.bodies, None], points, strict=False):
        pose = solids.start(body) if body else Pose(np.eye(2), np.zeros(2))
        ends.append({"body": body, "at": ((np.array(point) - pose.centre) @ pose.frame).tolist()})
    return {"ends": ends, "spring": isinstance(link, Spring)}


def _cloud(found: Prediction, wanted: int) -> Json:
    """Samples with neighbouring numbers are run together."""
    quantity: SceneQuantity = found.quantity  # type: ignore[assignment]
    sampling = found.question.sampling
    picks = chosen(quantity, sampling, min(sampling.samples, _MOST_RUNS, wanted))
    runs = []
    for _, group in itertools.groupby(enumerate(picks), lambda pair: (id(pair[1][0]), pair[1][1] - pair[0])):
        (world, first, _), *others = (pick for _, pick in group)
        runs.append(tracks(world, sampling.seed, range(first, first + 1 + len(others)), _FRAMES))
    return _packed(runs) | {"values": [value for _, _, value in picks]}


def _packed(runs: list[Tracks]) -> Json:
    """x, y and angle by sample, frame and body, as single-precision numbers in base 64. NaN is absence."""
    times = runs[0].times
    frames = [np.searchsorted(run.times, times - 1e-9).clip(max=len(run.times) - 1) for run in runs]
    states = np.concatenate([run.states[:, own][..., [0, 1, 4]] for run, own in zip(runs, frames, strict=True)])
    poses = base64.b64encode(states.astype("<f4").tobytes()).decode()
    return {"names": runs[0].names, "times": times.tolist(), "poses": poses}
