"""Picking numbers out of an answer."""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from simmel.core.errors import SimmelError, brief, unknown

Readings = dict[str, dict[str, float]]
"""What was read -> option -> number. The options of `score` are the candidates; a lone number has the option ""."""

_Path = tuple[str, ...]
_FIRST = ("probability", "distribution", "causes", "posterior", "edges", "mean", "sd")
"""The parts of an answer in which a short name is looked for first."""
_FACTS = ("seed", "samples", "effective_samples", "see", "intervention")


def read(answer: Any, wanted: Mapping[str, str]) -> Readings:
    """Each wanted name is a stretch of the dotted path to some numbers in `to_dict()`. With none, the main ones."""
    facts = _facts(answer)
    numbers = dict(_numbers(facts, ()))
    return {label: _matching(numbers, name) for label, name in (wanted or _usual(facts)).items()}


def flat(readings: Readings) -> dict[str, float]:
    """One name for each number, such as `probability` or `score.A`."""
    return {
        f"{label}.{option}" if option else label: number
        for label, options in readings.items()
        for option, number in options.items()
    }


def _facts(answer: Any) -> dict[str, Any]:
    facts: Any = (
        answer.to_dict() if hasattr(answer, "to_dict") else {"value": answer} if isinstance(answer, Real) else answer
    )
    if not isinstance(facts, Mapping):
        raise SimmelError(f"the query must give an answer, a number or a mapping of numbers, not {brief(answer)}")
    if "true" in facts.get("distribution", ()):
        facts = {"probability": facts["distribution"]["true"], **facts}
    order = [*(key for key in _FIRST if key in facts), *facts]
    return {str(key): facts[key] for key in order if key not in _FACTS or "version" not in facts}


def _usual(facts: Mapping[str, Any]) -> dict[str, str]:
    if "version" not in facts:
        return {key: key for key in facts}
    if "causes" in facts:
        return {"score": "score"} if "score" in next(iter(facts["causes"].values()), ()) else {"words": "words"}
    if "edges" not in facts and len(posterior := facts.get("posterior", ())) == 1 and all(posterior.values()):
        return {"posterior": f"posterior.{next(iter(posterior))}"}
    for key in ("probability", "edges", "posterior", "mean", "distribution"):
        if next(_numbers(facts.get(key), ()), None):
            return {key: key}
    raise SimmelError(f"read: say which of the answer's numbers to take, from {', '.join(facts)}")


def _numbers(value: Any, path: _Path) -> Iterator[tuple[_Path, float]]:
    if isinstance(value, Real):
        yield path, float(value)
    elif isinstance(value, Mapping | list | tuple):
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _numbers(part, (*path, str(key)))


def _matching(numbers: Mapping[_Path, float], name: str) -> dict[str, float]:
    found = {path: rest for path in numbers if (rest := _without(path, name)) is not None}
    if not found:
        main = [path for path in numbers if path[0] in _FIRST] or list(numbers)
        valid = dict.fromkeys(".".join(path[start:]) for start in (-1, 1, 0) for path in main if path[start:])
        raise unknown("number to read:", name, valid)
    part = next(iter(found))[0]
    return {rest: numbers[path] for path, rest in found.items() if path[0] == part}


def _without(path: _Path, name: str) -> str | None:
    """What the name leaves open about the path, or None if it is no stretch of it."""
    for start in range(len(path)):
        for stop in range(start + 1, len(path) + 1):
            if ".".join(path[start:stop]) == name:
                return ".".join([*path[1:start], *path[stop:]])
    return None
