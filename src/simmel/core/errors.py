"""The one error that bad input raises, and the wording that its messages share."""

import difflib
import reprlib
from collections.abc import Collection, Mapping, Sequence

_NAMES_LISTED = 20
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 100


class SimmelError(ValueError):
    """Something is wrong with a model, a query or a file. The message names the cause."""


class ImpossibleError(SimmelError):
    """The evidence has probability zero, or no sample agreed with it. The query adds what the evidence was."""

    row = 0
    """Which row of evidence, from 0, if there are several."""

    def __init__(self, message: str = "is impossible: it has probability zero") -> None:
        super().__init__(message)

    @classmethod
    def in_row(cls, row: int) -> "ImpossibleError":
        error = cls()
        error.row = row
        return error


class IllegalError(SimmelError):
    """The model has no room for this action, as when one body is put inside another. A search skips it."""


class NoPlanError(SimmelError):
    """No legal action or sequence of moves does what was asked."""


class NotIdentifiedError(SimmelError):
    """Bare probabilities do not settle a counterfactual.

    Attributes:
        variables: those whose noise it depends on.
        bounds: for each value of the target, limits on its probability, if they were cheap to find.
    """

    variables: Sequence[str] = ()
    bounds: Mapping[str, tuple[float, float]] | None = None

    @classmethod
    def of(
        cls, variables: Sequence[str], bounds: Mapping[str, tuple[float, float]] | None = None
    ) -> "NotIdentifiedError":
        ranges = [f"{value}: {low:.6g} to {high:.6g}" for value, (low, high) in (bounds or {}).items()]
        error = cls(
            f"this counterfactual is not identified: it depends on the noise behind {_listed(variables)}, which "
            "probabilities alone leave open" + (f" (bounds: {_listed(ranges)})" if ranges else "") + ". "
            'State the mechanism, or pass assume="ordered" (--assume ordered)'
        )
        error.variables, error.bounds = tuple(variables), bounds
        return error


def _listed(names: Collection[str]) -> str:
    return ", ".join(list(names)[:_NAMES_LISTED]) + (", ..." if len(names) > _NAMES_LISTED else "")


def brief(value: object) -> str:
    """A value as a message should quote it: cut short if it is long."""
    return _BRIEF.repr(value)


def unknown(what: str, name: object, valid: Collection[str]) -> SimmelError:
    """The error for a name that matches nothing. It offers the nearest valid name."""
    message = f"unknown {what} {brief(name)}"
    by_lower_case = {option.lower(): option for option in valid}
    for nearest in difflib.get_close_matches(str(name).lower(), by_lower_case, n=1):
        message += f"; did you mean {by_lower_case[nearest]!r}?"
    return SimmelError(f"{message} (valid: {_listed(valid)})" if valid else f"{message} (there is none)")


class located:  # noqa: N801 (it reads as a function, and is a class only because that enters faster)
    """Put a file or field in front of any error raised inside the block."""

    def __init__(self, place: str | None) -> None:
        self._place = place

    def __enter__(self) -> None:
        return None

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if self._place and isinstance(error, SimmelError):
            error.args = (f"{self._place}: {error}",)
