"""The content of a qualitative model's file."""

import graphlib
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, model_validator

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.schema import Fraction, Header, Name, Section

MOST_THINGS, MOST_LANDMARKS = 40, 20
BELOW, ABOVE = "below", "above"
"""As a first or last landmark, these leave that end of a quantity's scale open."""


class Dependent(Section):
    """Qualitative proportionalities: which way it changes as others rise, but not by how much."""

    rises_with: list[str] = []
    falls_with: list[str] = []

    @property
    def proportionalities(self) -> list[tuple[str, int]]:
        return [(name, 1) for name in self.rises_with] + [(name, -1) for name in self.falls_with]


class Quantity(Dependent):
    """Its value is a place: twice the number of a landmark, or the odd number between two."""

    landmarks: Annotated[list[Name], Field(min_length=2, max_length=MOST_LANDMARKS)]
    start: str | tuple[str, str]

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        marks = self.landmarks
        if len(set(marks)) < len(marks) or BELOW in marks[1:] or ABOVE in marks[:-1]:
            raise SimmelError(f"landmarks: must differ, with {BELOW} only first and {ABOVE} only last")
        with located("start"):
            self.place(self.start)
        return self

    def place(self, value: str | tuple[str, str]) -> int:
        ends = [value] * 2 if isinstance(value, str) else value
        for end in ends:
            if end not in self.landmarks:
                raise unknown("landmark", end, self.landmarks)
        low, high = sorted(map(self.landmarks.index, ends))
        if high - low > 1 or (low == high and not self.is_reachable(2 * low)):
            raise SimmelError(f"must be a finite landmark, or two that are next to each other, not {brief(value)}")
        return low + high

    def is_reachable(self, place: int) -> bool:
        return 0 <= place <= 2 * len(self.landmarks) - 2 and (
            place % 2 == 1 or self.landmarks[place // 2] not in (BELOW, ABOVE)
        )

    def spelled(self, place: int) -> str:
        low, high = self.landmarks[place // 2], self.landmarks[(place + 1) // 2]
        if low == high or (low, high) == (BELOW, ABOVE):
            return f"at {low}" if low == high else "anywhere"
        return f"below {high}" if low == BELOW else f"above {low}" if high == ABOVE else f"between {low} and {high}"


class Process(Dependent):
    """While its condition holds, it runs at some rate above zero. Its proportionalities are those of that rate."""

    when: str = "true"
    increases: list[str] = []
    decreases: list[str] = []
    stronger_than: list[str] = []

    def sign(self, quantity: str) -> int:
        return (quantity in self.increases) - (quantity in self.decreases)


class Description(Header):
    kind: Literal["qualitative"]
    quantities: Annotated[dict[Name, Quantity], Field(min_length=1, max_length=MOST_THINGS)]
    processes: Annotated[dict[Name, Process], Field(max_length=MOST_THINGS)] = {}
    facts: Annotated[dict[Name, StrictBool | Fraction], Field(max_length=MOST_THINGS)] = {}
    outcomes: dict[Name, str] = {}

    @property
    def order(self) -> list[str]:
        """The quantities, each after those that it is proportional to."""
        causes = {name: [cause for cause, _ in one.proportionalities] for name, one in self.quantities.items()}
        return _in_order("quantities", "depend on", causes)

    @model_validator(mode="after")
    def _known(self) -> Self:
        seen: dict[str, str] = {}
        for section in ("quantities", "processes", "facts", "outcomes"):
            for name, entry in getattr(self, section).items():
                with located(f"{section}.{name}"):
                    if seen.setdefault(name, section) != section:
                        raise SimmelError(f"that name is already used under {seen[name]}")
                    if isinstance(entry, Dependent):
                        self._check(entry)
        _in_order("processes", "are stronger than", {name: p.stronger_than for name, p in self.processes.items()})
        assert self.order
        return self

    def _check(self, entry: Dependent) -> None:
        changed = [*entry.increases, *entry.decreases] if isinstance(entry, Process) else []
        for name in [*entry.rises_with, *entry.falls_with, *changed]:
            if name not in self.quantities:
                raise unknown("quantity", name, self.quantities)
        for name in changed:
            if self.quantities[name].proportionalities or changed.count(name) > 1:
                raise SimmelError(
                    f"{name} can be increased, decreased or proportional to others, but only one of these"
                )
        for name in entry.stronger_than if isinstance(entry, Process) else ():
            if name not in self.processes:
                raise unknown("process", name, self.processes)


def _in_order(section: str, relation: str, earlier: dict[str, list[str]]) -> list[str]:
    try:
        return list(graphlib.TopologicalSorter(earlier).static_order())
    except graphlib.CycleError as error:
        raise SimmelError(f"{section}: {', '.join(error.args[1][1:])} {relation} each other in a circle") from None
