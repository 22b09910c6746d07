"""What the engine knows about a scene, item by item.

`Clock`, `Body` and `History` differ between lanes. Laid end to end they are the whole state: copy them between two
ticks and the run resumes exactly. `Pair` and `Cue` are constant and shared. The rest is scratch.
Flags are 0 or 1, angles are radians, and times within a tick count from its start.
"""

from typing import Annotated, NamedTuple

from simmel.physics.engine.formulas import Vec
from simmel.physics.engine.lanes import Lanes
from simmel.physics.engine.records import Cell, Record, Span, Table

NEVER = 1e30
"""Stands for infinity, in times and gaps."""

SOLID, REGION, TELEPORT, OCCUPANCY, CONTACT, APPROACH = range(6)
"""What is watched about a pair. The last three are for the stepped solver alone: whether any of several bodies is in a
region, how long two bodies touch, and how near a body comes to a region."""

MOTION_NOISE = (
    *("heading_noise", "direction_noise", "strength_noise", "aim_noise", "leaving_noise"),
    *("normal_noise", "restitution_noise"),
)
"""A body draws noise in the engine if any of these is not zero."""


class Clock(Record):
    tick: Lanes  # ticks done so far
    last_tick: Lanes
    step: Lanes  # seconds in a tick
    root_step: Lanes
    span: Lanes  # seconds in this tick: 0 in a lane that has finished
    gravity_x: Lanes
    gravity_y: Lanes
    gravity_z: Lanes
    gravity: Annotated[Vec, Span(2, 3, "gravity_x")]
    bounce_threshold: Lanes  # impacts slower than this do not bounce
    slack: Lanes  # a gap smaller than this is a contact, beyond what rounding excuses
    creep: Lanes  # an approach slower than this is rest, beyond what rounding excuses
    recovery: Lanes  # the share of an overlap that the game solver undoes in a tick
    started: Lanes
    busy_until: Lanes  # the scene cannot sleep before this time
    stillness: Lanes  # the speed below which a body is still, over its size
    patience: Lanes  # how long all must be still before the scene sleeps
    quiet: Lanes  # how long they have been
    pace: Lanes  # the speed that a typical force adds in a substep
    tolerance: Lanes  # a contact whose speeds change by more than this is solved again
    gained: Lanes  # energy that nothing accounts for
    buried: Lanes  # for how many ticks on end some body has been deep inside another
    diverged: Lanes
    effort: Lanes  # about how much work the game solver has had with it; it only decides which samples share lanes


class Body(Record):
    """A body, a region or a teleport. Every shape is a box with rounded corners; a disc's box is a point."""

    x: Lanes  # the centre at time `since`; the body goes straight from there
    y: Lanes
    z: Lanes
    vx: Lanes
    vy: Lanes
    vz: Lanes
    since: Lanes
    angle: Lanes
    spin: Lanes  # in space, the first of its three components
    spin_y: Lanes
    spin_z: Lanes
    position: Annotated[Vec, Span(2, 3, "x")]
    velocity: Annotated[Vec, Span(2, 3, "vx")]
    rotation: Annotated[Vec, Span(1, 3, "spin")]
    present: Lanes
    absence: Lanes  # NEVER if it is not present, to be added to distances

    radius: Lanes
    half_width: Lanes
    half_height: Lanes
    cos: Lanes  # of a box's angle
    sin: Lanes
    inverse_mass: Lanes
    inverse_inertia: Lanes
    friction: Lanes
    restitution: Lanes
    damping: Lanes
    early_drag: Lanes  # damping's factor from the velocity at a tick's start to its mean over the tick
    late_drag: Lanes  # and from that mean to the velocity at its end
    by_centre: Lanes  # a region's: whether it takes a body's centre to enter it, or just any part
    exit_x: Lanes  # a teleport's
    exit_y: Lanes
    exit_z: Lanes
    exit: Annotated[Vec, Span(2, 3, "exit_x")]

    onset: Lanes  # when noise starts
    onset_tick: Lanes  # the first tick that begins no earlier
    first_turn: Lanes  # the SD of the turn at that tick, against that of a later one
    heading_noise: Lanes
    direction_noise: Lanes
    strength_noise: Lanes
    aim_noise: Lanes
    normal_noise: Lanes
    restitution_noise: Lanes
    leaving_mean: Lanes  # of the factor on its speed as it leaves a marked body, before that is cut at zero
    leaving_sd: Lanes
    leaving_cut: Lanes  # the share of that distribution that is below zero
    leaving_noise: Lanes  # whether the factor can differ from 1
    marked: Lanes
    clinging: Lanes  # it has pressed on a marked body, and not left it
    left_at: Lanes
    leavings: Lanes
    key_high: Lanes  # the address of this body's noise in this sample, as 24 bits and 8, which any float can hold
    key_low: Lanes
    bounces: Lanes

    start_x: Lanes
    start_y: Lanes
    start_z: Lanes
    start: Annotated[Vec, Span(2, 3, "start_x")]
    drop: Lanes  # the furthest that it has been below its start, times the strength of gravity
    freed: Lanes  # when it left the recording: NEVER while it follows one
    supported: Lanes  # something bore its weight in this tick
    bounced_at: Lanes  # times on the scene's clock
    jumped_at: Lanes
    impact_at: Lanes  # the latest impact with anything, noisy or not

    kick_x: Lanes  # what the solver has decided so far; zero between rounds
    kick_y: Lanes
    kick_spin: Lanes
    struck: Lanes
    rebounding: Lanes  # from a marked body
    beside: Lanes  # one, at the tick's start


