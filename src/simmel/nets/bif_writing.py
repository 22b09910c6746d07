"""Writing a net in the Bayesian Interchange Format."""

import itertools
import re
from collections.abc import Iterator
from urllib.parse import quote

from simmel.core.errors import SimmelError, brief
from simmel.nets.bif import MOST_PARENTS
from simmel.nets.bif_tables import FullTables
from simmel.nets.graph import Table
from simmel.nets.net import Net
from simmel.nets.states import States

_SYNTAX = re.compile(r'[\s,;|{}"]|//|/\*')
_PORTABLE = re.compile(
    r"(?!(network|variable|probability|property|type|discrete|table|default)$|\d+[eE]-?\d+$)\d*[A-Za-z_][\w.%?-]*",
    re.ASCII,
)
"""The names that pyAgrum, the strictest reader, takes. As states it also takes whole numbers."""
_STATE_TYPES = {bool: "booleans", int: "integers"}


def write_bif(net: Net) -> str:
    for name in net.parents:
        _check(net, name)
    tables = FullTables(net)
    header = _properties(description=net.description.description, target=net.target if _keeps_target(net) else None)
    lines = itertools.chain(
        ["network unknown {", *header, "}"],
        *(_variable(name, net.states(name)) for name in net.parents),
        *(_probability(net, name, tables[name]) for name in net.parents),
    )
    return "\n".join(lines) + "\n"


def _check(net: Net, name: str) -> None:
    for text in (name, *net.states(name).labels):
        if not text or _SYNTAX.search(text) or not text.isprintable():
            raise SimmelError(
                f"variables.{name}: BIF cannot hold the name {brief(text)}, since a name there has no space, "
                'no comment mark and none of , ; | { } "; rename it, or save as TOML or JSON'
            )
    if len(net.parents[name]) > MOST_PARENTS:
        raise SimmelError(f"{name} has more than {MOST_PARENTS} parents, the limit for BIF; save it as TOML or JSON")


def _properties(**values: str | None) -> list[str]:
    """Whatever would end a property early is escaped as in a web address."""
    safe = " !#$&'()*+,:<=>?@[]^|"
    return [f'  property {key} = "{quote(value, safe)}";' for key, value in values.items() if value]


def _variable(name: str, states: States) -> Iterator[str]:
    yield f"variable {name} {{"
    yield f"  type discrete [ {len(states)} ] {{ {', '.join(states.labels)} }};"
    absent = None if states.absent is None else states.labels[states.absent]
    yield from _properties(state_type=_STATE_TYPES.get(type(states.values[0])), absent=absent)
    yield "}"


def _probability(net: Net, name: str, table: Table) -> Iterator[str]:
    parents = net.parents[name]
    yield f"probability ( {name} | {', '.join(parents)} ) {{" if parents else f"probability ( {name} ) {{"
    cases = itertools.product(*(net.states(parent).labels for parent in parents))
    for case, row in zip(cases, table.reshape(-1, table.shape[-1]).tolist(), strict=True):
        start = f"({', '.join(case)})" if parents else "table"
        yield f"  {start} {', '.join(map(repr, row))};"
    yield "}"


def _fractional(net: Net) -> list[str]:
    return [name for name in net.parents if isinstance(net.states(name).values[0], float)]


def _keeps_target(net: Net) -> bool:
    """Whether the target still means the same without parameters, and with fractions as text."""
    words = set(re.findall(r"\w+", net.target or ""))
    return net.target in net.parents or words.isdisjoint([*net.parameters, *_fractional(net)])


def _unportable(net: Net) -> list[str]:
    return [
        name
        for name in net.parents
        if not _PORTABLE.fullmatch(name)
        or len(labels := net.states(name).labels) < 2
        or not all(_PORTABLE.fullmatch(label) or re.fullmatch(r"-?[0-9]+", label) for label in labels)
    ]


def losses(net: Net) -> list[str]:
    """What a user should know about the net as BIF."""
    definitions = net.description.variables
    noisy = [name for name, parents in net.parents.items() if parents and "noisy" in definitions[name].mechanism]
    notes = {
        "BIF holds only tables. The noisy mechanisms of {} are flattened: predictions stay the same, but they no "
        "longer settle counterfactuals. TOML and JSON keep them.": noisy,
        "BIF has no parameters, so the values of {} are written into the tables.": list(net.parameters),
        "The states of {} are fractions, which BIF holds as text.": _fractional(net),
        "The target {} is left out, since it needs parameters or fractions.": [net.target] * (not _keeps_target(net)),
        "pyAgrum will not read this file, because of the names or states of {}.": _unportable(net),
    }
    return [note.format(brief(names)[1:-1]) for note, names in notes.items() if names]
