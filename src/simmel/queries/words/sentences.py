"""How a word is said of a cause and an outcome."""

from simmel.core.expressions import without_not

_OF_SUCCESS = {
    "helped": "helped bring about",
    "almost": "almost prevented",
    "made no difference": "made no difference to",
    "despite": "resisted, but did not prevent,",
    "no force": "exerted no force that bears on",
}
_OF_FAILURE = _OF_SUCCESS | {"helped": "helped prevent", "almost": "almost caused"}


def plainly(target: str, outcome: str) -> tuple[str, str]:
    """That `not x` is true is said as that x is false, so that nothing is said to prevent `not x`."""
    rest, turned = without_not(target)
    return rest, {"true": "false", "false": "true"}[outcome] if turned else outcome


def event_of(target: str, outcome: str) -> str:
    return repr(target if outcome in ("true", "false") else f"{target} = {outcome}")


def clause(cause: str, word: str, target: str, outcome: str) -> str:
    verbs = _OF_FAILURE if outcome == "false" else _OF_SUCCESS
    return f"{cause} {verbs.get(word, word)} {event_of(target, outcome)}"


def listing(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
