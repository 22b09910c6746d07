"""What can be asked of a run: an expression at the end, an expression at a time, or a hidden value."""

from dataclasses import dataclass

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.expressions import Expression, Values
from simmel.core.priors import Prior
from simmel.core.schema import number
from simmel.physics.outcomes.timed_states import Film
from simmel.physics.stage import Stage

DRAWN = "@drawn"
"""After a name that has a prior, this asks for the value drawn from it."""
MOTION = ("x", "y", "z", "vx", "vy", "vz", "speed", "heading", "angle", "spin")


def timed(text: str, stage: Stage) -> tuple[str, float | None]:
    """Take `A.x @ 1.5` apart."""
    what, sign, when = text.partition("@")
    if not sign:
        return text, None
    with located(f"the time in {text!r}"):
        return what.strip(), checked_time(number(when, stage.certain), stage)


def checked_time(time: float, stage: Stage) -> float:
    if not 0 <= time <= stage.description.duration * (1 + 1e-12):
        raise SimmelError(f"must be from 0 to the duration of {stage.description.duration:g} s, not {time:g}")
    return time


@dataclass(frozen=True)
class Reading:
    """It has an `expression`, unless it is the value that was drawn from the `prior` of its name."""

    text: str
    expression: Expression | None = None
    time: float | None = None
    prior: Prior | None = None

    @classmethod
    def of(cls, text: str, stage: Stage, *, at_start: bool = False) -> "Reading":
        """A property that changes as the scene runs means its final value, unless it has a prior and is `at_start`."""
        priors, name = stage.description.priors, text.removesuffix(DRAWN)
        if name != text and name not in priors:
            raise unknown("prior", name, priors)
        if name in priors and (at_start or name != text or name.partition(".")[2] not in MOTION):
            return cls(name, prior=priors[name])
        what, time = timed(text, stage)
        return cls(text, stage.outcomes.read(what), time)

    @property
    def expressions(self) -> list[Expression]:
        return [self.expression] if self.expression else []

    @property
    def attribute(self) -> str | None:
        """The property, if that is all that is read."""
        text = self.expression.text.strip() if self.expression else self.text
        owner, _, key = text.partition(".")
        return key if owner.isidentifier() and key.isidentifier() else None

    def __call__(self, film: Film) -> Values:
        if not self.expression:
            return film.drawn[self.text]
        return film.world.stage.outcomes.evaluate(self.expression, film.at(self.time))
