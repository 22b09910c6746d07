"""What expressions can ask about an agent.

A *mental* term is settled by a hypothesis: the goal, the world, a cost. Any other term is about the episode, and so has
to be played out. Facts such as `at(A)` are about its last state.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.estimates import label
from simmel.core.expressions import Expression, Term, Values, compared_texts, parse
from simmel.core.model import Evidence
from simmel.minds.knowing.beliefs import Beliefs
from simmel.minds.setting import Setting, matches
from simmel.minds.traits import Traits

NOTHING = "nothing"
"""The move of an agent that has stopped."""
NEXT, STEPS, ARRIVED = Term("next"), Term("steps"), Term("arrived")


class Variable(NamedTuple):
    """A mental variable: the axis of the hypotheses that settles it, and its possible values, unless continuous.

    `which` picks a value for each place on that axis. A trait has none, since its values are in `Traits`; but
    an aspect of the initial belief has one for each belief.
    """

    axis: Literal["start", "trait", "aim"]
    values: tuple[Any, ...]
    which: Values | None = None


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms of one setting."""

    setting: Setting

    @functools.cached_property
    def mental(self) -> dict[str, Variable]:
        setting, aims = self.setting, self.setting.aims
        found = {"goal": Variable("aim", aims.goals, aims.goal)}
        if aims.subgoals:
            found["subgoal"] = Variable("aim", aims.subgoals, aims.subgoal)
        for name in setting.problem.starts[0].variables:
            own = [start.variables[name] for start in setting.problem.starts]
            values = tuple(dict.fromkeys(own))
            found[name] = Variable("start", values, np.array([values.index(value) for value in own]))
        for name, prior in setting.priors.items():
            whole = all(value.is_integer() for value in prior.values)
            found[name] = Variable("trait", tuple(sorted(map(int, prior.values) if whole else prior.values)))
        return found if setting.outlook is None else _with_beliefs(found, setting.outlook.beliefs)

    @property
    def hidden(self) -> list[str]:
        """The mental variables that the file leaves open, and the goal in any case."""
        starts = [start.variables for start in self.setting.problem.starts if start.chance]
        fixed = {name for name in starts[0] if len({start[name] for start in starts}) == 1}
        return [
            name for name, own in self.mental.items() if (len(own.values) != 1 and name not in fixed) or name == "goal"
        ]

    @property
    def moves(self) -> tuple[str, ...]:
        return (*self.setting.problem.actions, NOTHING)

    def read(self, text: str) -> Expression:
        """Parse an expression, and check each term in it."""
        expression = parse(text)
        if text not in self.mental:
            for term in self.terms([expression]):
                self._check(term)
            for name, texts in compared_texts(text):
                for stranger in set(texts) - set(options) if (options := self.labels(name)) else ():
                    raise unknown(f"value of {name}:", stranger, options)
        return expression

    def terms(self, expressions: Sequence[Expression]) -> list[Term]:
        return self.setting.definitions.terms(expressions)

    def labels(self, text: str) -> tuple[str, ...]:
        """The possible values of a variable that has a list of them, or none."""
        if text == str(NEXT) or (text.startswith("move(") and text.endswith(")") and text[5:-1].isdigit()):
            return self.moves
        return tuple(map(label, self.mental[text].values)) if text in self.mental else ()

    def value(self, name: str, traits: Traits, start: Values, trait: Values, aim: Values, state: Values) -> Values:
        """A mental variable's value in each of some hypotheses, with the state at the end of the watched path."""
        variable, outlook = self.mental[name], self.setting.outlook
        if outlook and name.partition(".")[0] in ("belief", "belief_now"):
            belief, (when, _, world) = traits.of("belief", trait).astype(int), name.partition(".")
            if not world:
                return np.asarray(np.array(variable.values)[belief])
            held = outlook.at_first(start, belief) if when == "belief" else outlook.now(start, state, belief)
            return held[..., outlook.beliefs.worlds.index(world)].round(12)
        if variable.which is None:
            return traits.of(name, trait)
        return np.asarray(np.array(variable.values)[variable.which[start if variable.axis == "start" else aim]])

    def as_listed(self, text: str, values: Values) -> Values:
        """A trait whose listed values are all whole is reported in whole numbers."""
        listed = self.mental[text].values if text in self.mental else ()
        return np.asarray(values, int) if listed and type(listed[0]) is int else values

    def visits(self, term: Term) -> Values | None:
        """For `visited(A)` or `ever(outcome)`, the states that count."""
        match term:
            case Term("visited", None, place) if place:
                return self.setting.fact(Term("at", None, place))
            case Term("ever", None, (str() as name,)):
                return self.setting.reaching(name)
        return None

    def _check(self, term: Term) -> None:
        setting = self.setting
        if str(term) in self.mental or term in (NEXT, STEPS, ARRIVED) or step_of(term):
            return
        if setting.fact(term) is None and self.visits(term) is None:
            episode = ["next", "steps", "arrived", "move(1)", "visited(A)", "ever(outcome)"]
            raise unknown(
                "name", str(term), [*self.hidden, *setting.description.outcomes, *episode, *setting.problem.facts.names]
            )


def _with_beliefs(found: dict[str, Variable], beliefs: Beliefs) -> dict[str, Variable]:
    """`belief` is the name of the initial belief, if it has one. Each world has its probability then, and now."""
    found = {name: variable for name, variable in found.items() if name != "belief"}
    if beliefs.names:
        found["belief"] = Variable("trait", beliefs.names, np.arange(len(beliefs.names)))
    for world, column in zip(beliefs.worlds, beliefs.table.T, strict=True):
        values, which = np.unique(column.round(12), return_inverse=True)
        found[f"belief.{world}"] = Variable("trait", tuple(values.tolist()), which)
    return found | {f"belief_now.{world}": Variable("trait", ()) for world in beliefs.worlds}


def step_of(term: Term) -> int | None:
    """The k of `move(k)`."""
    match term:
        case Term("move", None, (int() as step,)) if step >= 1:
            return step
    return None


class Sighting:
    """Evidence other than the path: expressions, and the values that they had.

    Attributes:
        starts: for each start, whether it agrees. The observer need never follow the others.
        expressions: the rest of the evidence.
    """

    def __init__(self, vocabulary: Vocabulary, see: Evidence) -> None:
        self._see, self._definitions = see, vocabulary.setting.definitions
        with located("see"):
            self.expressions = [vocabulary.read(text) for text in see]
            for text, seen in see.items():
                variable = vocabulary.mental.get(text)
                if variable is not None and not variable.values:
                    raise SimmelError(
                        f"{text} is continuous, so it is never exactly {seen}; see a comparison, or use do"
                    )
                options = vocabulary.labels(text)
                if options and label(seen) not in options and (variable is None or seen not in variable.values):
                    raise unknown(f"value of {text}:", seen, options)
            self.starts = np.ones(len(vocabulary.setting.problem.starts), bool)
            for expression in list(self.expressions):
                if (variable := vocabulary.mental.get(expression.text)) and variable.axis == "start":
                    self.starts &= matches(np.array(variable.values), expression.text, see[expression.text])[
                        variable.which
                    ]
                    self.expressions.remove(expression)

    def log_weights(self, lookup: Callable[[Term], Values]) -> Values | float:
        """0 for each case that agrees, and minus infinity for the rest."""
        with located("see"):
            agrees = [
                matches(self._definitions.evaluate(e, lookup), e.text, self._see[e.text]) for e in self.expressions
            ]
        return np.where(functools.reduce(np.logical_and, agrees), 0.0, -np.inf) if agrees else 0.0
