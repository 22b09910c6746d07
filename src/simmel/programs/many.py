"""Many runs of a program at once, as arrays.

When the runs disagree at a branch, they are parted and each group starts again. Inside a pure memoised function that is
not needed: the function is called once for each branch, with the other lanes masked, and the results are merged.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simmel.core.expressions import Values
from simmel.inference.kernels import select
from simmel.inference.process import Ints
from simmel.programs.batch import Batch, is_numpy, kind_of, raw
from simmel.programs.lanes import Ledger, Result, Stopped

_MOST_BRANCHES = 32
"""A memoised function with more branches than this parts the runs instead."""
_MOST_CELLS = 10_000_000
"""Runs that draw more noise than this between them are halved, to bound the memory."""


UNBOUND: Any = object()


class Variables(tuple[Any, ...]):
    """Values that are merged one by one. One that is `UNBOUND` after any branch stays so."""


class Parted(BaseException):
    """The runs cannot go on together. Those with equal `keys` can."""

    def __init__(self, keys: Values) -> None:
        self.keys = keys


@dataclass
class _Call:
    """A memoised function under way. A branch that waits has its lanes, and the effects that they have already had."""

    pure: Callable[[], bool]
    waiting: list[tuple[Values | None, list[Any]]]
    effects: list[Any] = field(default_factory=list)
    position: int = 0
    branches: int = 1


def _select(condition: Values, then: Any, otherwise: Any) -> Values:
    """`np.where`, which is slow on a random condition, with a faster way for two arrays of floats."""
    if not (type(then) is type(otherwise) is np.ndarray and then.dtype == otherwise.dtype == np.float64):
        return np.asarray(np.where(condition, then, otherwise))
    out = np.empty(len(condition))
    select(condition, then, otherwise, out)
    return out


class Many:
    """The methods of `One`, for batches.

    Attributes:
        lanes: those still running.
        merges: whether to merge the branches outside memoised functions too.
        narrowings: for each time that lanes were dropped, the places of those kept. Batches catch up when next used.
    """

    def __init__(self, ledger: Ledger, lanes: Ints, merges: bool = False) -> None:
        self.ledger, self.lanes, self.merges = ledger, lanes, merges
        self.narrowings: list[Ints] = []
        self.alive: Values | None = None
        self._active: Values | None = None
        self._calls: list[_Call] = []
        self._noise: dict[tuple[str, str], Batch] = {}
        self._total: Any = 0.0
        self._earlier: Any = 0.0
        self._observations: Any = 0

    @property
    def is_branching(self) -> bool:
        """Whether the code under way may be run again for other lanes."""
        return bool(self._calls)

    def foreseen(self, name: str, family: Any, parameters: tuple[Any, ...]) -> None:
        return None

    def noise(self, view: str, name: str) -> Any:
        if (view, name) not in self._noise:
            if len(self._noise) * len(self.lanes) > _MOST_CELLS:
                raise Parted(np.arange(len(self.lanes)) < len(self.lanes) // 2)
            self._noise[view, name] = Batch(self, getattr(self.ledger.noise, view)(name, self.lanes))
        return raw(self._noise[view, name])

    def divide(self, name: str, cuts: Any, where: Any = True) -> None:
        if self.ledger.noise.divide:
            places = self._among(where & np.ones(len(self.lanes), bool))
            lost, cuts = np.zeros(len(self.lanes), bool), cuts[places] if np.ndim(cuts) == 2 else cuts
            lost[places] = self.ledger.noise.divide(name, self.lanes[places], cuts)
            self._drop(lost)

    def _drop(self, lost: Values) -> None:
        if np.count_nonzero(lost):
            self.alive = ~lost if self.alive is None else self.alive & ~lost

    def wrap(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.ndim:
            return Batch(self, value)
        return value.item() if isinstance(value, np.generic | np.ndarray) else value

    def _among(self, truth: Any) -> Any:
        return truth if self._active is None else truth & self._active

    def always(self, truth: Any) -> bool:
        return truth is True or not np.count_nonzero(self._among(np.logical_not(truth)))

    def agree(self, data: Values) -> Any:
        """The value in the first lane under way. Lanes with another are left for later."""
        first = data[0 if self._active is None else self._active.argmax()]
        others = self._among(data != first)
        if not np.count_nonzero(others):
            return first.item()
        call = self._calls[-1] if self._calls else None
        if call is None or data.dtype.kind == "f" or call.branches >= _MOST_BRANCHES or not call.pure():
            raise Parted(data if self._active is None else np.where(self._active, data, first))
        call.branches += 1
        call.waiting.append((others, call.effects[: call.position]))
        self._active = self._among(~others)
        return first.item()

    def pick(self, condition: Any, then: Any, otherwise: Any) -> Any:
        alike = then.__class__ is otherwise.__class__ and kind_of(then) and kind_of(otherwise)
        if type(condition) is Batch and alike and then is not otherwise:
            return Batch(self, _select(raw(condition), raw(then), raw(otherwise)), is_numpy(then))
        return then if then is otherwise or condition else otherwise

    def here(self) -> Any:
        return True if self._active is None else Batch(self, self._active)

    def once(self, effect: Callable[..., Result], *arguments: Any) -> Result:
        if not self._calls:
            return effect(*arguments)
        call = self._calls[-1]
        if call.position == len(call.effects):
            call.effects.append(effect(*arguments))
        call.position += 1
        return call.effects[call.position - 1]  # type: ignore[no-any-return]

    def remember(self, known: dict[Any, Any], key: Any, compute: Callable[[], Any], pure: Callable[[], bool]) -> Any:
        parts = list(known.get(key, ()))
        if parts and (parts[0][0] is True or not self._among(~raw(parts[0][0])).any()):
            return parts[0][1]
        outside = self._active
        try:
            parts += self._branches(compute, pure, self._among(~raw(parts[0][0])) if parts else outside)
        finally:
            self._active = outside
        known[key] = [merged := self._merged(parts)]
        self.carry_on()
        return merged[1]

    def _branches(
        self, compute: Callable[[], Any], pure: Callable[[], bool], lanes: Values | None
    ) -> list[tuple[Any, Any]]:
        """Where each branch was taken, and its result."""
        call, results = _Call(pure, [(lanes, [])]), []
        self._calls.append(call)
        try:
            while call.waiting:
                (self._active, call.effects), call.position = call.waiting.pop(), 0
                try:
                    result = compute()
                except Stopped:
                    continue
                results.append((self.here(), result))
        finally:
            self._calls.pop()
        return results

    def _merged(self, parts: list[tuple[Any, Any]]) -> tuple[Any, Any]:
        if not parts:
            raise Stopped
        covered, value = parts[0]
        for where, other in parts[1:]:
            covered, value = Batch(self, raw(covered) | raw(where)), self._either(where, other, value)
        return True if covered is True or raw(covered).all() else covered, value

    def _either(self, where: Any, then: Any, otherwise: Any) -> Any:
        if type(then) is Variables:
            return Variables(self._either(where, *pair) for pair in zip(then, otherwise, strict=True))
        if then is UNBOUND or otherwise is UNBOUND:
            return UNBOUND
        if then is not otherwise and not (
            then.__class__ is otherwise.__class__ and kind_of(then) and kind_of(otherwise)
        ):
            raise Parted(raw(where))
        return self.pick(where, then, otherwise)

    def weigh(self, piece: str, possible: Any, log_weight: Any = 0.0) -> None:
        possible = possible if np.ndim(possible) else np.full(len(self.lanes), possible)
        passed, lost = self._among(possible), self._among(~possible)
        self.ledger.obstacles[piece, True] += int(np.count_nonzero(passed))
        self.ledger.obstacles[piece, False] += int(np.count_nonzero(lost))
        if type(log_weight) is np.ndarray or log_weight:
            self._total = self.wrap(raw(self._total) + np.where(passed, log_weight, 0.0))
        if self.ledger.stage:
            lost = lost | self._end_stage(passed, self.ledger.stage)
        self._drop(lost)
        self.carry_on()

    def _end_stage(self, passed: Values, stage: range) -> Values:
        """Enter the lanes that have had the stage's last observation, and say which they are."""
        count = raw(self._observations) + passed
        total, earlier = np.broadcast_to(raw(self._total), len(passed)), raw(self._earlier)
        self._observations = Batch(self, count)
        self._earlier = Batch(self, np.where(count <= stage.start, total, earlier))
        if (ended := passed & (count == stage.stop)).any():
            self.ledger.unfinished = True
            self.ledger.enter(self.lanes[ended], total[ended], raw(self._earlier)[ended], [])
        return np.asarray(ended)

    def carry_on(self) -> None:
        """Leave out the lanes that have ended: by the mask inside a memoised function, and for good outside."""
        if self.alive is None:
            return
        if not np.count_nonzero(self._among(self.alive)):
            raise Stopped
        if self._calls:
            self._active = self._among(self.alive)
        else:
            self.narrowings.append(np.flatnonzero(self.alive))
            self.lanes, self.alive = self.lanes.take(self.narrowings[-1]), None

    def finish(self, readings: Sequence[Any]) -> None:
        self.ledger.enter(self.lanes, raw(self._total), raw(self._earlier), list(map(raw, readings)))
