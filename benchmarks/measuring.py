"""Timing, and the rows of the report."""

import statistics
import subprocess
import sys
import time
from typing import NamedTuple


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None

    @property
    def cells(self):
        return [self.what, self.measured, self.target + " **missed**" * (self.met is False)]


def seconds(work, repeats=5):
    """The median wall time of `work`, after one call to warm up."""
    work()
    return statistics.median(once(work) for _ in range(repeats))


def once(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*arguments, env=None):
    """Run `simmel` in a new process."""
    return subprocess.run(
        [sys.executable, "-m", "simmel", *arguments], env=env, capture_output=True, text=True, check=True
    )


def duration(time):
    unit, factor = ("s", 1) if time >= 1 else ("ms", 1e3) if time >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{time * factor:.3g}'):g} {unit}"


def at_most(what, time, limit):
    return Row(what, duration(time), duration(limit), time <= limit)


def against(what, ours, theirs, peer, floor=2):
    """A ratio to a peer, from two times taken in the same run."""
    ratio = theirs / ours
    measured = f"{duration(ours)}; {peer} {duration(theirs)}: **{float(f'{ratio:.3g}'):g} times**"
    return Row(what, measured, f"{floor:g} times", ratio >= floor)
