"""The searching accounts of causation, with every variable as a candidate, on one core."""

from functools import partial

import simmel
from benchmarks.measuring import Row, duration, seconds

DEFINITIONS = ("hp-original", "hp-updated", "hp-modified", "multiple-paths")


def election(voters):
    """All but two vote for the winner."""
    names = [f"V{index}" for index in range(voters)]
    variables = {name: {"p": 0.5} for name in names}
    variables["E"] = {"equals": f"sum({', '.join(names)}) > {voters // 2}"}
    return variables, {name: index > 1 for index, name in enumerate(names)}


def backups(count):
    """One order sets off several throwers, and each hits only if none before has. That is 2 x count + 3 variables."""
    variables = {"order": {"p": 0.5}, "signal": {"equals": "order"}}
    for index in range(count):
        variables[f"throw{index}"] = {"equals": "signal"}
        variables[f"hit{index}"] = {"equals": " and not ".join([f"throw{index}", *(f"hit{i}" for i in range(index))])}
    variables["E"] = {"equals": " or ".join(f"hit{index}" for index in range(count))}
    return variables, {"order": True}


def run():
    cases = {"11 voters": election(11), "19 voters": election(19), "a story of 15 variables": backups(6)}
    for name, (variables, see) in cases.items():
        net = simmel.load({"kind": "net", "variables": variables})
        for definition in DEFINITIONS:
            time = seconds(partial(simmel.explain, net, "E", see, definition=definition), repeats=3)
            yield Row(f"{name}, {definition}", duration(time))
