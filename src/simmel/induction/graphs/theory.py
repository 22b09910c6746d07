"""The theory over graphs: one, or several rivals."""

import copy
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, brief, located
from simmel.core.model import Sampling
from simmel.core.schema import Header, validated
from simmel.induction.graphs.assumptions import assumptions_of
from simmel.induction.graphs.averaging import Averaging
from simmel.induction.graphs.beliefs import Belief
from simmel.induction.graphs.cases import Cases, Systems, read_systems, rows_of
from simmel.induction.graphs.description import MOST_VARIABLES, Description, learned_with
from simmel.induction.graphs.hierarchy import Rival
from simmel.induction.graphs.learned import Learned
from simmel.induction.heuristics.answer import HEURISTICS, Guess, by_heuristic

MOST_RIVALS = 100
_OF_THE_FILE = ("rivals", "data", "learned_with", "target", "kind", "over", "format")
"""The keys that a rival cannot have a value of its own for."""


class Theory(Averaging):
    """A prior over causal models. `simmel.load` makes one from a file or a mapping.

    Attributes:
        rivals: by name. A theory without any is its own only rival, whose name is empty.
        systems: the data that its file holds. Queries are answered in their light.
        sampling: how those data are learned when a query asks.
    """

    heuristics = tuple(HEURISTICS)

    def __init__(self, content: Mapping[str, Any], path: Path | None = None) -> None:
        self.source = None if path is None else str(path)
        self.content = copy.deepcopy({key: value for key, value in content.items() if key != "data"})
        header = validated(Header, {key: value for key, value in content.items() if key in Header.model_fields})
        self.target, self.parameters = header.target, header.parameters
        with located("learned_with"):
            self.sampling = learned_with(content.get("learned_with", {}))
        self.rivals = _rivals(self.content)
        each = [rival.assumptions for rival in self.rivals.values()]
        self.variables = tuple(dict.fromkeys(name for one in each for name in one.names))
        self.hidden = tuple(name for name in self.variables if any(name in one.hidden for one in each))
        self.tabular = tuple(dict.fromkeys(one.names[index] for one in each for index in one.tabular))
        data = content.get("data")
        with located("data"):
            self.systems = read_systems(
                path.parent / data if path and isinstance(data, str) else data, self.variables, self.hidden
            )
        if self.target is not None:
            self.read(self.target)

    def __repr__(self) -> str:
        rivals = f", with {len(self.rivals)} rivals" if len(self.rivals) > 1 else ""
        return f"<theory over graphs on {len(self.variables)} variables{rivals}>"

    @cached_property
    def learned(self) -> Learned:
        """What its own data teach, or else its prior."""
        return Learned(self, self.systems, self.sampling)

    @property
    def belief(self) -> Belief:
        return self.learned.belief

    def with_parameters(self, values: Mapping[str, Any]) -> "Theory":
        other = Theory({**self.content, "parameters": {**self.parameters, **values}})
        other.source, other.systems = self.source, self.systems
        return other

    def learn(self, data: Any, sampling: Sampling) -> Learned:
        return self.going_on(self.systems, next(reversed(self.systems), ""), data, sampling)

    def guess(self, heuristic: str, data: Any) -> Guess:
        """A process model's answer, for `learn(method=heuristic)`."""
        if len(self.rivals) > 1:
            raise SimmelError(f"method: {heuristic} takes one theory, not rivals")
        if self.systems and data is not None:
            raise SimmelError(f"method: {heuristic} takes the theory's own data or new data, not both")
        own = self.saved().get("data") if data is None else data
        return by_heuristic(heuristic, next(iter(self.rivals.values())).assumptions, self.parameters, own)

    def going_on(self, systems: dict[str, Cases], current: str, data: Any, sampling: Sampling) -> Learned:
        """Learn from earlier cases and new data. Rows that name no system are of the current one."""
        if sampling.method == "sampling":
            raise SimmelError("method: learn takes exact, mcmc or fixed-mcmc; sampling is for the other queries")
        new = read_systems(data, self.variables, self.hidden, current)
        merged = systems | {name: systems.get(name, Cases.none()) + cases for name, cases in new.items()}
        with located(self.source):
            return Learned(self, merged, sampling, next(reversed(new), current))

    def saved(self, systems: Systems | None = None) -> dict[str, Any]:
        """The content of its file, with the data written out."""
        rows = rows_of(self.systems if systems is None else systems, self.variables, self.hidden)
        return self.content | ({"data": rows} if rows else {})

    @staticmethod
    def among(theories: Mapping[str, Any] | Sequence[Any]) -> "Theory":
        """Several theories as rivals. Unless a mapping names them, their files do, or else their places."""
        if not isinstance(theories, Mapping):
            stems = [Path(getattr(one, "source", None) or "").stem for one in theories]
            unique = all(stems) and len(set(stems)) == len(stems)
            theories = {
                stem if unique else f"theory {n}": one
                for n, (stem, one) in enumerate(zip(stems, theories, strict=True), 1)
            }
        for name, one in theories.items():
            if not isinstance(one, Theory) or "rivals" in one.content or one.systems:
                raise SimmelError(f"{name}: a rival is a theory over graphs without rivals or data, not {brief(one)}")
        rivals = {
            name: {k: v for k, v in one.content.items() if k not in _OF_THE_FILE} for name, one in theories.items()
        }
        target = next((one.target for one in theories.values() if one.target), None)
        return Theory({"kind": "theory", "rivals": rivals} | ({"target": target} if target else {}))


