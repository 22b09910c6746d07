"""What the page can ask of the server. Each route takes a JSON object and gives one."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, cast

from simmel.core.errors import SimmelError
from simmel.core.kinds import noun
from simmel.core.model import Model
from simmel.core.schema import Section, validated
from simmel.core.version import __version__
from simmel.lab import answers, maps, nets, pictures, scenes
from simmel.lab.activity import Turns, is_compiling
from simmel.lab.answers import Json
from simmel.lab.asking import Ask, Call, preamble, retargeted, revised, statements
from simmel.lab.shelf import Opened, Shelf, catalogue
from simmel.research.editing import content_of
from simmel.saving import as_text, can_save


class Bench(Protocol):
    """A module that shows one kind of model. The page has a script of the same name."""

    __name__: str

    def suits(self, model: Any) -> bool: ...

    def setting(self, model: Any) -> Json:
        """What is drawn before anything is asked."""

    def calls(self, model: Any, ask: Ask) -> dict[str, Call]:
        """The queries to make, by the names of their results."""

    def answer(self, model: Any, calls: Mapping[str, Call]) -> Json: ...


_BENCHES = cast(list[Bench], [scenes, nets, maps, pictures])
_LATER: dict[str, Callable[[Any], Json]] = {"causes": answers.causes, "words": answers.words}
"""These take longer than the answer, so the page asks for each once it has the one before."""


class _Upload(Section):
    name: str
    text: str


class Lab:
    def __init__(self, model: Model | None) -> None:
        self._shelf, self._turns = Shelf(model), Turns()
        self.routes: dict[str, Callable[[Json], Json]] = {
            "/api/start": lambda _: {"examples": catalogue(), "first": self._shelf.first, "version": __version__},
            "/api/status": lambda _: {"compiling": is_compiling()},
            "/api/open": lambda request: _opening(self._shelf.find(validated(Ask, request).model)),
            "/api/upload": lambda request: _opening(self._shelf.upload(**dict(validated(_Upload, request)))),
            "/api/answer": self._answer,
            **{f"/api/{part}": functools.partial(self._later, part) for part in _LATER},
            "/api/save": self._save,
        }

    def _answer(self, request: Json) -> Json:
        with self._asked(request) as (opened, model, ask):
            calls = _bench(model).calls(model, ask)
            first = {name: call for name, call in calls.items() if name not in _LATER}
            code = preamble(opened, model, ask) + statements(first)
            return _bench(model).answer(model, first) | {"python": code, "explains": "causes" in calls}

    def _later(self, part: str, request: Json) -> Json:
        with self._asked(request) as (_, model, ask):
            if not (call := _bench(model).calls(model, ask).get(part)):
                raise SimmelError("there is no outcome to explain")
            return _LATER[part](call.run(model)) | {"python": statements({part: call})}

    def _save(self, request: Json) -> Json:
        with self._asked(request | {"page": ""}) as (opened, model, ask):
            if not can_save(model):
                raise SimmelError(f"{noun(model.kind)} cannot be saved")
            text = as_text(retargeted(model, ask.target), Path(model.source or "").parent, ".toml")
            return {"name": f"{opened.name}.toml", "text": text}

    @contextmanager
    def _asked(self, request: Json) -> Iterator[tuple[Opened, Model, Ask]]:
        """Errors leave out the model's file, which the page has in its title."""
        ask = validated(Ask, request)
        opened = self._shelf.find(ask.model)
        try:
            with self._turns.taken(ask.page), opened.guard():
                yield opened, revised(opened, ask), ask
        except SimmelError as error:
            raise SimmelError(str(error).replace(f"{opened.model.source}: ", "")) from None


def _bench(model: Model) -> Bench:
    return next(bench for bench in _BENCHES if bench.suits(model))


def _opening(opened: Opened) -> Json:
    with opened.guard():
        model, content = opened.model, content_of(opened.model) or {}
        return {
            "model": opened.key,
            "name": opened.name,
            "description": str(content.get("description", "")).partition(" Try:")[0],
            "target": model.target,
            "targets": list(content.get("outcomes", ())),
            "saves": can_save(model),
            "dials": [],
            "bench": _bench(model).__name__.rpartition(".")[2],
        } | _bench(model).setting(model)
