"""The one error that bad input raises, and the wording that its messages share."""

import difflib
import reprlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager

_NAMES_LISTED = 20
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 100


class SimmelError(ValueError):
    """Something is wrong with a model, a query or a file. The message names the cause."""


def brief(value: object) -> str:
    """A value as a message should quote it: cut short if it is long."""
    return _BRIEF.repr(value)


def unknown(what: str, name: object, valid: Collection[str]) -> SimmelError:
    """The error for a name that matches nothing. It offers the nearest valid name."""
    message = f"unknown {what} {brief(name)}"
    by_lower_case = {option.lower(): option for option in valid}
    for nearest in difflib.get_close_matches(str(name).lower(), by_lower_case, n=1):
        message += f"; did you mean {by_lower_case[nearest]!r}?"
    listed = ", ".join(list(valid)[:_NAMES_LISTED]) + (", ..." if len(valid) > _NAMES_LISTED else "")
    return SimmelError(f"{message} (valid: {listed})" if valid else f"{message} (there is none)")


@contextmanager
def located(place: str | None) -> Iterator[None]:
    """Put a file or field in front of any error raised inside the block."""
    try:
        yield
    except SimmelError as error:
        if not place:
            raise
        raise SimmelError(f"{place}: {error}") from None