def _rivals(content: Mapping[str, Any]) -> dict[str, Rival]:
    """Each rival has the file's keys, except where it gives its own. Its `mechanism` need give only what differs."""
    if (given := content.get("rivals")) is None:
        return {"": Rival(1.0, assumptions_of(validated(Description, content)))}
    if (
        not isinstance(given, Mapping)
        or not 1 <= len(given) <= MOST_RIVALS
        or not all(isinstance(n, str) and n for n in given)
    ):
        raise SimmelError(f"rivals: must be a table of 1 to {MOST_RIVALS} theories by name, not {brief(given)}")
    descriptions = {}
    for name, own in given.items():
        with located(f"rivals.{name}"):
            descriptions[name] = validated(Description, _overridden(content, own))
    if not (total := sum(description.prior for description in descriptions.values())):
        raise SimmelError("rivals: at least one prior must be above zero")
    order, rivals = list[str](), {}
    for name, description in descriptions.items():
        with located(f"rivals.{name}"):
            rivals[name] = Rival(description.prior / total, assumptions_of(description, order))
            order += [variable for variable in rivals[name].assumptions.names if variable not in order]
            _check_alike(rivals[name], next(iter(rivals.values())), len(order))
    return rivals


def _overridden(content: Mapping[str, Any], own: Any) -> dict[str, Any]:
    if not isinstance(own, Mapping):
        raise SimmelError(f"must be a table of keys and values, not {brief(own)}")
    for key in own.keys() & _OF_THE_FILE:
        raise SimmelError(f"{key}: belongs at the top of the file")
    merged = {**content, **own}
    for key in ("mechanism", "parameters"):
        tables = content.get(key), own.get(key)
        if all(isinstance(table, Mapping) for table in tables) and "table" not in (t.get("form") for t in tables):  # type: ignore[union-attr]
            merged[key] = {**content[key], **own[key]}
    return merged


def _check_alike(rival: Rival, first: Rival, count: int) -> None:
    one, other = ({*given.names} - {*given.hidden} for _, given in (rival, first))
    if one != other:
        raise SimmelError(
            f"variables: rivals may differ in hidden causes only, not in {', '.join(sorted(one ^ other))}"
        )
    if count > MOST_VARIABLES:
        raise SimmelError(f"hidden: the rivals have {count} variables among them, and the limit is {MOST_VARIABLES}")
