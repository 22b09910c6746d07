"""Explaining in words, and by force dynamics, on one core."""

from functools import partial

import simmel
from benchmarks.measuring import Row, duration, seconds

CASES = (
    ("chain", {}, "words"),
    ("chain", {}, "force-dynamics"),
    ("tower", {}, "words"),
    ("fire", {"fire": True}, "words"),
)


def run():
    for name, see, definition in CASES:
        ask = partial(simmel.explain, simmel.example(name), see=see, definition=definition, workers=1)
        yield Row(f"`{name}`, {definition}", duration(seconds(ask, repeats=3)))
