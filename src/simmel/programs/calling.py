"""Another model, as one of a program's choices."""

import functools
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import ImpossibleError, SimmelError, brief, located
from simmel.core.estimates import EXACT, Estimate
from simmel.core.expressions import Values
from simmel.core.interventions import Intervention, Names, assignments, spell
from simmel.core.model import Evidence, Model, Quantity, Sampling
from simmel.inference.process import joined
from simmel.inference.weights import shares
from simmel.programs.batch import concrete
from simmel.programs.families import Categorical, Family

if TYPE_CHECKING:
    from simmel.programs.trace import Lanes

_SEED = 0
"""The callee's samples are told apart by their numbers, which come from the caller's noise."""
_LARGEST_GAP = 64
"""Samples this close together are drawn in one go, along with those between."""


@dataclass(frozen=True)
class Sampled(Family):
    """A quantity with no exact distribution. Each run takes one of its samples."""

    quantity: Quantity
    kind, invertible = None, False

    def valid(self) -> bool:
        return True

    def draw(self, lanes: "Lanes", name: str, *parameters: Any) -> Any:
        tickets = lanes.noise("ticket", name)
        wanted, which = np.unique(tickets, return_inverse=True)
        stretches = np.split(wanted, np.flatnonzero(np.diff(wanted) > _LARGEST_GAP) + 1)
        values = joined([self._sample(numbers) for numbers in stretches])[which]
        return lanes.wrap(values.astype({"f": float, "i": int, "u": int}.get(values.dtype.kind, values.dtype)))

    def _sample(self, numbers: Values) -> Values:
        draws = self.quantity.sample(_SEED, range(int(numbers[0]), int(numbers[-1]) + 1))
        if draws.log_weights is not None and draws.log_weights.any():
            raise SimmelError(
                "a called model can have evidence only if it has an exact answer; observe it in the caller"
            )
        return np.asarray(draws.values[numbers - numbers[0]])


def distribution_of(
    model: Any, target: str | None, see: Evidence | None, do: Evidence | None, remove: Names | None
) -> tuple[Family, tuple[float, ...]]:
    """The family and parameters of a model's target. Random values among the arguments part the runs."""
    if not hasattr(model, "forecast"):
        raise SimmelError(f"expected a model, not {brief(model)}; make one with simmel.load")
    plan = Intervention(_settled(do), _settled(remove)).to_dict()
    return _solved(model, concrete(target), json.dumps([assignments("see", _settled(see)), plan]))


def _settled(value: Any) -> Any:
    if isinstance(value, dict):
        return {concrete(key): _settled(item) for key, item in value.items()}
    return [_settled(item) for item in value] if isinstance(value, list | tuple) else concrete(value)


@functools.lru_cache(maxsize=4096)
def _solved(model: Any, target: str | None, question: str) -> tuple[Family, tuple[float, ...]]:
    (see, plan), target = json.loads(question), target or model.target
    with located(model.source or f"the called {model.kind}"):
        if target is None:
            raise SimmelError("target: none was given, and the model has none of its own")
        try:
            quantity = model.forecast(target, see, Intervention(**plan))
            found = _exactly(model, quantity)
        except ImpossibleError as error:
            raise SimmelError(f"see: {spell(see)} {error}") from None
    if found is not None and found.distribution:
        return Categorical(tuple(_value(text, found) for text in found.distribution)), (*found.distribution.values(),)
    if found is not None and found.draws is not None:
        values, log_weights = found.draws
        options, which = np.unique(values, return_inverse=True)
        weights = np.bincount(which, None if log_weights is None else shares(log_weights))
        return Categorical(tuple(options.tolist())), tuple(weights.tolist())
    return Sampled(quantity), ()


def _exactly(model: Model, quantity: Quantity) -> Estimate | None:
    """A model that has no exact route refuses one. If the error was another, sampling raises it again."""
    try:
        found = quantity.solve(Sampling(1, _SEED, 1, EXACT if EXACT in getattr(model, "methods", ()) else None))
    except ImpossibleError:
        raise
    except SimmelError:
        return None
    return found if found is not None and found.is_exact else None


def _value(text: str, found: Estimate) -> Any:
    return json.loads(text) if found.mean is not None or set(found.distribution) <= {"true", "false"} else text
