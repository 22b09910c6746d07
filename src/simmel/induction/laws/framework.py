"""What both kinds of theory of laws share: their own data, and how questions reach what those teach."""

import copy
import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from simmel.core.errors import SimmelError, located
from simmel.core.estimates import Estimate
from simmel.core.interventions import Intervention
from simmel.core.model import Evidence, Model, Quantity, Sampling
from simmel.induction.laws.questions import Askable, Learned
from simmel.induction.theories import theory


class Framework(Askable, ABC):
    """A theory of laws. If its file has `data`, it has seen them, and every query starts from there."""

    def __init__(self, content: Mapping[str, Any], path: Path | None, parameters: Mapping[str, float]) -> None:
        self.source, self.content = None if path is None else str(path), copy.deepcopy(dict(content))
        self._path, self.parameters = path, dict(parameters)
        own = self.content.get("data")
        self._own = path.parent / own if path and isinstance(own, str) else own
        self.learned = functools.lru_cache(1)(functools.partial(self.learn, None))

    def __reduce__(self) -> tuple[Any, ...]:
        return theory, (self.content, self._path)

    def with_parameters(self, values: Mapping[str, Any]) -> Model:
        return theory({**self.content, "parameters": {**self.parameters, **values}}, self._path)

    @abstractmethod
    def read(self, data: Any) -> Any:
        """One table, in the form that `conclude` takes."""

    @abstractmethod
    def conclude(self, tables: Sequence[Any], sampling: Sampling) -> Learned:
        """The posterior, given all the tables."""

    @abstractmethod
    def rows(self, table: Any) -> list[dict[str, Any]]:
        """What `read` gave, as rows again."""

    @functools.cached_property
    def _tables(self) -> list[Any]:
        with located("data"):
            return [] if self._own is None else [self.read(self._own)]

    def saved(self, tables: Sequence[Any] = ()) -> dict[str, Any]:
        """The content of a file, with the data written out: those tables, or else its own."""
        rows = [row for table in tables or self._tables for row in self.rows(table)]
        return {key: value for key, value in (self.content | {"data": rows or None}).items() if value is not None}

    def learn(self, data: Any, sampling: Sampling) -> Learned:
        own = self._tables
        if not own and data is None:
            raise SimmelError("a theory of laws needs data first: try learn with a table, or give the file a key data")
        return self.conclude(own if data is None else [*own, self.read(data)], sampling)

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Quantity:
        return _AfterLearning(self, (target, see, intervention))


class _AfterLearning(NamedTuple):
    """Learning waits for the question's own samples, seed and method."""

    theory: Framework
    question: tuple[str, Evidence, Intervention]
    chunk: int = 1

    def solve(self, sampling: Sampling) -> Estimate | None:
        return self.theory.learned(sampling).forecast(*self.question).solve(sampling)

    def sample(self, seed: int, samples: range) -> NoReturn:
        raise AssertionError("solve always answers")
