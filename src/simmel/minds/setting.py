"""An agent file's content, checked and tabulated: its world, its possible aims and the priors on its traits."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from simmel.core.definitions import Definitions
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.estimates import label
from simmel.core.expressions import Term, Values, parse
from simmel.core.schema import validated
from simmel.minds import custom
from simmel.minds.aims import Aims
from simmel.minds.description import Description
from simmel.minds.grids import company, grid_problem
from simmel.minds.grids.grid import Grid
from simmel.minds.grids.maps import Edits, Map
from simmel.minds.knowing import knowledge
from simmel.minds.knowing.believer import Outlook
from simmel.minds.planning import social
from simmel.minds.problem import Problem
from simmel.minds.traits import priors_of

_STEPS_PER_PLACE, _FEWEST_STEPS = 10, 1000
"""Without a horizon, an episode is cut off after this many steps for each place that the agent can be in."""
_STEPS_IN_COMPANY = 30


class Setting:
    """The file as it stands, or as an intervention has edited it."""

    def __init__(self, content: Mapping[str, Any], edits: Edits | None = None) -> None:
        self.content, self.edits = content, edits or Edits()
        self.description = validated(Description, content)
        self.grid = None if self.description.map is None else Grid(Map(self.description, self.edits))
        self.problem: Problem = grid_problem.tabulate(self.grid) if self.grid else custom.tabulate(self.description)
        if (other := self.description.other) and self.grid:
            self.problem, able = company.together(self.grid, self.problem, other)
            if "discount" not in content:  # it goes into the content, so that imagined worlds have the same
                usual = {"discount": social.usual_discount(self.problem)}
                self.content, self.description = {**content, **usual}, self.description.model_copy(update=usual)
        self.definitions = Definitions(self.description.outcomes, self.description.parameters)
        self.priors = priors_of(self.description, self.problem.payoffs)
        self._facts: dict[Term, Values | None] = {}
        self.aims = Aims.of(self.description, self._reached, self._everywhere)
        if other:
            self.problem = social.nested(self.description, other, self.problem, able, self.aims)
        self.outlook: Outlook | None = None
        self._add_beliefs()

    def _add_beliefs(self) -> None:
        """From here on, states also say what the agent has ruled out, if it may not know the world."""
        self.description, self.problem = knowledge.lesioned(self.description, self.problem)
        if outlook := knowledge.outlook_of(self.description, self.grid, self.problem, self.aims):
            self.outlook, self.priors["belief"], self._facts = outlook, outlook.beliefs.prior, {}
            self.problem, self.aims = knowledge.observed(self.description, outlook)

    @property
    def horizon(self) -> int:
        if self.description.horizon is not None:
            return self.description.horizon
        if self.description.other:
            return _STEPS_IN_COMPANY
        return max(_FEWEST_STEPS, _STEPS_PER_PLACE * (self.grid.count if self.grid else self.problem.size))

    def last_step(self, watched: int) -> int:
        """A horizon that the file states counts from the start, and the default one from the end of the path."""
        return self.horizon + watched * (self.description.horizon is None)

    def fact(self, term: Term) -> Values | None:
        """A term's value in each state, or None if it is no fact about states."""
        if term not in self._facts:
            self._facts[term] = self.problem.facts.fact(term)
        return self._facts[term]

    def by_state(self, text: str) -> Values:
        """The value in each state of an expression over facts."""

        def lookup(term: Term) -> Values:
            if (found := self.fact(term)) is None:
                names = self.grid.map.known if self.grid else []
                raise unknown("name", str(term), [*names, *self.description.outcomes, *self.problem.facts.names])
            return found

        return np.broadcast_to(self.definitions.evaluate(parse(text), lookup), self.problem.size)

    def holds(self, text: str, value: Any) -> Values:
        return matches(self.by_state(text), text, value)

    def reaching(self, name: str) -> Values:
        """The states in which a place is reached, a thing is held, or an expression is true."""
        found = self.problem.facts.goal(name)
        return self.holds(name, True) if found is None else found

    def _reached(self, name: str) -> Values:
        if self.description.other and name in company.SOCIAL_GOALS:
            return self.reaching(name)
        if self.grid and name.isidentifier() and name not in (*self.grid.map.known, *self.description.outcomes):
            if name in company.SOCIAL_GOALS:
                raise SimmelError(f'{name} needs a second agent, such as other = {{ start = "R", goals = "G" }}')
            social_goals = company.SOCIAL_GOALS if self.description.other else ()
            with located(f"{name} is not on the map"):
                raise unknown("goal", name, [*self.grid.map.known, *self.description.outcomes, *social_goals])
        states, layout = self.reaching(name), self.grid and self.grid.map
        if layout and name in layout.known and not states.any() and not layout.where(name, layout.ground).any():
            raise SimmelError(f"{name} is not on the map")
        return states

    def _everywhere(self) -> list[str]:
        if self.grid is None:
            raise SimmelError('subgoals: "anywhere" needs a map; list them instead')
        solid = self.grid.map.of_type("wall", "glass")[self.grid.map.ground].all(axis=0)
        return [f"at({x}, {y})" for y, x in np.argwhere(~solid).tolist()]


def matches(values: Values, text: str, seen: Any) -> Values:
    """Where the values are the one that was seen."""
    if values.dtype.kind == "U":
        return np.asarray(values == label(seen))
    if not isinstance(seen, int | float) or (values.dtype == bool and seen not in (0, 1)):
        raise SimmelError(f"{text} is {'true or false' if values.dtype == bool else 'a number'}, not {brief(seen)}")
    return np.asarray(values == seen)
