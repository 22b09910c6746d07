"""Learning one world's laws of force, on one core. Loading and reading the table are included."""

from functools import partial

import numpy as np

import simmel
from benchmarks.measuring import Row, at_most, duration, seconds
from simmel.studies.published.ullman_2018_learning_physics import draw_laws, draw_table, film, theory_of


def _learn(table, rows):
    return simmel.learn(theory_of(table), rows, workers=1)


def _world(number, length):
    random = np.random.default_rng(number)
    laws, table = draw_laws(random), draw_table(random) | {"duration": length}
    return table, film(table, laws, {}, random)


def run():
    for length in (5, 30):
        times = [seconds(partial(_learn, *_world(number, length)), 1) for number in range(5)]
        yield at_most(f"learning the laws of six pucks from {length} s; the slowest of five worlds", max(times), 5)
    answer = _learn(*_world(0, 2))
    yield Row("choosing among 49 pushes", duration(seconds(partial(simmel.probe, answer, workers=1), 3)))
