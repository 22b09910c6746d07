"""Conditional probability and the causal account: sections 8.3 and 8.4 of Sloman and Lagnado (2005).

The links make a net of noisy-ORs, and each account is a query of it.
"""

import functools
import graphlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from simmel.core.model import Model
from simmel.loading import load
from simmel.queries.counterfactual import counterfactual
from simmel.queries.predict import predict
from simmel.reasoning.argument import Argument, Question
from simmel.reasoning.statements import Claim, conjunction
from simmel.reasoning.verdicts import Verdict

PRIOR = 0.5
"""The base rate of an event that nothing is said to cause, as in the paper's Figure 2."""
_ACTUAL, _AFRESH = "actual", "afresh"


class Beliefs:
    """An argument's net. Each event has a second variable, which shares only the roots with the actual world."""

    def __init__(self, argument: Argument) -> None:
        self.argument = argument
        self.parents: dict[str, set[str]] = {event: set() for event in argument.events}
        for link in argument.links:
            self.parents[link.consequent.event].update(each.event for each in link.antecedents)

    @functools.cached_property
    def cycle(self) -> list[str]:
        try:
            graphlib.TopologicalSorter({event: sorted(causes) for event, causes in self.parents.items()}).prepare()
        except graphlib.CycleError as error:
            return list(error.args[1])
        return []

    @functools.cached_property
    def _net(self) -> Model:
        events = self.argument.events
        variables = {self._name(e, world): self._mechanism(e, world) for world in (_ACTUAL, _AFRESH) for e in events}
        return load({"kind": "net", "variables": variables})

    def _name(self, event: str, world: str) -> str:
        return f"{world}{self.argument.events.index(event)}"

    def _all(self, claims: Iterable[Claim], world: str = _ACTUAL) -> str:
        return conjunction(Claim(self._name(event, world), occurs) for event, occurs in claims)

    def _values(self, claims: Iterable[Claim], world: str = _ACTUAL) -> dict[str, bool]:
        return {self._name(event, world): occurs for event, occurs in claims}

    def _mechanism(self, event: str, world: str) -> dict[str, Any]:
        """A premise's probability is that of the effect given that cause alone, so it includes the base rate."""
        links = [link for link in self.argument.links if link.consequent.event == event]
        causes, preventers = (
            {self._all(k.antecedents, world): k.probability or 1.0 for k in links if k.consequent.occurs == occurs}
            for occurs in (True, False)
        )
        rate = self.argument.base_rates.get(event, 0.0 if causes else PRIOR)
        if not links:
            return {"p": rate} if world == _ACTUAL else {"equals": self._name(event, _ACTUAL)}
        strengths = {cause: 1.0 if p == 1 else (p - rate) / (1 - rate) for cause, p in causes.items()}
        return {"noisy_or": strengths, "leak": rate, "preventers": preventers}

    def origins(self, events: Iterable[str]) -> set[str]:
        """The events, and all that lead to them."""
        found = set(events)
        while more := set().union(*(self.parents[event] for event in found)) - found:
            found |= more
        return found

    def is_possible(self, claims: Sequence[Claim]) -> bool:
        return not claims or predict(self._net, self._all(claims), method="exact").distribution.get("true", 0) != 0

    def conditional(self, asked: Claim, given: Sequence[Claim]) -> float:
        return _share(predict(self._net, self._all([asked]), self._values(given), method="exact"))

    def from_roots(self, question: Question, facts: Sequence[Claim]) -> float:
        do = self._values(question.supposed, _AFRESH)
        return _share(predict(self._net, self._all([question.asked], _AFRESH), self._values(facts), do, method="exact"))

    def in_full(self, question: Question, facts: Sequence[Claim]) -> float:
        do = self._values(question.supposed)
        return _share(counterfactual(self._net, self._all([question.asked]), self._values(facts), do, method="exact"))


def _share(answer: Any) -> float:
    return float(answer.distribution.get("true", 0.0))


def conditional_probability(beliefs: Beliefs, question: Question) -> Verdict:
    """Condition on the supposition and the facts, suspending any fact about what is supposed or asked."""
    facts = beliefs.argument.facts_apart_from([*question.supposed, question.asked])
    return _conditioned(beliefs, question, facts)


def causal_root_only(beliefs: Beliefs, question: Question) -> Verdict:
    """The paper's three steps: update the roots by the facts, cut the links, and draw all else afresh."""
    return _causal(beliefs, question, beliefs.from_roots, "the roots")


def causal_full(beliefs: Beliefs, question: Question) -> Verdict:
    """The structural counterfactual, in which the facts also say which links worked."""
    return _causal(beliefs, question, beliefs.in_full, "the roots and every link")


def _causal(
    beliefs: Beliefs, question: Question, imagine: Callable[[Question, Sequence[Claim]], float], updated: str
) -> Verdict:
    argument = beliefs.argument
    for link in () if argument.causal_context else argument.never_worded(causal=True):
        return Verdict("no prediction", f"'{link}' need not be causal; if it is, set causal_context")
    facts = list(dict.fromkeys([*argument.facts, *[question.asked] * question.still]))
    if question.manner == "see":
        origins = beliefs.origins(each.event for each in question.supposed)
        return _conditioned(beliefs, question, [fact for fact in facts if not beliefs.origins([fact.event]) & origins])
    formula = f"P({question.asked} | do({conjunction(question.supposed)}))"
    formula += f", with {updated} updated by {conjunction(facts)}" if facts else ""
    return _obstacle(beliefs, facts) or Verdict.graded(imagine(question, facts), formula)


def _conditioned(beliefs: Beliefs, question: Question, facts: Sequence[Claim]) -> Verdict:
    given = [*facts, *question.supposed]
    formula = f"P({question.asked} | {', '.join(map(str, given))})"
    return _obstacle(beliefs, given) or Verdict.graded(beliefs.conditional(question.asked, given), formula)


def _obstacle(beliefs: Beliefs, given: Sequence[Claim]) -> Verdict | None:
    if beliefs.cycle:
        return Verdict("no prediction", f"a net cannot have the cycle {' -> '.join(beliefs.cycle)}")
    if not beliefs.is_possible(given):
        return Verdict("undefined", f"it conditions on {conjunction(given)}, which has probability zero")
    return None
