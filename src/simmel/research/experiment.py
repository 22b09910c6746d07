"""An experiment: named stimuli, one question, and the numbers that a model gives for each."""

import copy
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.files import StrPath
from simmel.core.interventions import assignments, names
from simmel.core.model import Model, Sampling
from simmel.examples import experiment_paths
from simmel.loading import read_content
from simmel.queries.almost import almost
from simmel.queries.asking import SAMPLES
from simmel.queries.counterfactual import counterfactual
from simmel.queries.effects import effects
from simmel.queries.explain import explain
from simmel.queries.infer import infer
from simmel.queries.learn import learn
from simmel.queries.predict import predict
from simmel.research.editing import edited, with_key
from simmel.research.readings import Readings, flat, read
from simmel.research.stimuli import items_from, model_from, stimuli_from

QUERIES: dict[str, Callable[..., Any]] = {
    query.__name__: query for query in (predict, infer, counterfactual, explain, learn, effects, almost)
}
SECTIONS = ("fit", "sweep")
"""Tables of an experiment's file that belong to a command."""
ARGUMENTS = ("stimuli", "model", "items", "question", "parameters")
_SAMPLING = ("samples", "seed", "workers")
_QUESTION = "question."


class Item(NamedTuple):
    """A model, and the item's own part of the question."""

    model: Model
    question: Mapping[str, Any]
    stimulus: str
    """Items that share one are held out together."""


class Experiment:
    """What a model says of each item, as a function of its parameters. It can be pickled if its models can.

    Args:
        stimuli: a folder, a glob or a list of model files, or a mapping from names to models.
        model: instead, one model for all the `items`.
        items: a mapping from names to each one's own part of the question, or a table of them. `set` edits the item's
            model, and `stimulus` picks it, if that has another name. By default each stimulus is an item.
        question: `query` (a name, or a function of the model), its arguments, and which numbers to `read`.
        parameters: edits of every model. A name such as `question.stability` sets an argument of the query instead.
        folder: where relative paths start.
    """

    def __init__(
        self,
        stimuli: Any = None,
        question: Mapping[str, Any] | None = None,
        parameters: Mapping[str, Any] | None = None,
        *,
        model: Any = None,
        items: Any = None,
        folder: StrPath = "",
    ) -> None:
        self.folder, self.description = Path(folder), ""
        self.source: str | None = None
        self.sections: dict[str, Any] = {}
        self.question = {"query": "predict", **assignments("question", question)}
        self.parameters = dotted(assignments("parameters", parameters))
        self.items = self._items(stimuli, model, items)
        self._check()

    @classmethod
    def load(cls, source: "StrPath | Experiment") -> "Experiment":
        """Read a TOML or JSON file of the kind "experiment", or an example. Its paths start from its own folder."""
        if isinstance(source, Experiment):
            return source
        if not isinstance(source, str | Path):
            raise SimmelError(f"expected an experiment or its file's path, not {brief(source)}")
        if not Path(source).suffix and not Path(source).exists():
            source = _example(str(source))
        with located(str(source)):
            content = _checked_content(read_content(Path(source)))
            found = cls(**{key: content[key] for key in ARGUMENTS if key in content}, folder=Path(source).parent)
        found.source, found.description = str(source), str(content.get("description", ""))
        found.sections = {key: content[key] for key in SECTIONS if key in content}
        return found

    def __repr__(self) -> str:
        query = self.question["query"]
        return f"<experiment: {getattr(query, '__name__', query)} of {len(self.items)} items>"

    def __call__(
        self, item: str, values: Mapping[str, Any] | None = None, sampling: Sampling | None = None
    ) -> dict[str, float]:
        """The item's numbers by name, such as `probability` or `score.A`."""
        return flat(self.readings(item, values, sampling))

    def readings(
        self, item: str, values: Mapping[str, Any] | None = None, sampling: Sampling | None = None
    ) -> Readings:
        """The same numbers, by what was read and then by option."""
        return self.read(item, self.answer(item, values, sampling))

    def read(self, item: str, answer: Any) -> Readings:
        with located(f"item {item}"):
            return read(answer, _wanted(self._asked(item, None).get("read")))

    def answer(self, item: str, values: Mapping[str, Any] | None = None, sampling: Sampling | None = None) -> Any:
        """The query's whole answer. The same seed gives the same random numbers under any values."""
        model, asked = self.model(item, values), self._asked(item, values)
        query, sampling = _query(asked.pop("query")), sampling or Sampling.checked(SAMPLES, 0, None)
        asked.pop("read", None)
        if query is learn and isinstance(asked.get("data"), str):
            asked["data"] = self.folder / asked["data"]
        taken = _arguments(query)
        with located(f"item {item}"):
            _check_question(query, asked)
            return query(
                model, **asked, **{key: getattr(sampling, key) for key in _SAMPLING if key in (taken or [key])}
            )

    def takes_seed(self, item: str) -> bool:
        return "seed" in (_arguments(_query(self._asked(item, None)["query"])) or ["seed"])

    def model(self, item: str, values: Mapping[str, Any] | None = None) -> Model:
        """The item's model, with the experiment's parameters and these values as edits."""
        if item not in self.items:
            raise unknown("item", item, self.items)
        edits = {name: v for name, v in {**self.parameters, **(values or {})}.items() if not name.startswith(_QUESTION)}
        with located(f"item {item}"):
            return edited(self.items[item].model, edits)

    def varied(
        self, question: Mapping[str, Any] | None = None, parameters: Mapping[str, Any] | None = None
    ) -> "Experiment":
        """The same items, with part of the question or some parameters replaced."""
        other = copy.copy(self)
        other.question = {**self.question, **assignments("question", question)}
        other.parameters = {**self.parameters, **dotted(assignments("parameters", parameters))}
        other._check()
        return other

    def _asked(self, item: str, values: Mapping[str, Any] | None) -> dict[str, Any]:
        """An item's `do` and `see` add to the question's, and its other arguments replace them."""
        asked = dict(self.question)
        for key, value in self.items[item].question.items():
            both = key != "read" and isinstance(value, Mapping) and isinstance(asked.get(key), Mapping)
            asked[key] = {**asked[key], **value} if both else value
        for name, value in {**self.parameters, **(values or {})}.items():
            if name.startswith(_QUESTION):
                asked = with_key(asked, name.split(".", 2)[1:], value)
        return asked

    def _items(self, stimuli: Any, model: Any, items: Any) -> dict[str, Item]:
        if (stimuli is None) == (model is None) or (model is not None and items is None):
            raise SimmelError("an experiment needs either stimuli, or one model and its items")
        with located("stimuli" if model is None else "model"):
            models = stimuli_from(stimuli, self.folder) if model is None else {"": model_from(model, self.folder)}
        with located("items"):
            rows = {name: {} for name in models} if items is None else items_from(items, self.folder)
        if not rows:
            raise SimmelError("an experiment needs at least one item")
        return {name: _item(name, own, models) for name, own in rows.items()}

    def _check(self) -> None:
        for name, item in self.items.items():
            with located(f"item {name}" if item.question else "question"):
                asked = self._asked(name, None)
                _wanted(asked.pop("read", None))
                _check_question(_query(asked.pop("query")), asked)
            self.model(name)


