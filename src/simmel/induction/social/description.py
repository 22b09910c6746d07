"""The `[actor]` table of a theory file."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator, StrictBool, StrictInt, ValidationInfo

from simmel.core.errors import SimmelError, brief
from simmel.core.priors import Prior, UncertainAmount
from simmel.core.schema import Fraction, NonNegative, Section, number

COST, REWARD = 1.0, 6.0
"""The paper's."""
MOST_DEPTH = 100
FIXED_POINT = "fixed point"
OWN_ENDS, TEACH, DECEIVE = "own ends", "teach", "deceive"
Learner = Literal["social-causal", "causal-only", "gated-encoding"]


def _names(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def _wants(given: Any) -> Any:
    """Listed events are each wanted with probability 1/2, which is the paper's uniform prior on sets of them."""
    events = _names(given)
    if isinstance(events, list | tuple) and all(isinstance(event, str) for event in events):
        return dict.fromkeys(events, 0.5)
    return given


def _amounts(given: Any, info: ValidationInfo) -> float | dict[str, float]:
    def amount(value: object) -> float:
        if (found := number(value, info.context or {})) < 0:
            raise SimmelError(f"must be at least 0, not {brief(value)}")
        return found

    return {key: amount(value) for key, value in given.items()} if isinstance(given, dict) else amount(given)


def _depth(given: Any) -> int | None:
    if given == FIXED_POINT:
        return None
    if isinstance(given, bool) or not isinstance(given, int) or not 1 <= given <= MOST_DEPTH:
        raise SimmelError(f"must be a whole number from 1 to {MOST_DEPTH}, or {FIXED_POINT!r}, not {brief(given)}")
    return given


Amounts = Annotated[float | dict[str, float], PlainValidator(_amounts, json_schema_input_type=float | dict[str, float])]
Chance = Annotated[
    Fraction,
    BeforeValidator(
        lambda given: float(given) if isinstance(given, bool) else given, json_schema_input_type=bool | float
    ),
]
Count = Annotated[StrictInt, Field(ge=1)]


class Person(Section):
    """What the learner assumes about somebody."""

    can: Annotated[list[str], BeforeValidator(_names, json_schema_input_type=str | list[str])] = []
    at_once: Count | None = None
    costs: Amounts = COST
    wants: (
        Annotated[
            dict[str, Fraction], BeforeValidator(_wants, json_schema_input_type=str | list[str] | dict[str, float])
        ]
        | None
    ) = None
    reward: Amounts = REWARD
    beta: UncertainAmount = Prior.certain(1)
    knowledgeable: Chance = 1.0
    learns: StrictBool = False
    teaches: Chance = 0.0
    deceives: Chance = 0.0
    lesson: NonNegative = 1.0
    depth: Annotated[int | None, PlainValidator(_depth, json_schema_input_type=int | Literal["fixed point"])] = 1

    @property
    def intents(self) -> dict[str, float]:
        """The prior on what the actor means to do, without what is ruled out."""
        prior = {OWN_ENDS: 1 - self.teaches - self.deceives, TEACH: self.teaches, DECEIVE: self.deceives}
        return {intent: chance for intent, chance in prior.items() if chance > 1e-15}

    @property
    def shows(self) -> bool:
        """Whether it may care what the learner concludes."""
        return self.teaches + self.deceives > 0

    @property
    def remembers(self) -> bool:
        """Whether the order and the outcomes of its demonstrations matter to it."""
        return self.shows or self.learns

    def check(self) -> None:
        if self.learns and self.shows:
            raise SimmelError("learns: an actor who is still finding out cannot also teach or deceive")
        if not self.can:
            raise SimmelError('can: must list what the actor can do, such as ["A", "not B"]')
        if self.teaches + self.deceives > 1 + 1e-12:
            raise SimmelError(f"teaches and deceives: add up to {self.teaches + self.deceives:g}, which is over 1")
        if self.beta.family is not None:
            raise SimmelError(f"beta: must be a number or listed values, not a {self.beta.family} prior")
        if self.shows and self.depth is None and self.beta.bounds[1] * self.lesson >= 1:
            raise SimmelError(
                f"depth: a fixed point needs beta x lesson to be below 1, not {self.beta.bounds[1] * self.lesson:g}: "
                "from there on, choices harden without end. Lower lesson, or give a number as the depth"
            )


class Actor(Person):
    """The whole table. `named` holds what differs for particular people in the data's column `actor`."""

    learner: Learner = "social-causal"
    gate: Fraction = 0.25
    named: dict[str, Person] = {}

    def person(self, name: str) -> Person:
        own = self.named.get(name)
        return self if own is None else self.model_copy(update={key: getattr(own, key) for key in own.model_fields_set})

    def check_use(self) -> None:
        """Refuse a key that nothing would read."""
        people = [self, *self.named.values()]
        if not any(person.model_fields_set & {"teaches", "deceives"} for person in people):
            for key in sorted({key for person in people for key in person.model_fields_set} & {"lesson", "depth"}):
                raise SimmelError(f"{key}: has no use unless the actor has teaches or deceives")
        everybody = [self, *map(self.person, self.named)]
        if any(one.learns for one in everybody) and not any(one.learns and one.knowledgeable < 1 for one in everybody):
            raise SimmelError("learns: has no use unless knowledgeable is below 1")
        if "gate" in self.model_fields_set and self.learner != "gated-encoding":
            raise SimmelError('gate: has no use unless the learner is "gated-encoding"')
