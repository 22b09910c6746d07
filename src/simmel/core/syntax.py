"""From an expression's text to its tree, by Python's parser, but with names and quotations exactly as written."""

import ast
import functools
import re
import threading
import warnings

from simmel.core.errors import SimmelError, brief

_TEXT_OR_COMMENT = re.compile(r"""'[^'\n]*'|"[^"\n]*"|#.*""")
_ONE_TEXT = re.compile(r"""\w*('''|\"\"\"|'|")(?:\\.|(?!\1)[^\\])*+\1""", re.DOTALL)
_HABITS = {r"&": "and", r"\|": "or", r"!(?!=)|~": "not", r"\^": "**", r"(?<![<>=!:])=(?!=)": "=="}
"""Signs from R, MATLAB and pandas, and what to write instead."""
_parsing = threading.Lock()
"""Warning filters are global, so two threads that swap them at once could leave all warnings off."""


def syntax_tree(text: str) -> ast.expr:
    """The text's structure, for a model that takes expressions apart. Only `parse` checks that it is allowed."""
    try:
        with _parsing, warnings.catch_warnings(action="ignore"):
            tree = ast.parse(_bracketed(text), mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise SimmelError(f"cannot read the expression {brief(text)}: {advice(text) or _fault(text, error)}") from None
    except (RecursionError, MemoryError):
        raise SimmelError(f"the expression {brief(text)} is nested too deeply") from None
    if tree.lineno == 1:  # it took in the brackets that were put around it
        raise SimmelError(f"cannot read {brief(text)} as one expression")
    for node in ast.walk(tree) if not text.isascii() or "'" in text or '"' in text else ():
        _as_written(text, node)
    return tree


def _bracketed(text: str) -> str:
    """So that it may run over several lines."""
    return f"(\n{text.strip()}\n)"


def _fault(text: str, error: Exception) -> str:
    code = _TEXT_OR_COMMENT.sub("", text)
    return "its brackets do not match" if code.count("(") != code.count(")") else str(error.args[0])


def _as_written(text: str, node: ast.AST) -> None:
    """Python would read the micro sign as a Greek letter, and two quotations with no comma between as one."""
    match node:
        case ast.Name() if not text.isascii():
            node.id = segment(text, node)
        case ast.Attribute() if not text.isascii():
            node.attr = re.split(r"[.\s]", segment(text, node))[-1]
        case ast.Constant(value=str()) if not _ONE_TEXT.fullmatch(part := segment(text, node)):
            raise SimmelError(f"cannot read the expression {brief(text)}: is a comma missing in {brief(part)}?")


@functools.lru_cache(maxsize=1)
def _lines(text: str) -> list[bytes]:
    return _bracketed(text).encode().splitlines(keepends=True)


def segment(text: str, node: ast.expr) -> str:
    """The part of the text that a node of its tree stands for."""
    lines = _lines(text)[node.lineno - 1 : node.end_lineno]
    lines[-1] = lines[-1][: node.end_col_offset]
    return b"".join(lines)[node.col_offset :].decode(errors="replace")


def advice(text: str) -> str | None:
    """What to write for a sign from another language, if the text has one."""
    code = _TEXT_OR_COMMENT.sub("", text)
    habits = ((re.search(pattern, code), word) for pattern, word in _HABITS.items())
    return next((f"for {found[0]!r}, write {word!r}" for found, word in habits if found), None)
