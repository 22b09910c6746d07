"""Made-up BIF is read as the net that made it, and mangled BIF is refused or read right. `check(seed)` can run long."""

import itertools
import random
import re
from collections import Counter

import numpy as np
import pytest

from simmel import SimmelError
from simmel.loading import build, parse_content
from tests.nets.test_bif import DIALECTS

NAMES = ["A", "b_2", "Größe", "x.y", "table", "n-1", "雨", "default"]
STATES = ["yes", "no", "1", "2", "<5", "a/b", "é", "0.5", "TRUE", "property"]
ASIDES = ["", "", " ", "\n", "\t", ' /* } ; " */ ', ' // { "\n']
PIECES = [
    *'{}()[];,|"\n\r -_.e\0\ufeff\xa0\u0663',
    "//",
    "/*",
    "*/",
    "table ",
    "default ",
    "property ",
    "1e999",
    "nan",
    "0",
]
PIECES += ["{" * 500, "9" * 5000, "A", "x"]


def random_net(rng):
    net = {}
    for name in rng.sample(NAMES, rng.randint(1, 3)):
        parents, states = rng.sample(list(net), rng.randint(0, len(net))), rng.sample(STATES, rng.randint(2, 3))
        cases = list(itertools.product(*(net[parent][0] for parent in parents)))
        cuts = [[0, *sorted(rng.choices(range(101), k=len(states) - 1)), 100] for _ in cases]
        rows = [[(b - a) / 100 for a, b in itertools.pairwise(row)] for row in cuts]
        net[name] = states, parents, dict(zip(cases, rows, strict=True))
    return net


class Writer:
    """One of many dialects. A `fault` repeats a row or leaves one out."""

    def __init__(self, rng, fault):
        self.rng, self.fault, self.faulty = rng, fault, False
        self.quote, self.comma = rng.choice(["{}", '"{}"']), rng.choice([", ", ",", " "])
        self.digits = rng.choice(["{}", "{:.6f}", "{:.3E}"])

    def names(self, names):
        return self.comma.join(map(self.quote.format, names))

    def numbers(self, row):
        return self.comma.join(map(self.digits.format, row))

    def block(self, head, statements):
        statements.insert(self.rng.randint(0, len(statements)), self.rng.choice(["", 'property "a = (1, 2);"']))
        return head + " {" + "".join(self.rng.choice(ASIDES) + one + ";" for one in statements if one) + "}\n"

    def rows(self, parents, rows):
        if not parents or self.rng.random() < 0.2:
            return ["table " + self.numbers(itertools.chain(*zip(*rows.values(), strict=True)))]
        lines = [f"({self.names(case)}) {self.numbers(row)}" for case, row in rows.items()]
        if self.fault:
            lines, self.faulty = self.rng.choice([lines[1:], [*lines, lines[0]]]), True
        elif self.rng.random() < 0.3:
            lines[0] = "default " + self.numbers(next(iter(rows.values())))
        return self.rng.sample(lines, len(lines))

    def text(self, net):
        blocks = []
        for name, (states, parents, rows) in net.items():
            own, bar = self.names([name]), self.rng.choice([" | ", "|"] + [" "] * (self.comma == " ")) * bool(parents)
            blocks.append(self.block(f"variable {own}", [f"type discrete[{len(states)}] {{ {self.names(states)} }}"]))
            blocks.append(self.block(f"probability ( {own}{bar}{self.names(parents)} )", self.rows(parents, rows)))
        text = self.rng.choice(["", "network unknown {}\n"]) + "".join(self.rng.sample(blocks, len(blocks)))
        return text.replace("\n", self.rng.choice(["\n", "\r\n", "\r"]))


def read(text):
    """Each variable's states, parents and rows, or None if the text is refused."""
    try:
        net = build(parse_content(text, ".bif"), None)
    except SimmelError:
        return None
    found = {}
    for name, parents in net.parents.items():
        cases = itertools.product(*(net.states(parent).labels for parent in parents))
        rows = net.graph.nodes[net.graph.index[name]].table.reshape(-1, len(net.states(name))).tolist()
        found[name] = list(net.states(name).labels), list(parents), dict(zip(cases, rows, strict=True))
    return found


def numbers_of(net):
    return np.array([p for _, (_, _, rows) in sorted(net.items()) for row in rows.values() for p in row])


def check(seed):
    rng = random.Random(seed)
    net, writer = random_net(rng), Writer(rng, fault=seed % 10 == 0)
    text = writer.text(net)
    if seed % 2 == 0:
        assert read(text) == (None if writer.faulty else net), text
        return "refused" if writer.faulty else "agreed"
    if seed % 4 == 1:
        net = read(text := rng.choice(list(DIALECTS.values())).lstrip("\ufeff"))
    start, length, piece = rng.randrange(len(text)), rng.randrange(3), rng.choice([*PIECES, ""])
    found = read(changed := text[:start] + piece + text[start + length :])
    if found is None:
        return "refused"
    # One small edit may rename something, hide a statement, or move a last digit. It cannot shuffle a table.
    if found.keys() == net.keys() and not re.search(r"//|/\*|property", changed[max(start - 1, 0) : start + 10]):
        same_size = len(numbers_of(found)) == len(numbers_of(net))
        assert (same_size and np.allclose(numbers_of(found), numbers_of(net), atol=2e-3)) or "default" in text, changed
    return "still a net"


def test_against_the_net_that_made_it():
    outcomes = Counter(map(check, range(600)))
    assert outcomes["agreed"] > 200 and outcomes["refused"] > 200


@pytest.mark.parametrize(
    ("old", "new"),
    [("C | A, B", "C, A | B"), ("C | A, B", "| C, A, B"), ("0.25, 0.75", "0.2_5, 0.75"), ("network", "<BIF>")],
)
def test_what_would_be_misread_is_refused(old, new):
    assert read(DIALECTS["bnlearn"].replace(old, new)) is None
