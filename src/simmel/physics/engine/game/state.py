"""What the game solver knows besides the stepped solver's bodies, parts and sensors.

Each pair of parts that could ever meet has its own records. Only their impulses outlast a tick, and are saved with a
snapshot.
"""

from typing import NamedTuple

from simmel.physics.engine.lanes import Lanes
from simmel.physics.engine.records import Array, Point, Record, Table
from simmel.physics.engine.state import Index


class Couple(Record):
    """Two parts, of which the first can move. Like a `Pair`, it names their bodies and their history."""

    first: int
    second: int
    history: int
    first_part: int
    second_part: int
    points: int  # how many of its two are in use, up to the last that any lane has
    deep: int  # whether they overlap by more than the slop, in any lane
    stale: int  # whether it must be looked at again, even if neither body has moved


class Arbiter(Record):
    """The contact of a couple. Its normal points from the second to the first."""

    normal: Point
    touching: Lanes
    friction: Lanes
    restitution: Lanes
    excess: Lanes  # how much of the overlap this tick is to undo


class Spot(Record):
    """One of a contact's two points. In a lane that lacks it, its masses and impulses are zero."""

    impulse: Lanes
    friction_impulse: Lanes
    arm: Point  # from the first body's centre
    arm_a: Lanes  # the moment of the normal about each body
    arm_b: Lanes
    drag_a: Lanes  # and of the tangent
    drag_b: Lanes
    mass: Lanes
    friction_mass: Lanes
    rebound: Lanes  # the speed at which it is to part
    shove: Lanes  # what moves the bodies apart, without giving them speed


class Leash(Record):
    """A box around a part. Until some part leaves its own, the list of near couples holds."""

    low: Point
    high: Point


class Tally(Record):
    near: int
    touching: int


class Game(NamedTuple):
    tally: Tally
    couples: Table[Couple]
    near: Table[Index]
    touching: Table[Index]
    leashes: Table[Leash]
    arbiters: Table[Arbiter]
    spots: Table[Spot]  # two for each couple
    spot_numbers: Array  # the same by record, field and lane
