"""Noisy Plinko drops beside pymunk, on random boards."""

import math
import random
import statistics
from functools import partial

import numpy as np
import pymunk

import simmel
from benchmarks.measuring import Row, against, seconds
from simmel.studies.published.beller_2025_plinko_prediction import HOLES, NOISE, Obstacle, drop

CHECKED, TIMED = range(100, 200), range(100, 108)
RATES, CONVERGED = range(60, 1980, 60), 15_360
"""pymunk's steps a second: those to choose from, and those that give the reference."""
SAMPLES, PEER_SAMPLES = 4000, 30
_OBSTACLE, _FLOOR, _BALL = 1, 2, 3


def run():
    rate, accuracy = matching_rate()
    yield accuracy
    ours, theirs, rng = [], [], random.Random(0)
    for board in map(random_board, TIMED):
        peer = PymunkBoard(board, rate, rng)
        for hole in HOLES:
            predict = partial(simmel.predict, simmel.load(drop(board, hole)), samples=SAMPLES, workers=1)
            ours.append(seconds(predict, 3) / SAMPLES)
            theirs.append(seconds(partial(peer.drops, hole, PEER_SAMPLES), 3) / PEER_SAMPLES)
    peer_name = f"pymunk at {rate} steps a second"
    yield against("a noisy Plinko drop on one core", statistics.mean(ours), statistics.mean(theirs), peer_name, 30)


def matching_rate():
    """The fewest steps a second at which pymunk's noise-free landings are typically as near its converged ones."""
    items = [(random_board(seed), hole) for seed in CHECKED for hole in HOLES]
    reference = pymunk_landings(items, CONVERGED)
    ours = np.median(abs(landings(items) - reference))
    for rate in RATES:
        if (theirs := np.median(abs(pymunk_landings(items, rate) - reference))) <= ours:
            break
    return rate, Row(f"median error of {len(items)} noise-free landings", f"{ours:.2f} px; pymunk {theirs:.2f} px")


def landings(items, **settings):
    scenes = (simmel.load(drop(board, hole) | {"noise": {}} | settings) for board, hole in items)
    return np.array([simmel.predict(scene).mean for scene in scenes])


def pymunk_landings(items, rate):
    return np.array([PymunkBoard(board, rate).drop(hole) for board, hole in items])


def random_board(seed):
    """A triangle, a square and a pentagon, each near its own place on a grid under the holes."""
    rng = random.Random(seed)
    places = rng.sample([(x, y) for x in HOLES.values() for y in (225, 350, 475)], 3)
    return {
        f"sides{sides}": Obstacle(sides, x + rng.uniform(-10, 10), y + rng.uniform(-10, 10), rng.uniform(0, math.tau))
        for sides, (x, y) in enumerate(places, 3)
    }


class PymunkBoard:
    """One space serves every drop. With an `rng`, drops have the study's noise."""

    def __init__(self, board, rate, rng=None):
        self.rate, self.rng, self.landed = rate, rng, False
        self.space = space = pymunk.Space()
        space.gravity = (0, -1500)
        edges = [50, *(x + side for x in HOLES.values() for side in (-30, 30)), 650]
        lids = [((start, 600), (end, 600)) for start, end in zip(edges[::2], edges[1::2], strict=True)]
        for ends in [*lids, ((50, 100), (50, 600)), ((650, 100), (650, 600))]:
            self._add(pymunk.Segment(space.static_body, *ends, 2), 0, 0.5, 0.9)
        self._add(pymunk.Segment(space.static_body, (50, 80), (650, 80), 20), _FLOOR)
        for obstacle in board.values():
            turns = [math.tau * k / obstacle.n_sides for k in range(obstacle.n_sides)]
            corners = [pymunk.Vec2d(50 * math.sin(a), 50 * math.cos(a)).rotated(obstacle.rotation) for a in turns]
            centre = pymunk.Vec2d(obstacle.x, obstacle.y)
            self._add(pymunk.Poly(space.static_body, [centre + corner for corner in corners]), _OBSTACLE)
        self.ball = pymunk.Body(10, pymunk.moment_for_circle(10, 0, 25))
        space.add(self.ball)
        self._add(pymunk.Circle(self.ball, 25), _BALL, 0.9, 0.9)
        space.on_collision(_BALL, _FLOOR, begin=self._land)
        if rng:
            space.on_collision(_BALL, _OBSTACLE, separate=self.leave)

    def _add(self, shape, kind, elasticity=0, friction=0):
        shape.collision_type, shape.elasticity, shape.friction = kind, elasticity, friction
        self.space.add(shape)

    def _land(self, *_):
        self.landed, self.ball.velocity = True, (0, 0)

    def leave(self, *_):
        self.ball.velocity *= abs(self.rng.gauss(0, NOISE["leaving_sd"]))

    def stepper(self):
        return self.space.step

    def drops(self, hole, count):
        return [self.drop(hole) for _ in range(count)]

    def drop(self, hole):
        ball, dt = self.ball, 1 / self.rate
        ball.position = HOLES[hole], 625
        self.space.step(1e-9)  # ends the last drop's contacts
        turn = self.rng.gauss(0, NOISE["direction"]) if self.rng else 0
        ball.position, ball.velocity = (HOLES[hole], 625), pymunk.Vec2d(0, -100).rotated_degrees(turn)
        ball.angular_velocity, self.landed, step = 0, False, self.stepper()
        for _ in range(10 * self.rate):
            step(dt)
            if self.landed:
                break
        return ball.position.x
