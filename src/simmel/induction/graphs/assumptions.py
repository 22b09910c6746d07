"""What one theory assumes, worked out for every variable and edge. Matrices are indexed [cause, effect]."""

import dataclasses
import graphlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.priors import Prior, Reals
from simmel.induction.graphs.description import FORMS, MOST_VARIABLES, Description, Link, Mechanism
from simmel.induction.graphs.models import TABLE, Ints, Models, has
from simmel.induction.structures.families import Form

_UNIFORM = Prior(family="uniform", arguments=(0.0, 1.0))
_NEVER = "never"
_MOST_IN_TABLE = 15


@dataclass(frozen=True)
class Assumptions:
    """Attributes:
    priors: every number or prior that the theory states, by the name of its field.
    shared: the uncertain ones that take one value in all their uses, and in all systems.
    edge, strength, leak: the name of the prior that applies, for each edge or variable.
    preventive: the chance that each edge prevents its effect.
    forms: for each variable, the probability of each of `FORMS`.
    sample_size: for each table, the equivalent sample size of its BDeu prior, or 0 for K2.
    degree: of the polynomials in a strength or leak that drawn mechanisms must get right, beyond the data's.
    """

    names: tuple[str, ...]
    hidden: tuple[str, ...]
    structure: Form
    max_parents: int
    priors: Mapping[str, Prior]
    shared: tuple[str, ...]
    edge: np.ndarray
    strength: np.ndarray
    leak: np.ndarray
    preventive: Reals
    forms: Reals
    sample_size: Reals
    degree: int = 2

    def __len__(self) -> int:
        return len(self.names)

    def given(self, values: Mapping[str, float]) -> "Assumptions":
        """The theory with some of its shared priors settled."""
        priors = {**self.priors, **{name: Prior.certain(value) for name, value in values.items()}}
        return dataclasses.replace(self, priors=priors, shared=tuple(n for n in self.shared if n not in values))

    def bound(self, names: np.ndarray, side: int) -> Reals:
        """The least (side 0) or greatest (side 1) value of each named prior."""
        bounds = {name: prior.bounds[side] for name, prior in self.priors.items()}
        return np.array([bounds[name] for name in names.flat], np.float64).reshape(names.shape)

    @cached_property
    def edge_priors(self) -> Reals:
        """The probability of each edge before cycles are ruled out, once the shared priors are settled."""
        return self.bound(self.edge, 1)

    @cached_property
    def is_ordered(self) -> bool:
        """Whether any choice of the permitted edges will do, since they hold no cycle and have no form to keep."""
        allowed = (1 << np.arange(len(self))) @ (self.edge_priors > 0)
        return self.structure == "any" and not has(Models.blank(allowed[None]).ancestors(), np.arange(len(self))).any()

    @property
    def max_causes(self) -> int:
        """The most causes that any variable can have."""
        return min(self.max_parents, int((self.edge_priors > 0).sum(axis=0).max()))

    @property
    def tabular(self) -> Ints:
        """The variables whose mechanism is a table."""
        return np.flatnonzero(self.forms[:, TABLE])

    @property
    def in_use(self) -> set[str]:
        """The priors of strengths and leaks that some noisy mechanism may need."""
        noisy = self.forms[:, TABLE] == 0
        return {*self.strength[(self.edge_priors > 0) & noisy], *self.leak[noisy]}

    @property
    def is_discrete(self) -> bool:
        """Whether each graph has a finite number of mechanisms."""
        return not len(self.tabular) and all(self.priors[name].family is None for name in self.in_use)


