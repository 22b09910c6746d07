"""Planning on one core: aims beside a pymunk loop, decisions beside pyAgrum, Bayesian optimisation and building."""

import math
import random
import statistics
from functools import partial

import numpy as np
import pyagrum as gum

import simmel
from benchmarks.measuring import Row, against, at_most, command, duration, seconds
from benchmarks.nets import draw_rows, in_pyagrum, random_net
from benchmarks.tables import pymunk_rollout, random_table
from simmel import towers

AIMS = simmel.Space({"b0.heading": (-180, 180), "b0.speed": (50, 400)})


def run():
    yield aims("a search of aims, 3 balls, at equal rollouts")
    yield aims("10,000 aims with one rollout each, 3 balls", search="enumeration", candidates=10_000, samples=1)
    yield from (decisions(size) for size in (20, 100))
    yield from optimisation()
    yield from building()
    yield at_most("`simmel plan trick-shot`", seconds(partial(command, "plan", "trick-shot"), 3), 2)
    yield at_most("`simmel build cantilever`", seconds(partial(command, "build", "cantilever"), 3), 3)


def aims(what, **options):
    ours, theirs, rng = [], [], random.Random(0)
    for table in (random_table(seed, 3) for seed in range(100, 103)):
        search = partial(simmel.plan, simmel.load(table | {"step": 0.02}), AIMS, "b1.x", workers=1, **options)
        ours.append(seconds(search, 3))
        theirs.append(seconds(partial(pymunk_loop, table, rng), 3) * search().to_dict()["runs"] / 20)
    return against(what, statistics.mean(ours), statistics.mean(theirs), "pymunk, scaled from 20 rollouts,", 10)


def pymunk_loop(table, rng):
    for _ in range(20):
        heading, speed = rng.uniform(-math.pi, math.pi), rng.uniform(50, 400)
        shot = table["bodies"]["b0"] | {"velocity": (speed * math.cos(heading), speed * math.sin(heading))}
        pymunk_rollout(table | {"bodies": table["bodies"] | {"b0": shot}}, 0.02, rng)


def decisions(size):
    """Set one of the last variable's parents or grandparents, knowing up to three variables that have no causes."""
    ours, theirs = [], []
    for net in (random_net(seed, size) for seed in range(6)):
        goal = max(net.parents, key=lambda name: (len(net.parents[name]), int(name[1:])))
        levers = {name for parent in net.parents[goal] for name in (parent, *net.parents[parent])}
        drawn, roots = draw_rows(net, np.random.default_rng(0)), [n for n, own in net.parents.items() if not own]
        seen = {name: int(drawn[name][0]) for name in roots[:3] if name not in levers}
        options = [(name, state) for name in sorted(levers) for state in range(len(net.states(name)))]
        actions, see = [{name: f"s{state}"} for name, state in options], {name: f"s{at}" for name, at in seen.items()}
        choose = partial(simmel.plan, net, actions, f"{goal} == 's0'", see, workers=1)
        peer = partial(pyagrum_losses, in_pyagrum(net), options, goal, seen)
        assert math.isclose(choose().expected_loss, min(peer()), rel_tol=1e-5)
        ours.append(seconds(choose))
        theirs.append(seconds(peer))
    return against(f"the best `do` in a net of {size}", statistics.mean(ours), statistics.mean(theirs), "pyAgrum")


def pyagrum_losses(net, options, goal, seen):
    """One cut copy of the net, and one inference, serve all the values of a variable."""
    losses, engines = [], {}
    for name, state in options:
        if name not in engines:
            cut = gum.BayesNet(net)
            for parent in cut.parents(name):
                cut.eraseArc(parent, cut.idFromName(name))
            cut.cpt(name).fillWith(1).normalize()
            engines[name] = cut, gum.LazyPropagation(cut)
            engines[name][1].setNumberOfThreads(1)
            engines[name][1].addTarget(goal)
        engines[name][1].setEvidence(seen | {name: state})
        losses.append(engines[name][1].posterior(goal)[0])
    return losses


def optimisation():
    table = simmel.example("trick-shot")
    for search in ("sampling", "bayesian"):
        found = [simmel.plan(table, search=search, seed=seed, workers=1) for seed in range(5)]
        time = seconds(partial(simmel.plan, table, search=search, workers=1), 3)
        loss, runs = statistics.mean(own.expected_loss for own in found), found[0].to_dict()["runs"]
        yield Row(f"`trick-shot` by {search}", f"{duration(time)}; loss {loss:.3f} from {runs:,} rollouts")
    practise = partial(simmel.plan, table, world=table, attempts=10, workers=1)
    yield at_most("the same, with ten real trials", seconds(practise, 3), 2)


def bricks(places):
    bodies = {
        f"b{count}": {"box": [1, 0.5], "position": [x, 0.25 + 0.5 * level]} for count, (x, level) in enumerate(places)
    }
    bodies["floor"] = {"box": [40, 1], "position": [0, -0.5], "fixed": True}
    noise = {"position": [0.05, 0]}
    return simmel.load({"kind": "scene", "duration": 3, "gravity": [0, -9.81], "noise": noise, "bodies": bodies})


def building():
    pyramid = bricks([(1.1 * (place + level / 2), level) for level in range(5) for place in range(5 - level)])
    jobs = {
        "a tower of 10": [towers.random_tower(10, stable=True)],
        "a tower of 10 in 3D": [towers.random_tower(10, 3, stable=True)],
        "a pyramid of 15 from three stacks": [pyramid, bricks([(2 * (n // 5), n % 5) for n in range(15)])],
    }
    for what, scenes in jobs.items():
        yield at_most(
            f"building {what}, 1,000 samples a step", seconds(partial(towers.build, *scenes, workers=1), 1), 5
        )
