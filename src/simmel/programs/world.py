"""The handle that a program is given."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ParamSpec, TypeVar

import numpy as np

from simmel.core.errors import SimmelError, brief
from simmel.core.interventions import Names
from simmel.core.model import Evidence, Model
from simmel.programs import families
from simmel.programs.batch import Batch, concrete, kind_of, raw
from simmel.programs.calling import distribution_of
from simmel.programs.inspection import is_pure
from simmel.programs.naming import Name, name_of
from simmel.programs.trace import UNSEEN, Distribution, Trace

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class World:
    """Makes a program's random choices, and names its values. Each name may be used once in a run.

    A name is text, or a word with indices, such as `("strength", player)`. A choice that is given `observed` takes that
    value, and counts as evidence.
    """

    def __init__(self, trace: Trace) -> None:
        self._trace, self._lanes = trace, trace.lanes

    def _choose(self, name: Name, family: families.Family, parameters: tuple[Any, ...], observed: Value) -> Value:
        distribution = Distribution(family, parameters)
        value: Value = self._lanes.once(self._trace.choose, name_of(name), distribution, observed)
        return value

    def flip(self, name: Name, p: float = 0.5, *, observed: bool = UNSEEN) -> bool:
        """True with probability `p`."""
        return self._choose(name, _FLIP, (p,), observed)

    def choice(
        self, name: Name, options: Iterable[Any], weights: Iterable[float] | None = None, *, observed: Any = UNSEEN
    ) -> Any:
        """One of the options, which may be a mapping to their weights. Weights need not sum to 1."""
        if isinstance(options, str | set | frozenset) or not isinstance(options, Iterable):
            raise SimmelError(f"{name_of(name)}: expected a list of options or a mapping, not {brief(options)}")
        listed = tuple(options.tolist() if isinstance(options, np.ndarray) else options)
        if weights is None:
            weights = options.values() if isinstance(options, Mapping) else [1] * len(listed)
        given = tuple(weights)
        if not listed or len(given) != len(listed):
            raise SimmelError(f"{name_of(name)}: has {len(listed)} options and {len(given)} weights")
        return self._choose(name, *families.categorical(listed, given), observed)

    def integer(self, name: Name, low: int, high: int, *, observed: int = UNSEEN) -> int:
        """A whole number from `low` to `high`, both included."""
        return self._choose(name, families.Integer(), (low, high), observed)

    def binomial(self, name: Name, n: int, p: float, *, observed: int = UNSEEN) -> int:
        return self._choose(name, families.Binomial(), (n, p), observed)

    def poisson(self, name: Name, rate: float, *, observed: int = UNSEEN) -> int:
        return self._choose(name, families.Poisson(), (rate,), observed)

    def uniform(self, name: Name, low: float = 0, high: float = 1, *, observed: float = UNSEEN) -> float:
        return self._choose(name, families.Uniform(), (low, high), observed)

    def normal(self, name: Name, mean: float = 0, sd: float = 1, *, observed: float = UNSEEN) -> float:
        return self._choose(name, _NORMAL, (mean, sd), observed)

    def beta(self, name: Name, a: float, b: float, *, observed: float = UNSEEN) -> float:
        return self._choose(name, families.Beta(), (a, b), observed)

    def gamma(self, name: Name, shape: float, rate: float = 1, *, observed: float = UNSEEN) -> float:
        return self._choose(name, families.Gamma(), (shape, rate), observed)

    def exponential(self, name: Name, rate: float = 1, *, observed: float = UNSEEN) -> float:
        return self.gamma(name, 1, rate, observed=observed)

    def call(
        self,
        name: Name,
        model: Model,
        target: str | None = None,
        *,
        see: Evidence | None = None,
        do: Evidence | None = None,
        remove: Names | None = None,
    ) -> Any:
        """A draw from what `simmel.predict` would say of another model."""
        return self._choose(name, *distribution_of(model, target, see, do, remove), UNSEEN)

    def define(self, name: Name, value: Any) -> Any:
        """Name a computed value, so that queries can see, set and ask for it. Go on with what this returns."""
        return self._lanes.once(self._trace.note, name_of(name), value)

    def observe(self, name: Name, likelihood: bool | float) -> None:
        """Evidence: a condition that held, or the likelihood of what was seen. The name is for messages."""
        number = _number(name, likelihood)
        if not self._lanes.always(number >= 0):
            raise SimmelError(f"{name_of(name)}: a likelihood must be 0 or more, not {brief(number)}")
        with np.errstate(all="ignore"):
            self._lanes.once(self._trace.weigh, name_of(name), np.log(number, dtype=float))

    def factor(self, name: Name, log_likelihood: float) -> None:
        """As `observe`, with the logarithm of the likelihood."""
        self._lanes.once(self._trace.weigh, name_of(name), _number(name, log_likelihood) + 0.0)

    def where(self, condition: Any, then: Any, otherwise: Any) -> Any:
        """`then if condition else otherwise`, without parting runs that are made together."""
        return self._lanes.pick(condition if kind_of(condition) == "b" else bool(condition), then, otherwise)

    def memo(self, function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
        """A decorator: within a run, the function is called once for the same arguments, so its choices persist."""
        known: dict[Any, Any] = {}
        remember, pure = self._lanes.remember, functools.partial(is_pure, function)

        def remembered(*arguments: Any, **options: Any) -> Any:
            arguments = tuple(map(concrete, arguments)) if Batch in map(type, arguments) else arguments
            key = (*arguments, *sorted(options.items())) if options else arguments
            return remember(known, key, functools.partial(function, *arguments, **options), pure)

        vars(remembered)["__wrapped__"] = function
        return remembered


_FLIP, _NORMAL = families.Flip(), families.Normal()


def _number(name: Name, value: Any) -> Any:
    if not isinstance(value, int | float | np.number | np.bool_):
        raise SimmelError(f"{name_of(name)}: expected a truth value or a number, not {brief(value)}")
    return raw(value)
