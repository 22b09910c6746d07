"""The optional protocol of a situation that can be written as structural equations.

Once each source of noise has a value, which makes a *context*, every variable is a function of the others. States and
values of noise are indices, held in arrays that broadcast, so that one call runs many worlds.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from simmel.core.expressions import Values
from simmel.core.model import Sampling

FREE = -1
"""The setting of a variable that follows its equation."""


class Variable(NamedTuple):
    """Attributes:
    labels: of its states.
    absent: the state that `remove` sets, if there is one.
    is_root: whether it depends on noise alone.
    find: the state that a user's value means, or an error.
    """

    labels: tuple[str, ...]
    absent: int | None
    is_root: bool
    find: Callable[[object], int]


class Contexts(NamedTuple):
    """The distinct contexts that the evidence allows, likeliest first. `noise` has a row for each.

    `samples` and `effective_samples` are as in an `Estimate`.
    """

    noise: Values
    weights: Values
    samples: int
    effective_samples: float


class World(NamedTuple):
    """The state of each upstream variable, and of the target."""

    states: Mapping[str, Values]
    outcome: Values


class Equations(Protocol):
    """The structural equations behind one target."""

    @property
    def variables(self) -> Mapping[str, Variable]:
        """All of the model's variables."""

    @property
    def target(self) -> Variable: ...

    @property
    def upstream(self) -> Sequence[str]:
        """The variables that have a path to the target. The target itself is not one."""

    @property
    def noise(self) -> Sequence[Values]:
        """For each independent source of noise upstream, the prior probability of each of its values."""

    def contexts(self, sampling: Sampling, overridden: Collection[str] = ()) -> Contexts:
        """All of them, or a sample if there are many. Noise that acts only through `overridden` is left at 0."""

    def run(self, noise: Sequence[Values], settings: Mapping[str, Values]) -> World:
        """Solve the equations, with each variable in `settings` set to that state wherever it is not `FREE`."""


@runtime_checkable
class Structural(Protocol):
    """A situation of which the accounts that search through interventions can be asked."""

    def equations(self, target: str) -> Equations: ...
