"""The solver for liquids in NumPy, with SciPy's neighbour search: the same equations, constants and step.

Several samples run at once, side by side. Lists of pairs are kept until a particle has gone half of the skin, each pair
is visited once, and only edges that are near a particle are looked at. Walls are fixed, and there is one liquid.
"""

import numpy as np
from scipy.spatial import cKDTree

from simmel.physics.particles import flowing
from simmel.physics.particles.sph import state as k

APART = 5000


class Batch:
    def __init__(self, setups):
        first = setups[0]
        self.shape = len(setups), first.start.shape[1]
        self.x, self.y = np.hstack([own.start[:2] for own in setups]).astype(np.float32)
        self.vx, self.vy = np.zeros_like(self.x), np.zeros_like(self.x)
        self.density = np.full_like(self.x, k.REST)
        self.offset = np.repeat(APART * np.arange(len(setups)), self.shape[1])
        x, y, angle = first.poses[0, first.owners, :3].T
        starts = (first.edges[:, 0] + 1j * first.edges[:, 1]) * np.exp(1j * angle) + x + 1j * y
        ways = (first.edges[:, 2] + 1j * first.edges[:, 3]) * np.exp(1j * angle)
        self.edges = np.array([starts.real, starts.imag, ways.real, ways.imag, first.edges[:, 4]], np.float32)
        self.relist()

    def relist(self):
        tree = cKDTree(np.column_stack([self.x + self.offset, self.y]), balanced_tree=False, compact_nodes=False)
        self.i, self.j = tree.query_pairs(k.REACH + k.SKIN, output_type="ndarray").T.copy()
        ex, ey, tx, ty, length = self.edges[:, :, None]
        along, out = (self.x - ex) * tx + (self.y - ey) * ty, (self.x - ex) * ty - (self.y - ey) * tx
        reach = k.WALL_REACH + k.SKIN
        edge, self.near = np.nonzero((along > -reach) & (along < length + reach) & (out > -k.SKIN) & (out < reach))
        self.near_edges, self.anchor = self.edges[:, edge], (self.x.copy(), self.y.copy())

    def gather(self, index, values):
        return np.bincount(index, values, len(self.x)).astype(np.float32)

    def walls(self):
        ex, ey, tx, ty, length = self.near_edges
        dx, dy = self.x[self.near] - ex, self.y[self.near] - ey
        along, out = dx * tx + dy * ty, dx * ty - dy * tx
        facing = out > 0
        past, out, tx, ty = (along - np.clip(along, 0, length))[facing], out[facing], tx[facing], ty[facing]
        gap = np.sqrt(out * out + past * past)
        return self.near[facing], gap, (out * ty + past * tx) / gap, (past * ty - out * tx) / gap

    def step(self, physics, thickness, drag, step):
        i, j, (near, gap, nx, ny) = self.i, self.j, self.walls()
        least = np.full_like(self.x, k.WALL_REACH)
        np.minimum.at(least, near, gap)
        dx, dy = self.x.take(i) - self.x.take(j), self.y.take(i) - self.y.take(j)
        rest = np.maximum(1 - np.sqrt(dx * dx + dy * dy) / k.REACH, 0)
        slope = rest * rest * rest
        weight, wall = slope * rest * (5 - 4 * rest), 1 - least / k.WALL_REACH
        density = k.PEAK * (1 + self.gather(i, weight) + self.gather(j, weight)) + 0.5 * wall * wall * wall
        bulk = k.BULK / (physics.sound * step) * np.minimum(density - self.density, 0.1)
        pressure, self.density = physics.stiffness * np.maximum(density - k.REST + bulk, 0), density
        parting = (self.vx.take(i) - self.vx.take(j)) * dx + (self.vy.take(i) - self.vy.take(j)) * dy
        push = (pressure.take(i) + pressure.take(j) - thickness**2 * parting) * slope
        push += k.CORE_STIFFNESS * physics.sound**2 / k.SLOPE * np.maximum(slope - k.CORE, 0)
        fx, fy = push * dx, push * dy
        vx = physics.keep * self.vx + step * (k.SLOPE * (self.gather(i, fx) - self.gather(j, fx)) + physics.gravity_x)
        vy = physics.keep * self.vy + step * (k.SLOPE * (self.gather(i, fy) - self.gather(j, fy)) + physics.gravity_y)
        own = gap == least[near]
        n, ox, oy = near[own], nx[own], ny[own]
        gain = wall[n] ** 2 * (1.5 / k.WALL_REACH * step)
        push, slip = gain * pressure[n], (vy[n] * ox - vx[n] * oy) * 2 * gain * drag / (2 * gain * drag + gap[own])
        vx[n] += push * ox + slip * oy
        vy[n] += push * oy - slip * ox
        slowest = (k.CLEARANCE - gap) / step * np.where(gap < k.CLEARANCE, 0.1, 1)
        for _ in range(4):
            lacking = slowest - vx[near] * nx - vy[near] * ny
            if not len(hit := np.flatnonzero(lacking > 1e-3 / step)):
                break
            vx[near[hit]] += lacking[hit] * nx[hit]
            vy[near[hit]] += lacking[hit] * ny[hit]
        self.x, self.y, self.vx, self.vy = self.x + step * vx, self.y + step * vy, vx, vy
        if ((self.x - self.anchor[0]) ** 2 + (self.y - self.anchor[1]) ** 2).max() > (k.SKIN / 2) ** 2:
            self.relist()


def run(setups):
    """The final x and y, by sample and particle."""
    batch, first, sound = Batch(setups), setups[0], flowing.SETTLING * flowing.COURANT
    for _ in range(flowing.SETTLING):
        batch.step(k.Physics(0, 0, sound**2, sound, 0, flowing.SETTLING_KEEP, False), 0, 0, 1 / flowing.SETTLING)
    batch.vx[:], batch.vy[:] = np.hstack([own.start[2:] for own in setups])
    physics, (_, thickness, drag, *_) = first.physics(slice(None)), first.dials[0, 0].tolist()
    for _ in range(len(first.viscosities) * physics.steps):
        batch.step(physics, thickness, drag, 1 / physics.steps)
    return batch.x.reshape(batch.shape), batch.y.reshape(batch.shape)