class History(Record):
    """What an outcome may ask about one pair, in times on the scene's clock."""

    first: Lanes  # when they first touched, or the body first entered
    inside: Lanes
    crossed: Lanes  # when the body last entered or left
    crossed_in_tick: Lanes  # the same, within this tick
    longest: Lanes  # the longest stay that has ended
    nearest: Lanes  # the least gap so far


class Pair(Record):
    """Two things that may meet. The first is a movable disc."""

    first: int
    second: int
    role: int  # SOLID, REGION or TELEPORT
    boxed: int  # whether the second has corners
    history: int  # its index among the histories, or -1


class Cue(Record):
    """A contact in the recording. From `tick` to `until`, if either body is off the recording then both are."""

    first: int
    second: int
    tick: int
    until: int


class Bounds(Record):
    """Upper bounds on one body over all lanes. They decide only when its pairs are looked at."""

    radius: float
    speed: float
    stride: float  # the distance that it can go in a tick


class Contact(Record):
    """A pair that is near in some lane."""

    when: Lanes  # its next event in this tick, or NEVER
    touching: Lanes
    nx: Lanes  # from the second towards the first
    ny: Lanes
    gap: Lanes
    closing: Lanes  # speed of approach
    sliding: Lanes
    tolerance: Lanes
    bounce: Lanes  # the restitution that applies: 0 for an impact below the threshold
    needed: Lanes  # the change in normal speed that the solver must bring about
    normal_mass: Lanes  # 0 in a lane where the contact takes no part in this round
    tangent_mass: Lanes
    friction: Lanes
    impulse: Lanes
    tangent_impulse: Lanes


class Entry(Record):
    """A line of the log: an impact, a lasting contact, or an entry into a region."""

    time: Lanes
    until: Lanes


class Index(Record):
    value: int


class Loop(Record):
    """The scalars of the tick loop."""

    movers: int  # the movable bodies come first
    forced: int  # whether any lane has gravity, damping, friction or spin
    leaving: int  # whether any lane has noise on leaving a body
    colliding: int  # or on the impulses of collisions
    wandering: int  # or on its heading, where the game solver has looked
    block: int  # which group of lanes is running
    ticks: int  # how many ticks that group has run in this call
    frame: int  # the next frame of output
    near: int  # how many pairs are near
    playing: int  # how many of those are touching or have an event to come
    solving: int  # how many of those are in this round
    round: int
    work: int  # pairs and bodies handled since the caller last had control
    logged: int
    wanting: int  # how many contacts there was no room for


class World(NamedTuple):
    """Everything that a stage of the engine can reach."""

    loop: Loop
    clock: Clock
    bodies: Table[Body]
    histories: Table[History]
    pairs: Table[Pair]
    by_mover: Table[Index]  # where each movable body's pairs start in this same list, then its length, then those
    bounds: Table[Bounds]
    due: Table[Index]  # for each pair, the first tick at which it might be near
    changed: Table[Index]  # for each body, the last round in which its path changed
    near: Table[Index]  # for each contact, its pair
    in_play: Table[Index]  # for each contact, whether it is touching or has an event to come, in some lane
    playing: Table[Index]  # the contacts that are in play
    solving: Table[Index]  # the contacts in this round
    contacts: Table[Contact]
    quantiles: Table[Cell]  # of the standard normal distribution
    cues: Table[Cue]
    recording: Table[Cell]  # x, y, vx and vy, for each movable body, at the end of each tick
    log: Table[Entry]  # kept only when all lanes run the same sample
    log_pairs: Table[Index]  # for each entry, its first body x the number of bodies + its second
    last_entry: Table[Index]  # by the same number, the latest entry + 1
