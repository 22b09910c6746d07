"""The text of a BIF file, cut into blocks and statements that know their lines."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from simmel.core.errors import SimmelError, brief, unknown

_KEYWORDS = ("network", "variable", "probability")
_ASIDE = re.compile(r'"[^"]*+"?|/(?<!:/)/[^\n]*+|/\*.*?(?:\*/|\Z)', re.DOTALL)
"""A quotation or a comment. The slashes of a web address start no comment."""
_QUOTED = re.compile(r'"(\d+)"')
_BLOCK = re.compile(r"\s*+(\w*+)([^{};]*+)(?:\{((?:[^{}]++|\{[^{}]*+\})*+)\})?;?")


class Block(NamedTuple):
    """`keyword head { body }`, with the offsets at which the keyword and the body start."""

    keyword: str
    head: str
    body: str
    start: int
    body_start: int


class Source:
    """The text without its comments, and with a number in place of each quotation, so that punctuation is syntax."""

    def __init__(self, text: str) -> None:
        self._quotations: list[str] = []
        text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
        self._text = _ASIDE.sub(self._set_aside, text) if '"' in text or "/" in text else text

    def _set_aside(self, match: re.Match[str]) -> str:
        aside = match[0]
        opening, closing = ('"', '"') if aside[0] == '"' else ("/*", "*/") if aside[1] == "*" else ("//", "")
        if not aside[len(opening) :].endswith(closing):
            line = match.string.count("\n", 0, match.start()) + 1
            raise SimmelError(f"line {line}: {opening} is never closed; is the file cut short?")
        breaks = "\n" * aside.count("\n")
        if opening != '"':
            return f" {breaks}"
        self._quotations.append(aside[1:-1])
        return f' "{len(self._quotations) - 1}" {breaks}'

    def unquoted(self, text: str) -> str:
        text = text.strip()
        return _QUOTED.sub(lambda match: self._quotations[int(match[1])], text) if '"' in text else text

    def names(self, text: str, fit: Callable[[list[str]], bool]) -> list[str]:
        """Names with commas between them, which may then hold spaces. If those do not fit, spaces part them too."""
        parted = list(map(self.unquoted if '"' in text else str.strip, text.split(",")))
        if all(parted) and fit(parted):
            return parted
        words = list(map(self.unquoted, text.replace(",", " ").split()))
        return words if fit(words) or len(parted) == 1 or not all(parted) else parted

    def blocks(self) -> Iterator[Block]:
        position, end = 0, len(self._text.rstrip())
        while position < end and (match := _BLOCK.match(self._text, position)):
            block = Block(match[1], match[2], match[3], match.start(1), match.start(3))
            if block.keyword not in _KEYWORDS:
                found = self.unquoted(self._text[block.start :].split(maxsplit=1)[0][:100].partition('"')[0] or "?")
                raise self.at(block, unknown("BIF keyword", found, _KEYWORDS))
            if match[3] is None:
                problem = f"this {block.keyword} block needs a {{ and its }}; is one missing, or the file cut short?"
                raise self.at(block, SimmelError(problem))
            position = match.end()
            yield block

    def read(self, block: Block, take: Callable[[str], None]) -> None:
        """Hand over each statement of the block, and put its line in front of any error."""
        *statements, rest = block.body.split(";")
        index = 0
        try:
            for index, statement in enumerate(statements):  # noqa: B007 (the handler reads it)
                if statement := statement.strip():
                    take(statement)
            index = len(statements)
            if rest.strip():
                raise SimmelError(f"expected ; after {brief(self.unquoted(rest))}")
        except SimmelError as error:
            before = sum(map(len, statements[:index])) + index
            offset = block.body_start + len(block.body) - len(block.body[before:].lstrip())
            raise self.at(block._replace(start=offset), error) from None

    def at(self, block: Block, error: SimmelError) -> SimmelError:
        line = self._text.count("\n", 0, block.start) + 1
        return SimmelError(f"line {line}: {error}")
