"""A program and a question, as a `Process` for the samplers."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.running import checkpoint
from simmel.inference.process import Ints, Noise, Runs
from simmel.programs.lanes import Block, Ledger, One, Stopped
from simmel.programs.many import Many, Parted
from simmel.programs.trace import Lanes, Setting, Trace

if TYPE_CHECKING:
    from simmel.programs.program import Program

Reader = Callable[[Trace], Sequence[Any]]

FEWEST_TOGETHER = 8
"""Fewer runs than this are faster one by one."""
_BLOCK = 128


@dataclass(frozen=True)
class Runner:
    """Runs the program under `setting`, and hands each trace to `read`. A batch has at least `fewest` runs."""

    program: "Program"
    setting: Setting
    read: Reader
    fewest: float
    chunk = 2**16

    def __call__(self, noise: Noise, stage: range | None = None) -> Runs:
        ledger, waiting, singles = Ledger(noise, stage), [np.arange(noise.count)], list[Ints]()
        merges: bool | None = None  # tried once the runs first part, and given up at the first error
        while waiting:
            checkpoint()
            lanes = waiting.pop()
            if len(lanes) < self.fewest:
                singles.append(lanes)
                continue
            left, keys = self._together(Many(ledger, lanes, bool(merges)))
            if len(left) and (merges if keys is None else merges is None):
                merges = not merges
                waiting.append(left)
            elif len(left):
                groups = [left] if keys is None else list(_groups(left, keys))
                (waiting if len(groups) > 1 else singles).extend(groups)
        if singles:
            self._one_by_one(ledger, np.sort(np.concatenate(singles)))
        return ledger.runs()

    def _run(self, lanes: Lanes) -> None:
        trace = Trace(lanes, self.setting)
        with contextlib.suppress(Stopped):
            self.program.run(trace)
            trace.close()
            lanes.finish(self.read(trace) if lanes.ledger.stage is None else [])

    def _together(self, many: Many) -> tuple[Ints, Any]:
        """Run a batch, and give the lanes that must start again, with the keys that group them.

        After an error there are no keys. Single runs show whether it is real.
        """
        try:
            with np.errstate(all="raise", under="ignore"):
                self._run(many)
            return many.lanes[:0], None
        except Parted as parted:
            keys = parted.keys
        except Exception:
            keys = None
        alive = slice(None) if many.alive is None else many.alive
        return many.lanes[alive], None if keys is None else keys[alive]

    def _one_by_one(self, ledger: Ledger, lanes: Ints) -> None:
        for start in range(0, len(lanes), _BLOCK):
            block = Block(ledger.noise, lanes[start : start + _BLOCK])
            for place in range(len(block.lanes)):
                checkpoint()
                self._run(One(ledger, block, place))


def _groups(lanes: Ints, keys: Any) -> Iterator[Ints]:
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    yield from np.split(lanes[order], np.flatnonzero(keys[1:] != keys[:-1]) + 1)
