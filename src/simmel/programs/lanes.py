"""Where a program runs. `One` is a single run on ordinary Python values; `Many` offers the same for a batch of runs."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from simmel.inference.process import Ints, Noise, Obstacles, Runs, joined

if TYPE_CHECKING:
    from simmel.programs.families import Family

Result = TypeVar("Result")
_ARRAYS = (np.generic, np.ndarray)


class Stopped(BaseException):
    """No run is left: the evidence ruled them out, or their stage is over."""


class Ledger:
    """Collects what comes of each lane, in whatever order they end."""

    def __init__(self, noise: Noise, stage: range | None) -> None:
        self.noise, self.stage, self.obstacles, self.unfinished = noise, stage, Obstacles(), False
        self._log_weights = np.full(noise.count, -np.inf)
        self._earlier = self._log_weights if stage is None else np.zeros(noise.count)
        self._lanes: list[Ints] = []
        self._readings: list[list[Any]] = []

    def enter(self, lanes: Ints, log_weights: Any, earlier: Any, readings: Sequence[Any]) -> None:
        self._log_weights[lanes] = log_weights
        if self.stage is not None:
            self._earlier[lanes] = earlier
        elif readings:
            self._lanes.append(lanes)
            self._readings.append(
                [one if type(one) is np.ndarray else np.array([one]).repeat(len(lanes)) for one in readings]
            )

    def runs(self) -> Runs:
        order = np.argsort(np.concatenate(self._lanes)) if len(self._lanes) > 1 else slice(None)
        readings = [joined(parts)[order] for parts in zip(*self._readings, strict=True)]
        return Runs(self._log_weights, readings, self.obstacles, self._earlier, self.unfinished)


class Block:
    """The noise of some lanes that run one by one. It is fetched for all of them at once, which costs no more."""

    def __init__(self, noise: Noise, lanes: Ints) -> None:
        self._noise, self.lanes = noise, lanes
        self._columns: dict[tuple[str, str], list[Any]] = {}
        self._choices: dict[str, tuple[type, tuple[Any, ...], list[Any]]] = {}

    def column(self, view: str, name: str) -> list[Any]:
        if (found := self._columns.get((view, name))) is None:
            found = self._columns[view, name] = getattr(self._noise, view)(name, self.lanes).tolist()
        return found

    def draws(self, name: str, family: "Family", parameters: tuple[Any, ...]) -> list[Any]:
        """A choice's draw in every lane, if its distribution is valid, and is the first that it had. Else nothing."""
        if (first := self._choices.get(name)) is None:
            self._choices[name] = type(family), parameters, []
            return []
        if first[0] is not type(family) or first[1] != parameters:
            return []
        if not first[2] and family.invertible and family.valid(*parameters):
            noise = np.array(self.column(family.view, name))
            first[2].extend(np.broadcast_to(family.from_noise(noise, *parameters), len(noise)).tolist())
        return first[2]


class One:
    """A single run. Arguments called *raw* are scalars here, and may be arrays in `Many`."""

    def __init__(self, ledger: Ledger, block: Block, place: int) -> None:
        self.ledger, self._block, self._place = ledger, block, place
        self._total = self._earlier = 0.0
        self._observations, self._over = 0, False

    @property
    def _lane(self) -> Ints:
        return self._block.lanes[self._place : self._place + 1]

    def noise(self, view: str, name: str) -> Any:
        """The raw noise behind a name. `view` is a method of `Noise`."""
        return self._block.column(view, name)[self._place]

    def foreseen(self, name: str, family: "Family", parameters: tuple[Any, ...]) -> Any:
        """The raw draw of a choice if it was made along with those of other runs."""
        draws = None if self.ledger.noise.divide else self._block.draws(name, family, parameters)
        return draws[self._place] if draws else None

    def divide(self, name: str, cuts: Any, where: Any = True) -> None:
        """Pass on to `Noise.divide`. The runs that it drops end at the next `carry_on`."""
        if where and self.ledger.noise.divide:
            self._over |= bool(self.ledger.noise.divide(name, self._lane, cuts)[0])

    def carry_on(self) -> None:
        """Leave out the runs that have ended. Raw values from before are no longer valid."""
        if self._over:
            raise Stopped

    def wrap(self, value: Any) -> Any:
        """A raw value as the program sees it."""
        return value.item() if isinstance(value, _ARRAYS) else value

    def always(self, truth: Any) -> bool:
        """Whether something raw is true in every run that is under way."""
        return bool(truth)

    def pick(self, condition: Any, then: Any, otherwise: Any) -> Any:
        return then if condition else otherwise

    def here(self) -> Any:
        """True in the runs that are under way."""
        return True

    def once(self, effect: Callable[..., Result], *arguments: Any) -> Result:
        """Do something that must happen only once in each run."""
        return effect(*arguments)

    def remember(self, known: dict[Any, Any], key: Any, compute: Callable[[], Any], pure: Callable[[], bool]) -> Any:
        """The value under `key`, computed for the runs that lack it. A `pure` computation can safely be repeated."""
        if key not in known:
            known[key] = compute()
        return known[key]

    def weigh(self, piece: str, possible: Any, log_weight: Any = 0.0) -> None:
        """Take in one observation, from raw values."""
        self.ledger.obstacles[piece, bool(possible)] += 1
        self._total += log_weight if possible else -math.inf
        self._observations += 1
        stage = self.ledger.stage
        if stage and self._observations <= stage.start:
            self._earlier = self._total
        if possible and stage and self._observations == stage.stop:
            self.ledger.unfinished = True
            self.finish([])
        self._over |= not possible
        self.carry_on()

    def finish(self, readings: Sequence[Any]) -> None:
        if not self._over:
            self.ledger.enter(self._lane, self._total, self._earlier, readings)
        self._over = True
