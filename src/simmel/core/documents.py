"""TOML and JSON as plain data, with a word on the slip that most likely lies behind a failure."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from simmel.core.errors import SimmelError, brief

_SLIPS = {
    r"^\{\\rtf": "This is rich text; save it as plain text",
    r"^```": "Delete the lines of backticks",
    r"^\s*(//|/\*)": "JSON has no comments, and those of TOML start with #",
    r"[\u2018-\u201f\xab\xbb]": 'It has curly quotes; type straight ones (")',
    r"[\xa0\u2000-\u200f\u202f\u3000\ufeff]": "It has a no-break or invisible space; type a plain one",
    r"[\u2010-\u2015\u2212]\s*\d": "It has a dash for a minus sign; type -",
    r'"[^"]*\\': "Between double quotes a backslash is special; write paths with /",
    r"[=:\[,]\s*(?!true\b|false\b)(?i:true|false|yes|no|on|off)\b": "Truth values are true and false, in lower case",
    r"[=:]\s*-?\d+,\d": "A number takes a decimal point, not a comma",
    r"[=:\[,]\s*-?(\.\d|\d+\.(?![\d]))": "A decimal point needs a digit on each side",
    r"^\s*[\]}]|,\s*[\]}]": "Look for a comma too many just before this",
    r"=\s*(?!true\b|false\b)[^\W\d]": "Text needs quotes around it",
}
"""What to say of a line that cannot be read, by what it holds."""


def parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise _refusal("TOML", text, error) from None


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise _refusal("JSON", text, error) from None


def json_documents(text: str) -> Iterator[Any]:
    """Each of the values that follow one another, as in JSON Lines."""
    at, decoder, gap = 0, json.JSONDecoder(), re.compile(r"\S")
    while start := gap.search(text, at):
        try:
            document, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise _refusal("JSON", text, error) from None
        yield document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {brief(key)} appears twice in one object")
        table[key] = value
    return table


def _refusal(language: str, text: str, error: Exception) -> SimmelError:
    if isinstance(error, RecursionError):
        return SimmelError("the content is nested too deeply")
    message = f"not valid {language}: {error}"
    if place := re.search(r"line (\d+),? column (\d+)( \(char \d+)?\)$", str(error)):
        line, column = text.split("\n")[int(place[1]) - 1], int(place[2])
        near = line[max(0, column - 40) : column + 40]
        slips = [advice for pattern, advice in _SLIPS.items() if re.search(pattern, near)]
        message = ". ".join([f"{message}, in {near!r}", *slips[:1]])
    return SimmelError(message)
