"""Random stacks, their exact statics, and the same stacks in Box2D and MuJoCo."""

import itertools

import numpy as np

GRAVITY, FRICTION, DURATION = 10, 0.5, 4
FALL = 0.125
"""A block has fallen once it has dropped by a quarter of its height."""
CLEAR = 0.02
"""Stacks nearer than this share of a width to tipping are not judged."""


def tower(dimension, count, sd=0.2, **rest):
    """Blocks of width 1 and height 0.5, with sideways noise."""
    flat = dimension - 1
    bodies = {f"b{n}": {"box": [1] * flat + [0.5], "position": [0] * flat + [0.25 + 0.5 * n]} for n in range(count)}
    bodies["floor"] = {"box": [40] * flat + [1], "position": [0] * flat + [-0.5], "fixed": True}
    content = {"kind": "scene", "duration": DURATION, "gravity": [0] * flat + [-GRAVITY], "bodies": bodies}
    return content | {"noise": {"position": [sd] * flat + [0]}, "material": {"friction": FRICTION}} | rest


def margin(centres, widths=1, masses=1, yaws=0):
    """How far inside its support the load on each block is, at the least. It is negative if the stack must fall.

    `centres` has each block's horizontal coordinates, from the bottom up. A load is inside the overlap of two faces
    if it is inside both.
    """
    widths = np.broadcast_to(widths, centres.shape)
    masses, yaws = (np.broadcast_to(values, len(centres)) for values in (masses, yaws))
    least = np.inf
    for upper in range(len(centres)):
        load = np.average(centres[upper:], axis=0, weights=masses[upper:])
        for block in range(max(upper - 1, 0), upper + 1):
            cos, sin = np.cos(np.radians(yaws[block])), np.sin(np.radians(yaws[block]))
            frame = np.array([[cos, sin], [-sin, cos]])[: len(load), : len(load)]
            least = min(least, (widths[block] / 2 - abs(frame @ (load - centres[block]))).min())
    return least


def agreement(fell, margins):
    clear = np.abs(margins) > CLEAR
    return float(np.mean(np.asarray(fell)[clear] == (np.asarray(margins)[clear] < 0)))


def _watch(advance, heights, rate, stop):
    """Whether a block fell. The run is looked at ten times a second, and can stop at a fall."""
    start, fell = heights(), False
    for _ in range(10 * DURATION):
        awake = advance(rate // 10)
        fell = fell or ((stop or not awake) and bool((start - heights()).max() > FALL))
        if not awake or (fell and stop):
            break
    return fell or bool((start - heights()).max() > FALL)


def box2d_fell(centres, rate, iterations, stop=False):
    """Box2D's polygons have a skin, so blocks are that much smaller and start in touch."""
    import Box2D

    world, skin = Box2D.b2World(gravity=(0, -GRAVITY), doSleep=True), Box2D.b2_polygonRadius
    world.continuousPhysics = False
    world.CreateStaticBody(position=(0, -0.5)).CreatePolygonFixture(box=(20, 0.5), friction=FRICTION)
    blocks = [world.CreateDynamicBody(position=(float(x), 0.25 + 0.5 * n + skin)) for n, (x,) in enumerate(centres)]
    for block in blocks:
        block.CreatePolygonFixture(box=(0.5, 0.25 - 0.75 * skin), density=1, friction=FRICTION)

    def advance(steps):
        for _ in itertools.repeat(None, steps):
            world.Step(1 / rate, iterations, 1)
        return any(block.awake for block in blocks)

    return _watch(advance, lambda: np.array([block.position.y for block in blocks]), rate, stop)


class Mujoco:
    """One model, used again for each stack."""

    def __init__(self, count, rate, cone="pyramidal"):
        import mujoco

        blocks = "".join(
            f'<body pos="0 0 {0.25 + 0.5 * n}"><freejoint/><geom type="box" size=".5 .5 .25"/></body>'
            for n in range(count)
        )
        self.mujoco, self.rate = mujoco, rate
        self.model = mujoco.MjModel.from_xml_string(
            f'<mujoco><option timestep="{1 / rate}" gravity="0 0 -{GRAVITY}" cone="{cone}">'
            '<flag sleep="enable"/></option>'
            f'<default><geom friction="{FRICTION}"/></default>'
            f'<worldbody><geom type="plane" size="20 20 1"/>{blocks}</worldbody></mujoco>'
        )
        self.data = mujoco.MjData(self.model)

    def fell(self, centres, stop=False):
        self.mujoco.mj_resetData(self.model, self.data)
        poses = self.data.qpos.reshape(-1, 7)
        poses[:, :2] = centres

        def advance(steps):
            self.mujoco.mj_step(self.model, self.data, steps)
            return bool((self.data.tree_asleep < 0).any())

        return _watch(advance, poses[:, 2].copy, self.rate, stop)