class _Reader:
    """Applies the general statements first, and the specific ones over them."""

    def __init__(self, description: Description, order: Sequence[str]) -> None:
        self.description, own = description, _variables(description)
        self.names = tuple(name for name in dict.fromkeys((*order, *own)) if name in own)
        self.groups = {name: [index] for index, name in enumerate(self.names)}
        for kind, members in description.variables.items():
            if kind in self.groups:
                raise SimmelError(f"variables: {kind!r} names both a type and a variable")
            self.groups |= {kind: list(map(self.names.index, members))} if kind else {}
        self.groups["*"], count = list(range(len(self.names))), len(self.names)
        self.priors = {_NEVER: Prior.certain(0), "edge_prior": description.edge_prior}
        self.priors |= {"strength": _UNIFORM, "leak": _UNIFORM}
        self.edge, self.strength = (np.full((count, count), name, object) for name in (_NEVER, "strength"))
        self.leak, self.preventive = np.full(count, "leak", object), np.zeros((count, count))
        self.forms, self.sample_size = np.eye(len(FORMS))[[0] * count], np.ones(count)

    def members(self, name: str) -> list[int]:
        if name.strip() not in self.groups:
            raise unknown("variable or type", name.strip(), self.groups)
        return self.groups[name.strip()]

    def block(self, arrow: str) -> tuple[Ints, ...]:
        if arrow.count("->") != 1:
            raise SimmelError(f'expected an edge such as "A->B", not {brief(arrow)}')
        causes, effects = map(self.members, arrow.split("->"))
        if causes == effects and len(causes) == 1:
            raise SimmelError(f"{arrow}: a variable cannot cause itself")
        return np.ix_(causes, effects)

    def breadth(self, key: str) -> int:
        """2 for everything, 1 for a type and 0 for a variable, added up over the ends of an edge."""
        return sum(2 if end == "*" else end not in self.names for end in map(str.strip, key.split("->")))

    def read(self) -> Assumptions:
        description = self.description
        self._allow()
        with located("mechanism"):
            self._mechanism("", self.groups["*"], description.mechanism)
        for name in sorted(description.mechanisms, key=self.breadth, reverse=True):
            with located(f"mechanisms.{name}"):
                self._mechanism(f"{name}.", self.members(name), description.mechanisms[name])
        for arrow in sorted(description.edges, key=self.breadth, reverse=True):
            with located(f"edges.{arrow}"):
                self._link(arrow, description.edges[arrow])
        with located("order"):
            self._order()
        np.fill_diagonal(self.edge, _NEVER)
        most = len(self.names) - 1 if description.structure == "any" else 1
        most = most if description.max_parents is None else min(most, description.max_parents)
        arrays = self.edge, self.strength, self.leak, self.preventive, self.forms, self.sample_size
        found = Assumptions(
            self.names, tuple(description.hidden), description.structure, most, self.priors, (), *arrays
        )
        _check_parents(found)
        return dataclasses.replace(found, shared=self._shared(found))

    def _allow(self) -> None:
        """Unless `causes` says otherwise, anything may cause anything that is not hidden."""
        if self.description.causes is None:
            self.edge[:, [name not in self.description.hidden for name in self.names]] = "edge_prior"
        for arrow in self.description.causes or ():
            with located("causes"):
                self.edge[self.block(arrow)] = "edge_prior"

    def _order(self) -> None:
        steps = [[index for name in step for index in self.members(name)] for step in self.description.order]
        for earlier, later in itertools.combinations(steps, 2):
            for effect, cause in itertools.product(earlier, later):
                stated, arrow = self.edge[cause, effect], f"{self.names[cause]}->{self.names[effect]}"
                if cause == effect:
                    raise SimmelError(f"{self.names[cause]} comes at two times")
                if stated == arrow and self.priors[stated].bounds[1] > 0:
                    raise SimmelError(f"{self.names[cause]} comes after {self.names[effect]}, but edges has {arrow}")
                self.edge[cause, effect] = _NEVER

    def _named(self, name: str, prior: Prior) -> str:
        self.priors[name] = prior
        return name

    def _mechanism(self, prefix: str, members: list[int], mechanism: Mechanism) -> None:
        if (weights := mechanism.form) is not None:
            if "preventive" in weights and mechanism.preventive is not None:
                raise SimmelError("preventive: the form preventive already makes every link prevent")
            row = np.array([weights.get(form, 0) for form in FORMS]) + np.array(["preventive" in weights, 0, 0])
            self.forms[members] = row / row.sum()
            if "preventive" in weights or (self.preventive[:, members] == 1).all():
                self.preventive[:, members] = "preventive" in weights
        tabular = self.forms[members, TABLE] > 0
        for key in mechanism.model_fields_set - {"form"}:
            if (tabular != (key in ("score", "sample_size"))).all():
                raise SimmelError(f"{key}: has no use {'in' if tabular.all() else 'outside'} the form table")
        if mechanism.strength is not None:
            self.strength[:, members] = self._named(f"{prefix}strength", mechanism.strength)
        if mechanism.leak is not None:
            self.leak[members] = self._named(f"{prefix}leak", mechanism.leak)
        if mechanism.preventive is not None:
            self.preventive[:, members] = mechanism.preventive
        if mechanism.score == "k2" and mechanism.sample_size is not None:
            raise SimmelError("sample_size: belongs to the score bdeu, not k2")
        if mechanism.score is not None or mechanism.sample_size is not None:
            self.sample_size[members] = 0 if mechanism.score == "k2" else mechanism.sample_size or 1

    def _link(self, arrow: str, link: Link) -> None:
        block, arrow = self.block(arrow), "".join(arrow.split())
        if link.prior is not None:
            self.edge[block] = self._named(arrow, link.prior)
        if link.model_fields_set - {"prior"} and self.forms[block[1], TABLE].all():
            raise SimmelError("its effect has the form table, in which a link has no strength and no sign")
        if link.strength is not None:
            self.strength[block] = self._named(f"{arrow}.strength", link.strength)
        if link.preventive is not None:
            self.preventive[block] = link.preventive

    def _shared(self, found: Assumptions) -> tuple[str, ...]:
        uncertain = [name for name, prior in self.priors.items() if not prior.is_certain]
        shared = [name for name in uncertain if name in self.edge]
        for what in dict.fromkeys(self.description.shared):
            uses = [name for name in uncertain if name in found.in_use and name in getattr(self, what)]
            if not uses:
                raise SimmelError(f"shared: no {what} is uncertain, so there is none to share")
            shared += uses
        return tuple(shared)


