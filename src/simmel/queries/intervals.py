"""Arithmetic on numbers that may be only bounded, and may have been sampled."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

_POINT = 1e-12


@dataclass(frozen=True)
class Interval:
    """Limits on a number, which coincide if it is settled. Errors combine as those of independent samples do.

    Attributes:
        error: the standard error of either limit.
        unsettled: the variables whose noise leaves it open.
    """

    low: float
    high: float
    error: float = 0.0
    unsettled: frozenset[str] = frozenset()

    @classmethod
    def at(cls, value: float, error: float = 0.0) -> "Interval":
        return cls(value, value, error)

    @property
    def is_point(self) -> bool:
        return self.high - self.low <= _POINT

    def __add__(self, other: "Interval") -> "Interval":
        error = math.hypot(self.error, other.error)
        return Interval(self.low + other.low, self.high + other.high, error, self.unsettled | other.unsettled)

    def __sub__(self, other: "Interval") -> "Interval":
        return self + Interval(-other.high, -other.low, other.error, other.unsettled)

    def __mul__(self, other: "Interval") -> "Interval":
        """For numbers that cannot be negative."""
        error = math.hypot(self.error * other.high, other.error * self.high)
        return Interval(self.low * other.low, self.high * other.high, error, self.unsettled | other.unsettled)

    def __truediv__(self, other: "Interval") -> "Interval":
        """By a positive number."""
        return self * Interval(1 / other.high, 1 / other.low, other.error / other.low**2)

    def within(self, other: "Interval") -> "Interval":
        """Narrowed by other limits on the same number."""
        low, high = (min(max(end, other.low), other.high) for end in (self.low, self.high))
        return Interval(low, high, max(self.error, other.error), self.unsettled)


CERTAIN, ANY_PROBABILITY = Interval.at(1), Interval(0, 1)


def both(first: Interval, second: Interval) -> Interval:
    """Fréchet's bounds on the probability that two events hold together."""
    total = first + second
    return Interval(max(0, total.low - 1), min(first.high, second.high), total.error, total.unsettled)


def mean_limits(bounds: Mapping[float, tuple[float, float]]) -> tuple[float, float]:
    """The least and the greatest mean of a number, given limits on the probability of each of its values."""

    def favouring(values: list[float]) -> float:
        spare, mean = 1 - sum(low for low, _ in bounds.values()), 0.0
        for value in values:
            extra = min(spare, bounds[value][1] - bounds[value][0])
            spare, mean = spare - extra, mean + value * (bounds[value][0] + extra)
        return mean

    return favouring(sorted(bounds)), favouring(sorted(bounds, reverse=True))
