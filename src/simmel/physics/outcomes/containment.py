"""What fixed walls alone settle: a body cannot get out of the space that holds it, as in Davis et al. (2017).

A body has a disc inside it, whose centre stays at least its radius from every wall. So that centre keeps to one
connected part of what is left when the walls are thickened by the radius. Every approximation errs towards more room.
"""

import ast
import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from simmel.core.expressions import Expression, syntax_tree
from simmel.physics.deciding import Bounds, rule_of
from simmel.physics.format.shapes import Piece, outline
from simmel.physics.interventions.changes import Changes
from simmel.physics.uncertainty.chance import Chance

_FIRMNESS = {"exact": 0.99, "stepped": 0.9}
"""The share of a radius that counts, since a solver lets bodies overlap a little."""
_NOISE_REACH = 6
"""Noise in a starting place is taken to stay within so many SDs."""
_ROUND = 1.01
"""Polygons that stand for circles are grown by this factor where they must cover them."""
_SHAPELESS = {"mass", "density", "friction", "restitution", "damping", "velocity", "spin"}
_MEETINGS = {"touched", "entered", "inside", "stayed", "left", "time_touched", "time_entered"}


class Reach(NamedTuple):
    """Where one point of a body can get to, and how far from that point the body and its centre of mass extend."""

    space: Any
    extent: float
    offset: float