def _variables(description: Description) -> tuple[str, ...]:
    listed = list(itertools.chain(*description.variables.values()))
    names = (*listed, *(name for name in description.hidden if name not in listed))
    if not listed or len(names) > MOST_VARIABLES:
        raise SimmelError(f"variables: a theory has from 1 to {MOST_VARIABLES}, hidden ones included, not {len(names)}")
    folded = [name.lower() for name in names]
    for name in names:
        if folded.count(name.lower()) > 1:
            raise SimmelError(f"variables: {name!r} is listed twice, and letter case does not tell columns apart")
        if name in description.parameters:
            raise SimmelError(f"variables: {name!r} is already used under parameters")
    return names


def _check_parents(found: Assumptions) -> None:
    required = found.bound(found.edge, 0) == 1
    causes = {
        name: list(itertools.compress(found.names, column))
        for name, column in zip(found.names, required.T, strict=True)
    }
    try:
        graphlib.TopologicalSorter(causes).prepare()
    except graphlib.CycleError as cycle:
        raise SimmelError(f"edges: those with a prior of 1 form a cycle: {' -> '.join(cycle.args[1])}") from None
    if len(found.tabular) and found.max_causes > _MOST_IN_TABLE:
        raise SimmelError(f"max_parents: a table has at most {_MOST_IN_TABLE} parents, so state a limit")
    for name, own in causes.items():
        if len(own) > found.max_parents:
            raise SimmelError(f"edges: {name} must have {len(own)} causes, but may have at most {found.max_parents}")


def assumptions_of(description: Description, order: Sequence[str] = ()) -> Assumptions:
    """Those of its variables that are in `order` come first, in that order."""
    return _Reader(description, order).read()