def dotted(table: Mapping[str, Any], stop: tuple[str, ...] = ()) -> dict[str, Any]:
    """TOML reads `noise.heading = 5` as nested tables. This undoes that, down to those with a key in `stop`."""
    found: dict[str, Any] = {}
    for name, value in table.items():
        if isinstance(value, Mapping) and value and not value.keys() & set(stop):
            found |= {f"{name}.{key}": part for key, part in dotted(value, stop).items()}
        else:
            found[name] = value
    return found


def _example(name: str) -> Path:
    if name not in (paths := experiment_paths()):
        raise unknown("file or example of an experiment", name, paths)
    return paths[name]


def _checked_content(content: Any) -> Mapping[str, Any]:
    if not isinstance(content, Mapping) or content.get("kind") != "experiment":
        raise SimmelError('is not an experiment, whose file says kind = "experiment" and names its stimuli')
    if content.get("format", 1) != 1:
        raise SimmelError(f"format: this version of Simmel reads format 1, not {brief(content['format'])}")
    for key in content.keys() - (keys := {"format", "kind", "description", *ARGUMENTS, *SECTIONS}):
        raise unknown("key", key, sorted(keys))
    return content


def _item(name: str, own: Mapping[str, Any], models: Mapping[str, Model]) -> Item:
    own = dict(own)
    with located(f"item {name}"):
        stimulus = str(own.pop("stimulus", "" if "" in models else name))
        if stimulus not in models:
            raise unknown("stimulus", stimulus, [known for known in models if known])
        return Item(edited(models[stimulus], dotted(assignments("set", own.pop("set", None)))), own, stimulus or name)


def _query(query: Any) -> Callable[..., Any]:
    if not callable(query) and not (isinstance(query, str) and query in QUERIES):
        raise unknown("query", query, QUERIES)
    return query if callable(query) else QUERIES[query]


def _arguments(query: Callable[..., Any]) -> list[str] | None:
    """The names of those that follow the model, or None if it takes any."""
    model, *others = inspect.signature(query).parameters.values()
    return None if any(one.kind is one.VAR_KEYWORD for one in others) else [model.name, *(one.name for one in others)]


def _check_question(query: Callable[..., Any], asked: Mapping[str, Any]) -> None:
    taken = _arguments(query)
    for key in asked:
        if key in _SAMPLING:
            raise SimmelError(f"{key}: is not part of the question; give it when the experiment is run")
        if taken is not None and key not in taken[1:]:
            raise unknown("argument", key, ["query", "read", *(name for name in taken[1:] if name not in _SAMPLING)])


def _wanted(given: Any) -> dict[str, str]:
    """Label -> what to read, from one name, a list of them, or a mapping that labels them."""
    if isinstance(given, Mapping):
        names("read", list(given.values()))
        return dict(given)
    return {name: name for name in names("read", given)}
