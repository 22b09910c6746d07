"""What one or two hands can do next, and the effort that it takes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simmel.physics.format.shapes import bounds
from simmel.towers.building.site import Mask, Site, bit, linked, members, reached

_GRASP, _HOLD, _ASIDE = 1.0, 1.0, 2.0
"""In block lengths carried: the effort of taking a block, of steadying one meanwhile, and how far aside is."""


class State(NamedTuple):
    """The places that are filled, and the block that a hand must stay on. Any other blocks are aside."""

    filled: Mask
    held: int | None = None


class Move(NamedTuple):
    """A block goes from one place to another, either of which may be None, for aside. The other hand is `holding`."""

    block: int
    source: int | None
    destination: int | None
    holding: int | None
    after: State
    effort: float

    @property
    def lifted(self) -> Mask:
        """The places that are filled while the block is in the air."""
        return self.after.filled & ~bit(self.destination)


class Builder:
    """The moves on a site. Effort is mass times the way across and up or down, in mean masses and mean lengths."""

    def __init__(self, site: Site) -> None:
        self.site, blocks = site, site.bodies[: len(site.blocks)]
        self._length = float(np.mean([np.ptp(bounds(own.pieces), axis=0).max() for own in blocks]))
        self._weights = [own.mass * len(blocks) / sum(other.mass for other in blocks) for own in blocks]
        self._floor = min(own.centre[-1] for own in site.bodies[: site.places])
        self._efforts = {
            (block, source, destination): self._effort(block, source, destination)
            for block, origin in enumerate(site.origins)
            for source, destination in ((origin, block), (origin, None), (None, block))
        }

    def _effort(self, block: int, source: int | None, destination: int | None) -> float:
        """Aside is on the ground near where the block starts, or near its target if it has no start."""
        bodies, origin = self.site.bodies, self.site.origins[block]
        aside = np.append(bodies[block if origin is None else origin].centre[:-1], self._floor)
        way = np.subtract(*(aside if place is None else bodies[place].centre for place in (source, destination)))
        distance = (np.linalg.norm(way[:-1]) + abs(way[-1])) / self._length + _ASIDE * (None in (source, destination))
        return float(_GRASP + self._weights[block] * distance)

    def _place_of(self, block: int, filled: Mask) -> int | None:
        origin = self.site.origins[block]
        return block if filled >> block & 1 else origin if filled & bit(origin) else None

    def least_effort(self, filled: Mask, job: Mask = -1) -> float:
        """Of what remains to be done: never more than the truth."""
        return sum(self._least(block, filled) for block in members(self.site.goal & job))

    def _least(self, block: int, filled: Mask) -> float:
        source = self._place_of(block, filled)
        if source is not None and self._must_wait(block, source, filled):
            return self._efforts[block, source, None] + self._efforts[block, None, block]
        return 0.0 if source == block else self._efforts[block, source, block]

    def _must_wait(self, block: int, source: int, filled: Mask) -> bool:
        """Whether it lies on a block that has to move before it can be in its target for good."""
        site = self.site
        if not (moving := self._moving_under(source, filled)) or source == block:
            return bool(moving)
        return any(bit(site.origins[base]) & moving for base in members(site.bases[block] & site.goal))

    def _moving_under(self, place: int, filled: Mask) -> Mask:
        return reached(self.site.bases, bit(place), filled) & ~bit(place) & ~self.site.goal

    def moves(self, state: State, job: Mask, hands: int) -> Iterator[Move]:
        site, filled = self.site, state.filled
        for block in members(site.goal & job):
            source = self._place_of(block, filled)
            if source is None or not site.loads[source] & filled:
                ends = self._destinations(block, source, filled & ~bit(source))
                yield from filter(None, (self._move(state, block, source, end, hands) for end in ends))

    def _destinations(self, block: int, source: int | None, others: Mask) -> Iterator[int | None]:
        """Its target, once that is free and has all its bases. Aside, if it is on a block or in another's place."""
        site = self.site
        blocked = (site.rivals[block] | site.loads[block]) & others or site.bases[block] & site.goal & ~others
        if source != block and not blocked and not self._moving_under(block, others):
            yield block
        if (
            source is not None
            and source == site.origins[block]
            and site.rivals[source] | site.bases[source] & ~site.ground
        ):
            yield None

    def _move(self, state: State, block: int, source: int | None, destination: int | None, hands: int) -> Move | None:
        """None if something would fall: as the block is taken, while it is in the air, or once it is let go."""
        site, lifted, ends = self.site, state.filled & ~bit(source), bit(source) | bit(destination)
        after, effort = lifted | bit(destination), self._efforts[block, source, destination]
        near = bit(state.held) | ends | linked(site.neighbours, ends)
        stages = [site.tottering(filled, near) for filled in (state.filled, lifted, after)]
        if not any(stages):
            return Move(block, source, destination, None, State(after), effort)
        if hands < 2 or max(map(len, stages)) > 1:
            return None
        stacks = [sum(stage) for stage in stages]
        for holding in (
            None,
            *members(lifted & bit(state.held)),
            *members(lifted & (stacks[0] | stacks[1] | stacks[2])),
        ):
            held = list(map(self._steadier, stacks, [(holding, source), (holding,), (holding, destination)]))
            if all(own is not None for stack, own in zip(stacks, held, strict=True) if stack):
                return Move(
                    block, source, destination, holding, State(after, held[2]), effort + _HOLD * (holding is not None)
                )
        return None

    def _steadier(self, stack: Mask, grips: tuple[int | None, ...]) -> int | None:
        """The first of the blocks in hand that keeps this group up."""
        return next((place for place in grips if stack & bit(place) and self.site.stands(stack, place)), None)
