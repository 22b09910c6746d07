"""An argument: premises, and questions about what would follow from a supposition."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, StrictBool, StrictStr

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.schema import Fraction, Name, Number, Section, validated
from simmel.reasoning.statements import Claim, Link, claim, claims, conjunction, premise

MOST_PREMISES = MOST_QUESTIONS = 200
_WORDING = {"do": "Made so", "see": "Seen", "suppose": "Suppose"}


class _Question(Section):
    do: StrictStr | None = None
    see: StrictStr | None = None
    suppose: StrictStr | None = None
    would: StrictStr | None = None
    could: StrictStr | None = None
    still: StrictBool = False


class Description(Section):
    format: Literal[1] = 1
    kind: Literal["argument"] = "argument"
    description: str = ""
    parameters: dict[Name, Number] = {}
    premises: Annotated[list[StrictStr], Field(min_length=1, max_length=MOST_PREMISES)]
    base_rates: dict[StrictStr, Fraction] = {}
    causal_context: StrictBool = False
    forgetting: Fraction = 0.0
    questions: Annotated[list[_Question], Field(min_length=1, max_length=MOST_QUESTIONS)]


class Question(NamedTuple):
    """Whether `asked` would or could hold, had `supposed` held.

    Attributes:
        manner: how the supposition comes about: "do" (intervention), "see" (observation) or "suppose" (unspecified).
        modal: "would" or "could".
        still: whether the wording presupposes that `asked` holds in the actual world.
    """

    manner: str
    supposed: tuple[Claim, ...]
    modal: str
    asked: Claim
    still: bool

    def __str__(self) -> str:
        asked = f"{self.modal} {self.asked}{' still' * self.still} hold?"
        return f"{_WORDING[self.manner]}: {conjunction(self.supposed)}; {asked}"


@dataclass(frozen=True)
class Argument:
    """The checked content of an argument file."""

    description: str
    events: tuple[str, ...]
    links: tuple[Link, ...]
    facts: tuple[Claim, ...]
    base_rates: Mapping[str, float]
    causal_context: bool
    forgetting: float
    questions: tuple[Question, ...]

    @classmethod
    def of(cls, content: Any) -> "Argument":
        if not isinstance(content, Mapping):
            raise SimmelError(f"must be a table with premises and questions, not {brief(content)}")
        if content.get("kind", "argument") != "argument":
            raise SimmelError(f"kind: reason takes an argument, not a {brief(content['kind'])}")
        given = validated(Description, content)
        links, facts = _premises(given)
        events = _events(links)
        with located("premises"):
            _check_known([fact.event for fact in facts], events)
        with located("base_rates"):
            _check_known(given.base_rates, events)
            _check_rates(links, given.base_rates)
        questions = []
        for index, question in enumerate(given.questions):
            with located(f"questions[{index}]"):
                questions.append(_question(question, events, facts))
        settings = given.base_rates, given.causal_context, given.forgetting
        return cls(given.description, events, links, facts, *settings, tuple(questions))

    def facts_apart_from(self, others: Iterable[Claim]) -> list[Claim]:
        """The facts about other events than these."""
        events = {other.event for other in others}
        return [fact for fact in self.facts if fact.event not in events]

    def never_worded(self, *, causal: bool) -> list[Link]:
        """The links that no premise states in causal words, or in conditional ones."""
        worded = {link.claims for link in self.links if link.causal == causal}
        return [link for link in self.links if link.claims not in worded]


def _premises(given: Description) -> tuple[tuple[Link, ...], tuple[Claim, ...]]:
    links: list[Link] = []
    facts: list[Claim] = []
    for index, text in enumerate(given.premises):
        with located(f"premises[{index}]"):
            found = premise(text, given.parameters)
            if not isinstance(found, Link):
                facts += found
            elif any(link.claims == found.claims and link.probability != found.probability for link in links):
                raise SimmelError(f"'{found}' is stated twice, with different probabilities")
            else:
                links.append(found)
            for fact in (fact for fact in facts if ~fact in facts):
                raise SimmelError(f"{fact.event} is said both to hold and not to")
    if not links:
        raise SimmelError("premises: none links two events; add one such as 'A causes B' or 'if A then B'")
    return tuple(links), tuple(dict.fromkeys(facts))


def _events(links: Iterable[Link]) -> tuple[str, ...]:
    spellings: dict[str, str] = {}
    for event in (each.event for link in links for each in link.claims):
        if spellings.setdefault(event.lower(), event) != event:
            raise SimmelError(f"premises: {event!r} and {spellings[event.lower()]!r} differ only in letter case")
    return tuple(spellings.values())


def _check_known(named: Iterable[str], events: Collection[str]) -> None:
    for event in named:
        if event not in events:
            raise unknown("event", event, events)


def _check_rates(links: Iterable[Link], base_rates: Mapping[str, float]) -> None:
    for link in links:
        rate = base_rates.get(link.consequent.event, 0)
        if link.consequent.occurs and rate > (link.probability or 1):
            raise SimmelError(f"{link.consequent} is likelier alone ({rate:g}) than by '{link}' ({link.probability:g})")


def _question(given: _Question, events: Collection[str], facts: Collection[Claim]) -> Question:
    (manner, supposed), (modal, asked) = _one_of(given, _WORDING), _one_of(given, ("would", "could"))
    question = Question(manner, claims(supposed), modal, claim(asked), given.still)
    _check_known([each.event for each in (*question.supposed, question.asked)], events)
    if any(each.event == question.asked.event for each in question.supposed):
        raise SimmelError(f"asks about {question.asked.event}, which it supposes")
    if question.still and ~question.asked in facts:
        raise SimmelError(f"still: presupposes {question.asked}, which a premise denies")
    return question


def _one_of(given: _Question, keys: Collection[str]) -> tuple[str, str]:
    found = [(key, getattr(given, key)) for key in keys if getattr(given, key) is not None]
    if len(found) != 1:
        raise SimmelError(f"needs exactly one of {', '.join(keys)}, but has {' and '.join(dict(found)) or 'none'}")
    return found[0]
