"""What the stepped solver knows besides the engine's common state.

`Rigid`, `Part`, `Vertex`, `Link` and `Push` are rows of the state, and so can differ between lanes. What a `Manifold`
and its `Touch` points remember between ticks is saved with a snapshot. The rest is shared by all lanes, or is scratch.
"""

from typing import NamedTuple

from simmel.physics.engine.game.state import Game
from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import Lanes
from simmel.physics.engine.records import Array, Frame, Point, Quaternion, Record, Spin, Table, Tensor
from simmel.physics.engine.state import Index, Pair, World

_FLAT_TOUCHES, _SOLID_TOUCHES = 2, 8
MOST_TOUCHES = {2: _FLAT_TOUCHES, 3: _SOLID_TOUCHES}
"""The points of one contact: the ends of a shared edge, or the corners of the overlap of two faces."""
GRAZE = 3
"""Faces that overlap by less than this many slops, which is about as far as bodies sink in, pass each other."""


class Rigid(Record):
    """The rest of a body."""

    orientation: Quaternion
    own_inertia: Tensor  # along its own axes, over its mass
    own_inverse: Tensor  # the inverse of that
    size: Lanes  # half of its least width
    extent: Lanes  # from its centre to its furthest point
    lightness: Lanes  # how much more readily it gives way while the starting forces are found
    sticky: Lanes
    stuck: Lanes

    frame: Frame
    inverse_mass: Lanes  # as the solver is to use them
    inverse_inertia: Tensor
    pull: Point  # the speed that gravity adds in a substep
    moved: Point  # so far in this tick
    turned: Spin
    kept_velocity: Point
    kept_rotation: Spin
    struck: Lanes
    startle: Lanes  # how far a blow in this tick might send it, in any direction
    twisted: Lanes  # with `moved`, how the game solver shifts it out of overlaps
    stirred: Lanes  # the last of that solver's passes to change its motion


class Part(Record):
    """A convex piece of a body: a ball, a polygon in the plane, or a box in space."""

    own_centre: Point
    own_frame: Frame  # a box's
    half: Point  # a box's sides
    radius: Lanes  # a ball's

    centre: Point
    frame: Frame
    low: Point  # the corners of a box around all that it can reach in this tick
    high: Point


class Vertex(Record):
    """A polygon's corner, anticlockwise, and the outward normal of the edge that starts there."""

    own_position: Point
    own_normal: Point
    position: Point
    normal: Point


class Link(Record):
    """A pin or a spring. Arms are along each body's own axes."""

    arm_a: Point
    arm_b: Point
    rest_length: Lanes
    stiffness: Lanes
    damping: Lanes
    present: Lanes
    until: Lanes  # when it lets go, or NEVER


class Push(Record):
    """An impulse spread evenly over a time; or, for a body on a script, one leg of its way.

    A leg that waits for a button has a `speed`. While it is `live`, the body heads for `arm` + `amount`.
    """

    time: Lanes
    duration: Lanes
    amount: Point
    arm: Point
    twist: Spin
    present: Lanes
    speed: Lanes
    live: Lanes


class PartOf(Record):
    body: int
    first_vertex: int
    vertices: int  # 0 for a ball, and for a box any other number


class Ends(Record):
    """The bodies of a link, or the one of a push. For a leg with a button, that is `second`, and `pin` is set."""

    first: int
    second: int
    pin: int


class Sensor(Record):
    """A part of a body and a part of a region. Those of one pair follow each other."""

    first: int
    second: int
    pair: int


class Box(Record):
    """A part's `low` and `high` over all lanes."""

    low_x: float
    high_x: float
    low_y: float
    high_y: float
    low_z: float
    high_z: float


class Meeting(Record):
    """The shared half of a manifold. Like a `Pair`, it names two bodies and their history."""

    first: int
    second: int
    history: int
    key: int  # names its two parts, and sets its place in the order of solving
    touches: int  # the most in any lane
    apart: int  # whether any point is still open, in any lane
    lively: int  # whether it can bounce, in any lane
    sticky: int  # or stick
    pinned: int  # whether a pin joins its bodies, for a time at least


class Manifold(Record):
    """Two parts in contact. Its normal points from the second to the first."""

    normal: Point
    friction_impulse: Point
    twist_impulse: Spin
    active: Lanes

    shift: Point  # how far the first body will have gone, as the second sees it, by the time that they meet
    slop: Lanes
    margin: Lanes  # points this near are kept, even if they are not closing
    gap: Lanes  # the least of its points'
    friction: Lanes
    restitution: Lanes
    arm_a: Point  # to where friction acts
    arm_b: Point
    friction_mass: Lanes
    twist_mass: Lanes
    twist_radius: Lanes
    load: Lanes  # the sum of its points' impulses
    approach: Lanes  # the fastest at the tick's start
    pressed: Lanes  # when in this tick it first bore a load, or NEVER


class Touch(Record):
    """One point of a manifold."""

    at: Point  # from the first body's centre
    carried: Lanes  # the impulse that the next substep starts from

    gap: Lanes  # at the tick's start; NEVER in a lane that has no such point
    arm_a: Spin  # the moment of the normal about each body
    arm_b: Spin
    swing_a: Spin  # the spin that a unit impulse gives each
    swing_b: Spin
    mass: Lanes
    allowance: Lanes  # the speed at which it may still close
    impulse: Lanes


class Counts(Record):
    moving: int  # the bodies on a script come straight after the movable ones
    solid_parts: int  # these come before the parts of regions
    substeps: int
    sweep_axis: int
    first: int  # where this tick's manifolds start. The two halves of the tables take turns
    live: int
    old: int  # how many the other half has
    timely: int


class Rig(NamedTuple):
    """Everything that a stage of the stepped solver can reach."""

    world: World
    counts: Counts
    rigids: Table[Rigid]
    parts: Table[Part]
    vertices: Table[Vertex]
    links: Table[Link]
    pushes: Table[Push]
    part_of: Table[PartOf]
    link_ends: Table[Ends]
    push_ends: Table[Ends]
    timely: Table[Index]  # the pushes that may act about now
    watched: Table[Pair]  # solid pairs whose history is wanted, and all pairs with a region
    sensors: Table[Sensor]
    boxes: Table[Box]
    by_low: Table[Index]  # the solid parts, in order along the sweep's axis
    keys: Table[Index]
    meetings: Table[Meeting]
    manifolds: Table[Manifold]
    touches: Table[Touch]
    manifold_numbers: Array  # the same two by record, field and lane
    touch_numbers: Array
    game: Game  # None, unless the game solver is in use


@kernel
def touch_room(rig: Rig) -> int:
    """How many points a manifold has room for. The compiler knows it."""
    return _FLAT_TOUCHES if len(rig.world.clock.gravity) == 2 else _SOLID_TOUCHES


@kernel
def points_of(rig: Rig, slot: int) -> range:
    """Where a manifold's points are among the `touches`."""
    first = slot * touch_room(rig)
    return range(first, first + min(rig.meetings[slot].touches, touch_room(rig)))


@kernel
def live_slots(rig: Rig) -> range:
    """Where this tick's manifolds are."""
    return range(rig.counts.first, rig.counts.first + rig.counts.live)
