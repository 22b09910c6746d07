"""The building site: each place that a block can have, what it touches there, and which arrangements stand."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.physics.format.shapes import bounds, depth
from simmel.physics.format.support import NEAR, UPWARD
from simmel.physics.packing import Layout
from simmel.towers.building.balance import Contact, Placed, contacts, is_balanced

MOST_BLOCKS = 30
_SAME = 0.02
"""Places and sizes are the same if they are within this many sizes."""

Mask = int
"""A set of places, with a bit for each."""


def members(mask: Mask) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask).bit_length() - 1
        mask ^= lowest


def bit(place: int | None) -> Mask:
    return 0 if place is None else 1 << place


def linked(links: Sequence[Mask], mask: Mask) -> Mask:
    """The places that these are linked to directly."""
    found = 0
    for place in members(mask):
        found |= links[place]
    return found


def reached(links: Sequence[Mask], mask: Mask, within: Mask) -> Mask:
    """These places, and all that links lead to without leaving `within`."""
    edge = mask
    while edge := linked(links, edge) & within & ~mask:
        mask |= edge
    return mask


def _groups(links: Sequence[Mask], mask: Mask, around: Mask = -1) -> Iterator[Mask]:
    while seeds := mask & around:
        yield (group := reached(links, seeds & -seeds, mask))
        mask &= ~group


class Site:
    """Place `i` is the target of block `i`. The start's other places come next, and then the fixed bodies.

    Attributes:
        origins: for each block, its place at the start, which may be its target, or None if it starts aside.
        layouts: for each place, the scene that it is from.
        neighbours, loads, rivals: for each place, those that touch it, that rest on it, and that overlap it.
        bases: those that it rests on, the fixed bodies included.
    """

    def __init__(self, target: Layout, start: Layout | None) -> None:
        _check(target, start)
        self.target, self.blocks = target, target.movers
        self.bodies, self.layouts = [_placed(target, name) for name in self.blocks], [target] * len(self.blocks)
        self.origins = [self._origin(start, block) if start else None for block in range(len(self.blocks))]
        self.places = len(self.bodies)
        self.bodies += [_placed(target, name) for name in sorted(target.description.bodies.keys() - self.blocks)]
        self.goal, self.ground = (1 << len(self.blocks)) - 1, (1 << len(self.bodies)) - (1 << self.places)
        self.first = sum(1 << place for place in self.origins if place is not None)
        self.neighbours, self.loads, self.bases, self.rivals = ([0] * len(self.bodies) for _ in range(4))
        self._contacts, self._standing = list[Contact](), dict[tuple[Mask, int | None], bool]()
        self._survey()

    def _origin(self, start: Layout, block: int) -> int:
        if _same_place(own := _placed(start, self.blocks[block]), self.bodies[block]):
            return block
        self.bodies.append(own)
        self.layouts.append(start)
        return len(self.bodies) - 1

    def _survey(self) -> None:
        lows, highs = map(np.array, zip(*(bounds(own.pieces) for own in self.bodies), strict=True))
        for a, own in enumerate(self.bodies[: self.places]):
            near = np.minimum(highs[a] - lows, highs - lows[a]).min(axis=1) > -NEAR * own.size
            for b in (b for b in np.flatnonzero(near).tolist() if b > a and self.bodies[b].name != own.name):
                if self._collide(a, b):
                    self.rivals[a], self.rivals[b] = self.rivals[a] | 1 << b, self.rivals[b] | 1 << a
                else:
                    self._join(a, b, list(contacts(self.bodies, a, b)))

    def _collide(self, a: int, b: int) -> bool:
        """Two places of one scene never do."""
        pair, first, second = 1 << a | 1 << b, self.bodies[a], self.bodies[b]
        if b >= self.places or not pair & ~self.goal or not pair & ~self.first:
            return False
        deepest = max(itertools.starmap(depth, itertools.product(first.pieces, second.pieces)))
        return deepest > _SAME * min(first.size, second.size)

    def _join(self, a: int, b: int, found: list[Contact]) -> None:
        self._contacts += found
        if found:
            self.neighbours[a], self.neighbours[b] = self.neighbours[a] | 1 << b, self.neighbours[b] | 1 << a
        on, under = (any(side * own.upward > UPWARD for own in found) for side in (1, -1))
        if on != under or (on and b >= self.places):
            upper, lower = (a, b) if on else (b, a)
            self.bases[upper], self.loads[lower] = self.bases[upper] | 1 << lower, self.loads[lower] | 1 << upper

    def names(self, mask: Mask) -> list[str]:
        return [self.bodies[place].name for place in members(mask)]

    def stacks(self, mask: Mask, around: Mask = -1) -> Iterator[Mask]:
        """The groups of blocks that touch each other, if they have a block among `around`."""
        return _groups(self.neighbours, mask, around)

    def jobs(self) -> Iterator[Mask]:
        """The groups of places that have nothing to do with each other, and so can be seen to one after another."""
        links = [near | rivals for near, rivals in zip(self.neighbours, self.rivals, strict=True)]
        for block, origin in enumerate(self.origins):
            if origin is not None:
                links[block], links[origin] = links[block] | bit(origin), links[origin] | bit(block)
        return _groups(links, self.goal | self.first)

    def stands(self, stack: Mask, held: int | None = None) -> bool:
        """Whether one group stands, perhaps with a hand on one of its blocks."""
        if (stack, held) not in self._standing:
            present = stack | self.ground
            touching = (own for own in self._contacts if present >> own.first & present >> own.second & 1)
            free = [place for place in members(stack) if place != held]
            self._standing[stack, held] = is_balanced(self.bodies, free, touching)
        return self._standing[stack, held]

    def tottering(self, mask: Mask, around: Mask = -1) -> list[Mask]:
        return [stack for stack in self.stacks(mask, around) if not self.stands(stack)]


def _placed(layout: Layout, name: str) -> Placed:
    scene = layout.description
    mass, friction = layout.mass(name) * (name in layout.movers), scene.material_of(scene.bodies[name], "friction")
    return Placed(name, layout.placed(name), layout.centre(name), layout.solids[name].size, mass, friction)


def _same_place(a: Placed, b: Placed) -> bool:
    ours, theirs = (np.concatenate([piece.corners for piece in own.pieces]) for own in (a, b))
    gaps = np.linalg.norm(ours[:, None] - theirs, axis=2)
    return bool(max(gaps.min(axis=0).max(), gaps.min(axis=1).max(), abs(a.size - b.size)) < _SAME * a.size)


def _check(target: Layout, start: Layout | None) -> None:
    if len(target.movers) > MOST_BLOCKS:
        raise SimmelError(f"bodies: building takes up to {MOST_BLOCKS} blocks, not {len(target.movers):,}")
    _check_still(target)
    if start:
        with located("start"):
            _check_still(start)
            _check_alike(target, start)


def _check_still(layout: Layout) -> None:
    scene = layout.description
    for key in (key for key in ("joints", "springs", "pushes", "teleports", "priors") if getattr(scene, key)):
        raise SimmelError(f"{key}: building needs loose blocks at rest, in a scene with no {key}")
    for name, body in scene.bodies.items():
        if any(body.velocity) or np.any(body.spin) or body.script or body.sticky:
            raise SimmelError(f"bodies.{name}: building needs loose blocks at rest, but it moves or is sticky")


def _check_alike(target: Layout, start: Layout) -> None:
    if start.description.dimension != target.description.dimension:
        raise SimmelError(f"is {start.description.dimension}D, but the target is {target.description.dimension}D")
    for name in sorted(start.description.bodies.keys() ^ target.description.bodies.keys()):
        raise SimmelError(f"bodies.{name}: is in only one of the two scenes; they need the same bodies")
    for name in target.description.bodies:
        a, b = _placed(start, name), _placed(target, name)
        build = [(own.solids[name].extent, own.solids[name].volume, it.mass) for own, it in ((start, a), (target, b))]
        if not np.allclose(build[0], build[1], rtol=_SAME, atol=0):
            raise SimmelError(f"bodies.{name}: has another shape or mass than in the target")
        if not a.mass and not _same_place(a, b):
            raise SimmelError(f"bodies.{name}: is fixed, but is in another place than in the target")
