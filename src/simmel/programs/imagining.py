"""An imagined world of a program, which keeps the noise of the actual one."""

import functools
import operator
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from simmel.programs.batch import raw
from simmel.programs.families import Normal
from simmel.programs.trace import UNSEEN, Distribution, Entry, Setting, Trace

Coupling = Literal["ordered", "reversed", "independent"]
"""Whether a choice whose distribution has changed takes its actual quantile, the opposite one, or a fresh one."""


class Imagined(Trace):
    """Evidence, the program's own included, is about the actual world, and so counts for nothing here.

    The names of the choices whose distributions have changed are added to `disturbed`. `lenders` are the imagined
    worlds from which this one borrows values, so that it must agree with them too.
    """

    draws_freely = False

    def __init__(
        self,
        actual: Trace,
        setting: Setting,
        couplings: Mapping[str, Coupling],
        disturbed: set[str],
        lenders: Sequence[Trace] = (),
    ) -> None:
        super().__init__(actual.lanes, setting)
        self._lenders = lenders
        self._actual, self._couplings, self._disturbed = actual, couplings, disturbed

    def choose(self, name: str, distribution: Distribution, observed: Any = UNSEEN) -> Any:
        return super().choose(name, distribution)

    def weigh(self, piece: str, log_weight: Any) -> None:
        self._count()

    def _enter(self, name: str, value: Any, distribution: Distribution | None = None) -> Any:
        if name in self.setting.falsified:
            value = self.lanes.pick(self.setting.falsified[name], False, value)
        return super()._enter(name, value, distribution)

    def unchanged(self, name: str, distribution: Distribution | None, value: Any) -> Any:
        was = self._actual.entry(name)
        return super().unchanged(name, distribution, value) if was is None else was.value

    def draw(self, name: str, distribution: Distribution, where: Any = True) -> Any:
        entries = [world.entry(name) for world in (self._actual, *self._lenders)]
        drawn = [(entry, entry.distribution) for entry in entries if entry and entry.distribution]
        if not drawn:
            return super().draw(name, distribution)
        sames = [_same(old, distribution) for _, old in drawn]
        for (was, _), same in zip(drawn, sames, strict=True):
            if self.lanes.always(same):
                return was.value
        self._disturbed.add(name)
        value = self._coupled(name, *drawn[0], distribution, np.logical_not(functools.reduce(np.logical_or, sames)))
        for (was, _), same in zip(drawn, sames, strict=True):
            value = self.lanes.pick(self.lanes.wrap(same), was.value, value)
        return value

    def _coupled(self, name: str, was: Entry, old: Distribution, new: Distribution, where: Any) -> Any:
        coupling, invertible = self._couplings.get(name, "ordered"), old.family.invertible and new.family.invertible
        if coupling == "independent" or not invertible:
            return super().draw(
                name if coupling == "ordered" else f"{name}/{coupling}" + "'" * len(self._lenders), new, where
            )
        sign = -1 if coupling == "reversed" else 1
        if isinstance(old.family, Normal) and isinstance(new.family, Normal):
            (mean, sd), (new_mean, new_sd) = old.numbers, new.numbers
            return self.lanes.wrap(new_mean + new_sd * sign * (raw(was.value) - mean) / sd)
        u = self._quantile_kept(name, was, old, new, where, sign)
        return new.family.value(self.lanes, new.family.quantile(np.clip(u, 1e-300, 1 - 2.0**-53), *new.numbers))

    def _quantile_kept(self, name: str, was: Entry, old: Distribution, new: Distribution, where: Any, sign: int) -> Any:
        """A choice that was seen used none of its noise, which now places it within the span of the seen value."""
        low, high = old.family.span(old.family.code(was.value), *old.numbers) if was.seen else (0.0, 1.0)
        start, width = (low if sign > 0 else 1 - low), sign * (high - low)
        if was.seen and old.family.kind == "f":
            return start
        if self.lanes.ledger.noise.divide:
            cuts = new.family.cuts(*new.numbers)
            with np.errstate(all="ignore"):
                cuts = None if cuts is None else (cuts - np.asarray(start)[..., None]) / np.asarray(width)[..., None]
            self.lanes.divide(name, cuts, where)
        return start + width * self.lanes.noise("uniform", name)


class Replayed(Trace):
    """The actual world again, with other noise behind some choices. It keeps its weight to itself."""

    draws_freely = False

    def __init__(self, actual: Trace, redrawn: Collection[str]) -> None:
        super().__init__(actual.lanes, actual.setting)
        self._redrawn, self.misses, self.log_weight = redrawn, 0, 0.0

    def draw(self, name: str, distribution: Distribution, where: Any = True) -> Any:
        return super().draw(f"{name}/redrawn" if name in self._redrawn else name, distribution, where)

    def weigh(self, piece: str, log_weight: Any) -> None:
        self.require(piece, possible := log_weight > -np.inf)
        self.log_weight += self.lanes.wrap(np.where(raw(self.lanes.here()) & possible, log_weight, 0.0))

    def require(self, piece: str, agrees: Any) -> None:
        self._count()
        self.misses += self.lanes.wrap(raw(self.lanes.here()) & np.logical_not(agrees))


def _same(first: Distribution, second: Distribution) -> Any:
    if first.family is not second.family and first.family != second.family:
        return False
    return functools.reduce(operator.and_, map(operator.eq, first.numbers, second.numbers), True)
