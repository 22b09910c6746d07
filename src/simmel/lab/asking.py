"""What a page asks, and the calls to the library that answer it. The Python that it shows is those very calls."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field, FiniteFloat

import simmel
from simmel.core.model import Model
from simmel.core.schema import Section
from simmel.lab.listing import loading
from simmel.lab.shelf import Opened
from simmel.loading import build
from simmel.queries.asking import SAMPLES
from simmel.research.editing import content_of, edited


class Ask(Section):
    """Everything that the user has done to a model. `edits` change its file, and the rest is the question."""

    model: str
    page: str = ""
    edits: dict[str, FiniteFloat | list[FiniteFloat]] = {}
    target: str | None = None
    remove: list[str] = []
    see: dict[str, bool | int | float | str] = {}
    do: dict[str, bool | int | float | str] = {}
    imagine: bool = False
    """In a net: whether `see` is about the actual world, and `do` about an imagined one."""
    assume: str | None = None
    path: list[Any] | None = None
    samples: Annotated[int, Field(ge=1, le=100_000)] = SAMPLES


class Call(NamedTuple):
    """A query, with the arguments that follow the model."""

    query: str
    arguments: Mapping[str, Any]

    @classmethod
    def of(cls, query: str, ask: Ask, **arguments: Any) -> "Call":
        given = {name: value for name, value in arguments.items() if value or (name, value) == ("path", [])}
        return cls(query, given | {"samples": ask.samples, "seed": 0})

    def run(self, model: Model) -> Any:
        return getattr(simmel, self.query)(model, **self.arguments)

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.arguments.items())
        return f"simmel.{self.query}(model, {arguments})"


def revised(opened: Opened, ask: Ask) -> Model:
    """The model as its file would be with the edits and the path."""
    model = edited(opened.model, ask.edits)
    return model if ask.path is None or model.kind != "agent" else model.watching(ask.path)  # type: ignore[attr-defined]


def retargeted(model: Model, target: str | None) -> Model:
    if target in (None, model.target):
        return model
    return build({**(content_of(model) or {}), "target": target}, Path(model.source) if model.source else None)


def preamble(opened: Opened, model: Model, ask: Ask) -> str:
    return f"import simmel\n\nmodel = {loading(content_of(model) or {}) if ask.edits else opened.loading}\n"


def statements(calls: Mapping[str, Call]) -> str:
    return "".join(f"{name} = {call}\nprint({name})\n" for name, call in calls.items())