class Containment:
    """For scenes in the plane. In space, and under a later or a noisy intervention, it settles nothing."""

    def __init__(self, changes: Changes) -> None:
        self._stage, self._scene, self._layout = changes.after, changes.after.description, changes.after.layout
        intervention, hidden = changes.intervention, changes.after.hidden
        self._applies = self._scene.dimension == 2 and not (intervention.time or intervention.change or changes.jitters)
        self._applies &= self._scene.solver != "game"  # it lets a fast body through a wall
        varied = (path for path, _ in hidden.varied(Chance(0, range(1)).values(hidden.priors)) if len(path) > 2)
        unsure = {path[1] for path in varied if path[2] not in _SHAPELESS}
        self._removed, self._unsure = set(intervention.remove), unsure | set(self._layout.scripted)
        self.reach = functools.cache(self._reach)

    def verdict(self, expression: Expression) -> bool | None:
        """The value that a yes-or-no expression must have, or None if the walls leave it open."""
        with np.errstate(invalid="ignore"):
            low, high = self._bounds(syntax_tree(expression.text))
        return bool(low) if low == high else None

    def _bounds(self, node: ast.expr) -> Bounds:
        match node:
            case ast.Name(id=name) if name in self._scene.outcomes:
                return Bounds(*self._outcome(name))
            case ast.Name(id=name) if name in self._stage.certain:
                ends = (self._stage.certain[name],) * 2
            case ast.Constant(value=bool() | int() | float() as value):
                ends = value, value
            case ast.Attribute(value=ast.Name(id=body), attr="x" | "y" as axis) if reach := self.reach(body):
                low, high = reach.space.bounds["xy".index(axis) :: 2]
                ends = low - reach.offset, high + reach.offset
            case ast.Call(func=ast.Name(id=name), args=[ast.Name(id=a), ast.Name(id=b), *_]) if name in _MEETINGS:
                apart = self._are_apart(a, b, solid="touched" in name)
                ends = (math.inf if apart else 0, math.inf) if name.startswith("time") else (0, not apart)
            case ast.Compare(left=a, ops=[ast.Lt()], comparators=[b]) if self._is_barred(a, b):
                ends = 0, 0
            case ast.Compare(left=a, ops=[ast.Gt()], comparators=[b]) if self._is_barred(b, a):
                ends = 0, 0
            case _:
                rule, operands = rule_of(node)
                return rule(*map(self._bounds, operands)) if operands else Bounds(np.array(np.nan), np.array(np.nan))
        return Bounds(*np.array(ends, float))

    @functools.cached_property
    def _outcome(self) -> Any:
        return functools.cache(lambda name: self._bounds(syntax_tree(self._scene.outcomes[name])))

    def _is_barred(self, sooner: ast.expr, later: ast.expr) -> bool:
        """Whether these are times of entering two regions, and every way to the first leads through the second."""
        (body, goal), (same, gate) = _entering(sooner), _entering(later)
        region = self._scene.regions.get(gate)
        if not body or body != same or not region or region.by != "overlap" or gate in self._removed | self._unsure:
            return False
        return self._are_apart(body, goal, solid=False, gates=(gate,))

    def _are_apart(self, first: str, second: str, *, solid: bool, gates: tuple[str, ...] = ()) -> bool:
        one, other = self._covered(first, solid=True, gates=gates), self._covered(second, solid=solid)
        return one is not None and other is not None and bool(one[0].distance(other[0]) > _ROUND * (one[1] + other[1]))

    def _covered(self, name: str, *, solid: bool, gates: tuple[str, ...] = ()) -> tuple[Any, float] | None:
        """A shape, and how far beyond it the thing can extend. Unless `solid`, a container is what it holds."""
        if name in self._layout.movers:
            return (reach.space, reach.extent) if (reach := self.reach(name, *gates)) else None
        if name in self._unsure or name not in self._scene.things or not self._applies:
            return None
        shape, thing = outline(self._layout.placed(name)), self._scene.things[name]
        slack = 0.01 * max(piece.radius for piece in self._layout.placed(name))
        return (shape if solid or not thing.container else shape.convex_hull), slack

    def _reach(self, body: str, *gates: str) -> Reach | None:
        """Until it enters one of the gates. None if nothing is known to hold it."""
        scene = self._scene
        if not self._applies or body not in self._layout.movers or body in self._unsure | self._removed:
            return None
        if scene.noise_of(scene.bodies[body], "size") or self._unsure & scene.teleports.keys():
            return None
        pieces = self._layout.placed(body)
        point, radius = max(map(_inscribed, pieces), key=lambda disc: disc[1])
        extent = max(float(np.linalg.norm(own.corners - point, axis=1).max()) + own.radius for own in pieces)
        offset = math.dist(point, self._layout.centre(body))
        blur = _NOISE_REACH * max(scene.spread_of(scene.bodies[body], "position"))
        blur += 2 * offset * bool(scene.noise_of(scene.bodies[body], "angle"))
        space = self._space(body, self._walls(body, gates), Reach(shapely.Point(point), extent, offset), blur, radius)
        return None if space is None else Reach(space, extent, offset)

    def _space(self, body: str, walls: Any, first: Reach, blur: float, radius: float) -> Any:
        """The rooms that the body may start in, and those that teleports lead to from there."""
        (start, extent, offset), clearance = first, radius * _FIRMNESS["stepped" if self._layout.rigging else "exact"]
        thick = walls.buffer(clearance)
        holes = [shapely.Polygon(ring) for part in shapely.get_parts(thick) for ring in getattr(part, "interiors", ())]
        rooms = list(shapely.get_parts(shapely.union_all(holes).difference(thick))) if holes else []
        ports = {name for name in self._scene.teleports.keys() - self._removed if self._layout.takes(name, body)}
        starts, space = [(start, blur)], shapely.Polygon()
        while starts:
            if (found := _rooms_at(*starts.pop(), clearance, walls, thick, rooms)) is None:
                return None
            space = space.union(found)
            near = {name for name in ports if space.distance(outline(self._layout.placed(name))) <= 1.1 * extent}
            starts += [(shapely.Point(self._scene.teleports[name].exit), offset) for name in sorted(near)]
            ports -= near
        return space

    def _walls(self, body: str, gates: Sequence[str]) -> Any:
        pinned = {name for joint in self._scene.joints.values() if body in joint.bodies for name in joint.bodies}
        firm = {name for name, own in self._scene.bodies.items() if own.fixed} - self._unsure - self._removed - pinned
        return outline([piece for name in (*sorted(firm), *gates) for piece in self._layout.placed(name)])


def _entering(node: ast.expr) -> tuple[str, str]:
    match node:
        case ast.Call(func=ast.Name(id="time_entered"), args=[ast.Name(id=body), ast.Name(id=region)]):
            return body, region
    return "", ""


def _rooms_at(start: Any, blur: float, clearance: float, walls: Any, thick: Any, rooms: Sequence[Any]) -> Any:
    """A start that overlaps a wall is pushed out of it, into any room nearby. None if that could be the outside."""
    if walls.distance(start) <= blur:
        return None
    blurred = start.buffer(_ROUND * blur + 1e-6 * clearance)
    around = blurred.buffer(_ROUND * clearance) if blurred.intersects(thick) else blurred
    touched = [room for room in rooms if room.intersects(around)]
    outside = around.difference(shapely.union_all([thick, *touched]))
    return shapely.union_all([blurred, *touched]) if touched and outside.area <= 1e-9 * around.area else None


def _inscribed(piece: Piece) -> tuple[Any, float]:
    """A disc within a convex piece."""
    if piece.radius:
        return piece.centre, piece.radius
    return piece.centre, float(((piece.corners - piece.centre) * piece.normals).sum(axis=1).min())
