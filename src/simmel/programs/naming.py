"""The names of a program's values, and the texts that refer to them."""

import functools
import re
from typing import Any, NamedTuple

from simmel.core.errors import SimmelError, brief
from simmel.core.expressions import Expression, parse

Name = str | tuple[Any, ...]
"""Text, or a word and its indices: `("lazy", "ann", 2)` is `"lazy(ann, 2)"`."""

_PLAIN = {str, int}
_INDEXED = re.compile(r"\s*(\w+)\s*\(([^()]*)\)\s*")


def name_of(name: Name) -> str:
    if isinstance(name, tuple) and len(name) > 1 and isinstance(name[0], str):
        return _indexed(*name) if _PLAIN.issuperset(map(type, name)) else _indexed(*map(str, name))
    if not isinstance(name, str) or not name:
        raise SimmelError(f'expected a name first, such as "rain" or ("strength", player), not {brief(name)}')
    return _standard(str(name))


@functools.lru_cache(maxsize=2**16)
def _indexed(word: str, *indices: str | int) -> str:
    return _standard(f"{word}({', '.join(map(str, indices))})")


@functools.lru_cache(maxsize=2**16)
def _standard(text: str) -> str:
    if not (found := _INDEXED.fullmatch(text)):
        return text
    return f"{found[1]}({', '.join(index.strip().strip(chr(34) + chr(39)) for index in found[2].split(','))})"


class Reference(NamedTuple):
    """A target or a key of evidence. It is a name if the program has such a name, and otherwise an expression."""

    name: str
    expression: Expression | None
    problem: str | None = None

    @classmethod
    def of(cls, text: str) -> "Reference":
        try:
            return cls(name_of(text), parse(text))
        except SimmelError as error:
            return cls(text, None, str(error))

    @property
    def terms(self) -> list[str]:
        return [name_of(str(term)) for term in self.expression.terms] if self.expression else [self.name]

    def missing(self, known: Any) -> list[str]:
        """The names that it needs, and that are not among those known."""
        return [] if self.name in known else [name for name in self.terms if name not in known]
