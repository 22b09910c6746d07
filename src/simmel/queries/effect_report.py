"""The answer of `effects`."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from simmel.core.errors import unknown
from simmel.core.reports import Report, Sheet
from simmel.queries.asking import footer
from simmel.queries.intervals import Interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PROBABILITIES = ("necessity", "sufficiency", "necessity_and_sufficiency")


class Effect(NamedTuple):
    """One measure. It has a `value` only if it is identified, and `bounds` only if it is bounded."""

    status: Literal["identified", "bounded", "not identified", "undefined"]
    value: float | None = None
    bounds: tuple[float, float] | None = None
    standard_error: float = 0.0
    reason: str | None = None

    @classmethod
    def of(cls, found: Interval) -> "Effect":
        if found.is_point:
            return cls("identified", float(found.low), None, found.error)
        reason = "this model cannot compare two imagined worlds, as a cause with further states needs"
        if found.unsettled:
            reason = (
                f"probabilities alone leave open the noise behind {', '.join(sorted(found.unsettled))}. "
                'State the mechanism, or pass assume="ordered" (--assume ordered)'
            )
        if math.isfinite(found.high - found.low):
            return cls("bounded", None, (float(found.low), float(found.high)), found.error, reason)
        return cls("not identified", reason=reason)

    def __str__(self) -> str:
        numbers = self.bounds or (() if self.value is None else (self.value,))
        texts = [f"{0 if abs(number) < 1e-14 else number:.{3 if self.standard_error else 6}g}" for number in numbers]
        return " to ".join(texts) or self.status


@dataclass(frozen=True, repr=False)
class Effects(Report):
    """The effects of a cause. `answer["total"]` is one `Effect`."""

    title: str
    effects: Mapping[str, Effect]
    facts: dict[str, Any]

    def __getitem__(self, measure: str) -> Effect:
        if measure not in self.effects:
            raise unknown("measure", measure, self.effects)
        return self.effects[measure]

    def to_dict(self) -> dict[str, Any]:
        effects = {
            name: effect._asdict() | {"bounds": effect.bounds and list(effect.bounds)}
            for name, effect in self.effects.items()
        }
        error = max(effect.standard_error for effect in self.effects.values())
        return {**self.facts, "effects": effects, "standard_error": error}

    def sheet(self) -> Sheet:
        sampled, rows, sharing = bool(self.facts["samples"]), [], defaultdict(list)
        for name, effect in self.effects.items():
            error = f"{effect.standard_error:.2g}" if effect.standard_error else ""
            rows.append([name, str(effect), *[error] * sampled])
            if effect.reason:
                sharing["only bounded" if effect.bounds else effect.status, effect.reason].append(name)
        notes = [f"{', '.join(names)}: {status}, since {reason}." for (status, reason), names in sharing.items()]
        header = ["measure", "value", *["standard error"] * sampled]
        return Sheet(self.title, header, rows, [*notes, footer(self.facts)])

    def figure(self) -> "Figure":
        from simmel.views.queries.effects import Row, effects_figure

        rows = [Row(name, str(e), e.value, e.bounds, e.standard_error) for name, e in self.effects.items()]
        differences = [row for row in rows if row.name not in PROBABILITIES]
        return effects_figure(self.title, differences, [row for row in rows if row.name in PROBABILITIES])
