"""What a scene's picture shows whichever way it runs: walls, regions, pins, springs and pushes."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from simmel.physics.engine.machine import Array
from simmel.physics.format.things import Body, Push, Spring, Teleport
from simmel.views.scenes.cameras import project
from simmel.views.scenes.canvas import BODY, COVER, HATCH, SHADOW, Canvas, Item
from simmel.views.scenes.runs import Run
from simmel.views.scenes.solids import Pose, Solids, extremes
from simmel.views.style import GREY, INK

WALL = {2: "#aeb4bd", 3: "#dcdfe3"}
REGION, TELEPORT, PUSH = "#1b9e77", "#8e5fb5", "#c2262e"
GHOST: dict[str, Any] = {"facecolor": "none", "edgecolor": GREY, "linestyle": (0, (2.5, 2)), "linewidth": 1}
_APPROXIMATE: dict[str, Any] = {"facecolor": "none", "edgecolor": INK, "linestyle": (0, (5, 2)), "linewidth": 0.7}
_PIN: dict[str, Any] = {"marker": "o", "ms": 4.5, "mfc": "white", "mec": INK, "mew": 1.3, "linestyle": "none"}
_OCCLUDER = "#c9cdd3"
_COILS = 14
_MOST_ARROWS, _MOST_LANDMARKS = 3, 3


def walls(solids: Solids, removed: Collection[str]) -> list[Item]:
    return [
        Item(name, solids.shape(name), body.color or WALL[solids.scene.dimension], True, body.sticky)
        for name, body in solids.scene.bodies.items()
        if body.fixed and not body.script and name not in removed
    ]


def landmarks(canvas: Canvas, solids: Solids, fixed: Collection[Item]) -> None:
    """Name the fixed balls, such as a magnet or a goal, unless they are a field of pegs."""
    balls = [item for item in fixed if solids.is_round(item.name)]
    for item in balls if len(balls) <= _MOST_LANDMARKS else ():
        canvas.caption(item.name, extremes(item.pieces), GREY)


def places(canvas: Canvas, solids: Solids, before: Solids, removed: Collection[str]) -> Iterator[Artist]:
    """Regions and teleports, and a ghost of any fixed thing that the intervention took away or moved."""
    moved = False
    for name, thing in solids.scene.things.items():
        if name in solids.scene.substances or (isinstance(thing, Body) and (not thing.fixed or thing.script)):
            continue
        if name in removed or not all(map(np.array_equal, before.start(name), solids.start(name))):
            _place(canvas, before, name, ghost=True)
            moved |= name not in removed
        if name not in removed and not isinstance(thing, Body):
            _place(canvas, solids, name, ghost=False)
    for name, body in solids.scene.bodies.items():
        if body.interior and body.fixed and name not in removed:
            pieces = [piece.placed(*solids.start(name)) for piece in solids.layout.interior(name)]
            canvas.outline(pieces, facecolor=(*to_rgb(REGION), 0.13), linewidth=0, zorder=SHADOW)
            canvas.caption(name, extremes(pieces), REGION)
    if moved or solids.scene.things.keys() & set(removed):
        yield Patch(label="removed or moved" if moved else "removed", **GHOST)
    if any(getattr(thing, "sticky", False) for thing in solids.scene.things.values()):
        yield Patch(label="sticky", facecolor="none", edgecolor=GREY, hatch=HATCH, linewidth=0.4)


def _place(canvas: Canvas, solids: Solids, name: str, *, ghost: bool) -> None:
    thing, pieces = solids.scene.things[name], solids.shape(name)
    color = GREY if ghost else thing.color or (TELEPORT if isinstance(thing, Teleport) else REGION)
    style: dict[str, Any] = {"facecolor": (*to_rgb(color), 0.13), "edgecolor": color, "linewidth": 0.8}
    style |= {"hatch": HATCH} if getattr(thing, "sticky", False) else {}
    if getattr(thing, "occludes", False) and not ghost:
        color = thing.color or GREY
        style |= {"facecolor": (*to_rgb(thing.color or _OCCLUDER), 0.62), "edgecolor": color, "zorder": COVER}
    canvas.outline(pieces, **{"zorder": SHADOW} | (GHOST if ghost else style))
    if not isinstance(thing, Body):
        canvas.caption(name, extremes(pieces), color)
    if isinstance(thing, Teleport):
        way_out = solids.shape(name, solids.start(name)._replace(centre=np.array(thing.exit)))
        canvas.outline(way_out, zorder=SHADOW, **GHOST | {"edgecolor": color})
        canvas.caption(f"{name} exit", extremes(way_out), color)


def approximations(canvas: Canvas, solids: Solids, poses: dict[str, Pose]) -> Iterator[Artist]:
    for name in filter(solids.is_approximated, poses):
        canvas.outline(solids.body(name, poses[name]), zorder=BODY, **_APPROXIMATE)
        yield Patch(label="body as simulated", **_APPROXIMATE)


def links(canvas: Canvas, solids: Solids, removed: Collection[str]) -> Iterator[Artist]:
    """Pins and springs, as they are at the start."""
    for own, link in solids.scene.links.items():
        if {own, *link.bodies} & set(removed):
            continue
        if isinstance(link, Spring):
            ends = project(np.array(link.ends or [solids.layout.centre(name) for name in link.bodies]))
            if own.rpartition("_link_")[0] in solids.scene.wholes:
                canvas.marks(ends, color=INK, lw=0.6)
                continue
            canvas.marks(_coil(ends, 0.009 * canvas.size), color=INK, lw=0.8, marker="o", ms=2.5, markevery=[0, -1])
            continue
        for name in set(link.bodies).intersection(solids.layout.movers):
            centre = solids.layout.centre(name)
            if np.linalg.norm(link.at - centre) > solids.layout.solids[name].extent:  # it hangs as if on a rod
                canvas.marks(np.array([link.at, centre]), color=INK, lw=0.8)
        canvas.marks(np.array([link.at]), **_PIN)
        if link.until is not None:
            beside = np.array([link.at], float)
            beside[0, 0] += np.copysign(0.09 * canvas.size, link.at[0] - solids.start(link.bodies[0]).centre[0])
            canvas.caption(f"until {link.until:.3g} s", beside, GREY, lift=-0.015)
        yield Line2D([], [], label="pin", **_PIN)


def _coil(ends: Array, width: float) -> Array:
    along = ends[1] - ends[0]
    across = along[::-1] * (1, -1) * width / (np.linalg.norm(along) or 1)
    shares = np.array([0, *np.linspace(0.12, 0.88, _COILS + 2), 1])
    return np.asarray(ends[0] + np.outer(shares, along) + np.outer([0, 0, *(-1) ** np.arange(_COILS), 0, 0], across))


def pushes(canvas: Canvas, solids: Solids, run: Run, removed: Collection[str]) -> Iterator[Artist]:
    """An arrow up to each body that is pushed, where it is at the time. A push on many has one, at the lowest."""
    for name, push in solids.scene.pushes.items():
        pushed = [body for body in push.bodies or solids.layout.movers if len(run.states(body))]
        pushed.sort(key=lambda body: solids.layout.centre(body)[-1])
        amount = np.array(push.impulse or push.force or push.velocity)
        for body in pushed[: 1 if len(pushed) > _MOST_ARROWS else None] if amount.any() and name not in removed else ():
            direction = amount / np.linalg.norm(amount)
            length = 0.08 * canvas.size / max(0.3, float(np.linalg.norm(project(direction))))
            ends = _arrow(solids, run, body, push, direction, length)
            canvas.arrow(ends[0], ends[1], PUSH, linewidth=1.6)
            when = f" at {push.time:g} s" if push.time else ""
            canvas.caption(name + when, ends[:1], PUSH, lift=-0.035 if project(direction)[1] > 0 else 0.008)
            yield Line2D([], [], color=PUSH, marker=">", ms=5, label="push")


def _arrow(solids: Solids, run: Run, body: str, push: Push, direction: Array, length: float) -> Array:
    pose = run.pose(body, push.time) if push.time else solids.start(body)
    behind = ((extremes(solids.shape(body, pose)) - pose.centre) @ direction).min()
    tip = pose.centre + (pose.frame @ solids.start(body).frame.T @ push.at if push.at else behind * direction)
    return np.array([tip - length * direction, tip])
