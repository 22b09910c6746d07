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
from simmel.minds.setting import Setting, matches
from simmel.minds.traits import Traits

NOTHING = "nothing"
"""The move of an agent that has stopped."""
NEXT, STEPS, ARRIVED = Term("next"), Term("steps"), Term("arrived")


class Variable(NamedTuple):
    """A mental variable: the axis of the hypotheses that settles it, and its possible values, unless continuous.

    `which` picks a value for each place on that axis. A trait has none, since its values are in `Traits`.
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
        return found

    @property
    def hidden(self) -> list[str]:
        """The mental variables that the file leaves open, and the goal in any case."""
        return [name for name, variable in self.mental.items() if len(variable.values) != 1 or name == "goal"]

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

    def value(self, name: str, traits: Traits, start: Values, trait: Values, aim: Values) -> Values:
        """A mental variable's value in each of some hypotheses."""
        variable = self.mental[name]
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


def step_of(term: Term) -> int | None:
    """The k of `move(k)`."""
    match term:
        case Term("move", None, (int() as step,)) if step >= 1:
            return step
    return None


class Sighting:
    """Evidence other than the path: expressions, and the values that they had."""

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

    def log_weights(self, lookup: Callable[[Term], Values]) -> Values | float:
        """0 for each case that agrees, and minus infinity for the rest."""
        with located("see"):
            agrees = [
                matches(self._definitions.evaluate(e, lookup), e.text, self._see[e.text]) for e in self.expressions
            ]
        return np.where(functools.reduce(np.logical_and, agrees), 0.0, -np.inf) if agrees else 0.0
