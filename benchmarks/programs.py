"""Ping-pong to a given standard error on one core, beside rejection sampling in plain Python; then the other routes."""

import random
import statistics

import simmel
from benchmarks.measuring import Row, against, duration, seconds
from simmel.programs.program import Program
from simmel.studies.published.gerstenberg_2012_ping_pong import TOURNAMENTS

ERROR = 0.002
SEE = {f"won({match})": True for match in range(3)}


def rejection(matches, tries):
    """The standard error of A's mean strength. A try ends at the first match that comes out wrong."""
    kept = []

    def strength(player):
        if player not in strengths:
            strengths[player] = random.gauss(0, 1)
        return strengths[player]

    def effort(player):
        full = strength(player)
        return full / 2 if random.random() < 0.3 else full

    for _ in range(tries):
        strengths = {}
        if all(sum(effort(p) for p in team) > sum(effort(p) for p in rivals) for team, rivals in matches):
            kept.append(strengths["A"])
    return statistics.stdev(kept) / len(kept) ** 0.5


def branching(world, matches=()):
    """Ping-pong with its `if` outside any memoised function."""
    strength = world.memo(lambda player: world.normal(("strength", player)))

    def effort(player, match):
        return strength(player) / 2 if world.flip(("lazy", player, match), 0.3) else strength(player)

    for match, (team, rivals) in enumerate(matches):
        world.define(("won", match), sum(effort(p, match) for p in team) > sum(effort(p, match) for p in rivals))


def to_error(sample, trials):
    """The time that `sample`, which gives a standard error, would need to reach ERROR: a geometric mean over trials."""
    return statistics.geometric_mean(
        seconds(lambda t=trial: sample(TOURNAMENTS[t]), 3) * (sample(TOURNAMENTS[trial]) / ERROR) ** 2
        for trial in trials
    )


def ours(model, samples, method=None):
    def sample(matches):
        options = {"samples": samples, "workers": 1, "method": method}
        return simmel.predict(model, "strength(A)", SEE, {"matches": matches}, **options).standard_error

    return sample


def run():
    random.seed(0)
    model, wins, doubles = simmel.example("ping-pong"), range(1, 20, 2), [17]
    plain = {trial: to_error(lambda matches: rejection(matches, 20_000), [trial]) for trial in wins}
    what = f"ping-pong to a standard error of {ERROR}, over 10 tournaments"
    yield against(what, to_error(ours(model, 10**6), wins), statistics.geometric_mean(plain.values()), "Python", 50)
    routes = {
        "by default": ours(model, 10**6),
        "with `if` outside `memo`": ours(simmel.load(branching), 10**6),
        "one run at a time": ours(Program(model.function, arrays=False), 4000),
        "by particle filter": ours(model, 20_000, "particles"),
        "by Metropolis-Hastings": ours(model, 100_000, "metropolis"),
    }
    for route, sample in routes.items():
        time = to_error(sample, doubles)
        yield Row(f"diverse doubles, {route}", f"{duration(time)}: {plain[17] / time:.3g} times Python's speed")
    yield Row("one query with the default 1,000 samples", duration(seconds(lambda: ours(model, 1000)(TOURNAMENTS[17]))))
