"""Exact inference on one core beside pyAgrum, on random nets and on any in ../shared/networks."""

import statistics
from functools import partial
from pathlib import Path

import numpy as np
import pyagrum as gum

import simmel
from benchmarks.measuring import Row, against, at_most, command, duration, once, seconds

NETWORKS = Path(__file__).parents[2] / "shared" / "networks"
QUERIES, ROWS = 10, 1000
SLOWEST = 1.0
"""pyAgrum's time for many rows is scaled up from those that it does in this many seconds."""


def random_net(seed, size):
    """Up to three parents among the previous twelve variables, and two to four states."""
    rng, variables = np.random.default_rng(seed), {}
    for index in range(size):
        earlier = list(variables)[-12:]
        parents = rng.choice(earlier, min(len(earlier), rng.integers(4)), replace=False).tolist()
        states = [f"s{state}" for state in range(rng.integers(2, 5))]
        table = rng.dirichlet(np.ones(len(states)), [len(variables[parent]["states"]) for parent in parents])
        variables[f"v{index}"] = {"states": states, "parents": parents, "table": table}
    return simmel.load({"kind": "net", "variables": variables})


def tables_of(net):
    """Each variable's name, parents and table, parents first."""
    nodes = net.graph.nodes
    return [(node.name, [nodes[parent].name for parent in node.parents], node.table) for node in nodes]


def in_pyagrum(net):
    theirs = gum.BayesNet()
    for name, parents, table in tables_of(net):
        theirs.add(gum.RangeVariable(name, name, 0, table.shape[-1] - 1))
        for parent in reversed(parents):
            theirs.addArc(parent, name)
        theirs.cpt(name).fillWith(table.ravel().tolist())
    return theirs


def draw_rows(net, rng):
    """Cases from the net itself, as state numbers, so that evidence is always possible."""
    drawn = {}
    for name, parents, table in tables_of(net):
        edges = table[tuple(drawn[parent] for parent in parents)].cumsum(axis=-1)[..., :-1]
        drawn[name] = (edges < rng.random((ROWS, 1))).sum(axis=-1)
    return drawn


class Race:
    """One target and up to five observed variables, chosen at random."""

    def __init__(self, net, theirs, drawn, rng):
        self.net, self.theirs = net, theirs
        self.target, *names = rng.choice(list(net.parents), min(6, len(net.parents) // 2), replace=False).tolist()
        self.columns = {name: [net.states(name).labels[state] for state in drawn[name]] for name in names}
        self.our_rows = [{name: self.columns[name][row] for name in names} for row in range(ROWS)]
        self.their_rows = [{name: int(drawn[name][row]) for name in names} for row in range(ROWS)]

    def ours(self, row):
        return simmel.predict(self.net, self.target, self.our_rows[row], workers=1).distribution

    def pyagrum_new(self):
        self.engine = gum.LazyPropagation(self.theirs)
        self.engine.setNumberOfThreads(1)
        self.engine.addTarget(self.target)
        return self.pyagrum(0)

    def pyagrum(self, row):
        self.engine.updateEvidence(self.their_rows[row])
        return self.engine.posterior(self.target).toarray()

    def times(self):
        """Ours and theirs: for a new query, for the same with new values, and for all the rows."""
        new = once(partial(self.ours, 0)), once(self.pyagrum_new)
        assert np.allclose(list(self.ours(1).values()), self.pyagrum(1), atol=1e-9)
        theirs = []
        while len(theirs) < ROWS and sum(theirs) < SLOWEST:
            theirs.append(once(partial(self.pyagrum, len(theirs))))
        again = statistics.mean(once(partial(self.ours, row)) for row in range(len(theirs)))
        table = seconds(lambda: simmel.predict(self.net, self.target, self.columns, workers=1).to_dict(), 3)
        return new, (again, statistics.mean(theirs)), (table, ROWS * statistics.mean(theirs))

    def counterfactual(self):
        """The target, had one of its parents been in its first state, under ordered noise."""
        do = {cause: self.net.states(cause).labels[0] for cause in self.net.parents[self.target][:1]}
        return once(lambda: simmel.counterfactual(self.net, self.target, self.our_rows[0], do, assume="ordered"))


def run():
    files = sorted(NETWORKS.glob("*.bif*"), key=lambda path: len(simmel.load(path).parents))
    groups = {"published": {path.name.split(".")[0]: simmel.load(path) for path in files}}
    groups["random"] = {f"random, {size}": random_net(size, size) for size in (10, 100, 1000)}
    for group, nets in groups.items():
        ratios = []
        for name, net in nets.items():
            row, found = race(name, net)
            ratios.append(found)
            yield row
        floors = {"a query not seen before": 1, "the same query with new values": 3, "1,000 rows of evidence": 30}
        for (what, floor), column in zip(floors.items(), np.transpose(ratios), strict=bool(nets)):
            ratio = statistics.geometric_mean(column)
            yield Row(f"{group} nets: {what}", f"**{ratio:.3g} times** pyAgrum", f"{floor} times", ratio >= floor)
    for path in (path for path in files if path.name in ("asia.bif", "alarm.bif")):  # it refuses child.bif
        ours, theirs = seconds(partial(simmel.load, path)), seconds(partial(gum.loadBN, str(path)))
        yield against(f"loading {path.name}", ours, theirs, "pyAgrum", 2)
    for path in files[-1:]:
        yield Row(f"loading {path.name}", duration(seconds(partial(simmel.load, path))))
        yield at_most("`simmel infer asia.bif`", seconds(partial(command, "infer", files[0], "--see", "xray=yes")), 1.5)


def race(name, net):
    rng = np.random.default_rng(0)
    theirs, drawn = in_pyagrum(net), draw_rows(net, rng)
    races = [Race(net, theirs, drawn, rng) for _ in range(QUERIES + 1)]
    times = np.median([one.times() for one in races][1:], axis=0)  # the first warms both up
    pairs = ", ".join(f"{duration(ours)} ({peer / ours:.3g} times)" for ours, peer in times)
    twin = duration(statistics.median(one.counterfactual() for one in races))
    return Row(f"{name}: new, again, rows; counterfactual", f"{pairs}; {twin}"), times[:, 1] / times[:, 0]
