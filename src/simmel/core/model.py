"""The protocol between queries and model kinds.

A query never asks a model for a number. It asks for a `Quantity`, which is the target in some world, still uncertain.
Shared code then solves or samples the quantity and puts error bars on it.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from simmel.core import limits
from simmel.core.estimates import Draws, Estimate, ExactRows
from simmel.core.interventions import Intervention
from simmel.core.reports import Report
from simmel.core.running import all_cores

Evidence = Mapping[str, Any]
"""What was seen: each key is a name or an expression, and maps to the value that it had."""

Grain = Literal["coarse", "fine"]
"""An outcome is coarse if only the target's value counts, and fine if the way that it came about counts too."""


class Sampling(NamedTuple):
    """How to sample a quantity that cannot be solved. `method` is one of the model's `methods`, or None for any."""

    samples: int
    seed: int
    workers: int
    method: str | None = None

    @classmethod
    def checked(cls, samples: object, seed: object, workers: object, method: str | None = None) -> "Sampling":
        """Check a user's arguments. `workers=None` means all cores."""
        return cls(
            limits.whole_number("samples", samples, 1, limits.SAMPLES),
            limits.whole_number("seed", seed, 0, 2**64 - 1),
            all_cores() if workers is None else limits.whole_number("workers", workers, 1, limits.WORKERS),
            method,
        )


class Quantity(Protocol):
    """A random variable: one target, in one world, given some evidence.

    It may also have `labels`, which list its possible values, and a `timeline(sampling)`: a row for each watched step.
    """

    @property
    def chunk(self) -> int:
        """How many samples take a few tens of milliseconds. It never affects a result."""

    def solve(self, sampling: Sampling) -> Estimate | None:
        """The distribution by a route of the model's own, normally an exact one. None asks for `sample` instead."""

    def sample(self, seed: int, samples: range) -> Draws:
        """Draw the numbered samples. Each may depend on the seed and its own number only. Threads call this at once."""


class Situation(Protocol):
    """What actually happened, from which other worlds can be imagined: S in Gerstenberg and Tenenbaum (2017).

    It may also be `Comparable`, `Directed` or `Tunable`, and have `nests = True` if it takes nested interventions.
    """

    def imagine(self, target: str, intervention: Intervention) -> Quantity:
        """The target, had the intervention been made. With an empty one, the target as it actually was."""

    def contrast(self, target: str, intervention: Intervention, grain: Grain) -> Quantity:
        """Whether the outcome would have differed from the actual one, had the intervention been made."""

    def causes(self, target: str) -> list[str]:
        """The things that count as possible causes of the target unless the user names others."""

    def check_causes(self, names: Sequence[str]) -> None:
        """Refuse a name that is not something that can be removed and changed."""


@runtime_checkable
class Comparable(Protocol):
    """A situation that can imagine two worlds at once, with the same noise."""

    def compare(self, target: str, first: Intervention, second: Intervention) -> Quantity:
        """Whether the target would have differed between the two interventions."""


@runtime_checkable
class Directed(Protocol):
    """A situation in which some possible causes are effects of others."""

    def descendants(self, cause: str, among: Sequence[str]) -> Collection[str]:
        """Those of the names that the cause can influence. By default, `explain` does not count them as its rivals."""


class Forces(NamedTuple):
    """How an affector met a patient, in Wolff's (2007) terms. The vectors are velocities, as forces are seen."""

    patient: str
    time: float
    own: Sequence[float]
    imparted: Sequence[float]
    tendency: bool
    """Whether the patient, left to itself from just before, would have made the target true."""


@runtime_checkable
class Eventful(Protocol):
    """A situation that unfolds in time, as meetings of things. `explain` uses it to choose words."""

    def is_active(self, target: str, cause: str) -> bool:
        """Whether the cause was on the move before it met what the target is about, and did not just lie there."""

    def partners(self, target: str) -> Collection[str]:
        """The things that met, directly, what the target is about."""

    def acts_alike(self, cause: str, intervention: Intervention) -> bool:
        """Whether the cause's first meeting, under the intervention and without noise, is one that it actually had."""

    def undoes(self, target: str, intervention: Intervention) -> bool:
        """Whether the target would have differed under the intervention, without noise."""

    def forces(self, target: str, cause: str) -> Forces | None:
        """The first meeting by which the cause reached what the target is about. None if it never did."""


@runtime_checkable
class Tunable(Protocol):
    """A situation with continuous quantities, of which `almost` can be asked."""

    def setting(self, name: str) -> tuple[float, float]:
        """The quantity's actual value, and how far to either side it makes sense to search."""

    def retuned(self, target: str, name: str, value: float) -> Quantity:
        """The target, had the quantity had that value, with no noise added. An impossible value is an error."""


@runtime_checkable
class Model(Protocol):
    """A generative model that can be run, observed and changed.

    It may also have `methods`, the names of the routes that a user can insist on, and be `Inferable` or `Tabular`.
    If it has `watching(path)`, which gives the model with that path as evidence, queries take a `path`.
    """

    @property
    def kind(self) -> str:
        """The name of the model kind, such as "scene"."""

    @property
    def source(self) -> str | None:
        """The file that the model came from, for error messages."""

    @property
    def target(self) -> str | None:
        """The target of a query that names none."""

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> Quantity:
        """The target once the intervention is made, given evidence that is observed after it."""

    def situation(self, see: Evidence, assume: str | None) -> Situation:
        """The actual world, given evidence about it. `assume` settles what the model leaves open about its noise."""


class Inferable(Protocol):
    """A model with hidden things, of which `infer` can be asked."""

    def posterior(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention
    ) -> Mapping[str, Quantity]:
        """Each target on its own, as `forecast` would give it. No targets means everything that is hidden.

        A quantity that `forecast` knows by another name has that name as `as_target`.
        """


class Tabular(Protocol):
    """A model that can answer many rows of evidence faster than one at a time."""

    def forecast_rows(self, target: str, see: Evidence, intervention: Intervention, count: int) -> ExactRows | None:
        """The exact answers, or None. Each value of `see` is a list of `count`, or stands in every row."""


class Candidates(Protocol):
    """One target under each of many interventions, which are numbered from 0."""

    @property
    def illegal(self) -> Mapping[int, str]:
        """Those that cannot be made, and why. They are never run."""

    @property
    def noisy(self) -> bool:
        """If not, one sample of each is its exact answer."""

    @property
    def chunk(self) -> int:
        """How many runs take a few tens of milliseconds. It never affects a result."""

    def run(self, which: NDArray[np.intp], seed: int, samples: range) -> NDArray[Any]:
        """The target by candidate and sample. A sample has the same noise under each. Threads call this at once."""


class Batching(Protocol):
    """A model that can try many actions faster than one at a time."""

    def forecast_many(self, target: str, interventions: Sequence[Intervention]) -> Candidates | None:
        """What `forecast` would give for each, with no evidence. None asks for one at a time instead."""


class Foreseeing(Protocol):
    """A model with its own way to act on evidence that came before the action."""

    def foresee(self, target: str, see: Evidence, intervention: Intervention) -> Quantity | None:
        """The target after the intervention. None asks for `situation(see).imagine` instead."""


class Guessing(Protocol):
    """A theory with process models, which `learn` takes as methods. `heuristics` has their names."""

    heuristics: Collection[str]

    def guess(self, heuristic: str, data: Any) -> Report:
        """What that process model concludes from the data."""


class Learnable(Protocol):
    """A theory: a prior over models, of which `learn` can be asked."""

    def learn(self, data: Any, sampling: Sampling) -> Report:
        """The posterior, given a table as `read_table` takes it. The answer is a `Model` too."""
