"""Learning graphs through `simmel.learn` on one core, beside pgmpy's exhaustive search and sumu's exact posterior."""

import itertools
import json
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

import simmel
from benchmarks.measuring import Row, against, command, duration, once, seconds

BDEU = {"form": "table", "score": "bdeu", "sample_size": 1}
NOISY_OR = {"form": "noisy_or", "strength": 0.7, "leak": 0.2}
_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def simulate(size, rows):
    """Noisy-ors on a random graph with up to three parents each."""
    rng, values = np.random.default_rng(size), np.zeros((rows, size), np.int32)
    order = rng.permutation(size)
    parents = [rng.choice(order[:place], min(place, rng.integers(4)), replace=False) for place in range(size)]
    for child, own in zip(order, parents, strict=True):
        values[:, child] = rng.random(rows) > 0.8 * 0.3 ** values[:, own].sum(axis=1)
    return pd.DataFrame(values, columns=[f"V{index}" for index in range(size)])


def theory(data, mechanism=BDEU, **keys):
    return {"kind": "theory", "variables": list(data), "mechanism": mechanism, **keys}


def learn(content, data):
    return simmel.learn(simmel.load(content), data, workers=1).to_dict()


def edges(content, data):
    found = learn(content, data)["edges"]
    return np.array([[found.get(f"{cause}->{effect}", 0) for effect in data] for cause in data])


def pgmpy_edges(data):
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.estimators import BDeu, ExhaustiveSearch

        search = ExhaustiveSearch(data, scoring_method=BDeu(data, equivalent_sample_size=1))
        scored = []
        time = once(lambda: scored.extend(search.all_scores()))
    shares = np.exp([score - scored[-1][0] for score, _ in scored])
    present = [[[graph.has_edge(cause, effect) for effect in data] for cause in data] for _, graph in scored]
    return np.tensordot(shares / shares.sum(), present, 1), time


def sumu_edges(data, limit):
    """The time is that of `aps` alone. Scoring its families is not counted, while ours is."""
    import sumu

    size, found = data.shape[1], []
    score = sumu.LocalScore(sumu.Data(np.ascontiguousarray(data)), scoref="bdeu", prior="unif", maxid=limit, ess=1)
    others = [np.delete(np.arange(size, dtype=np.int32), child) for child in range(size)]
    holds = (np.arange(1 << size - 1)[:, None] >> np.arange(size - 1) & 1).astype(bool)
    weights = np.full((size, len(holds)), -np.inf)
    for child, mask in itertools.product(range(size), np.flatnonzero(holds.sum(axis=1) <= limit)):
        weights[child, mask] = score.local(child, others[child][holds[mask]])
    time = once(lambda: found.extend(sumu.aps(weights, as_dict=False, normalize=True)))
    return np.transpose([np.insert(np.exp(logs) @ holds, child, 0) for child, logs in enumerate(found)]), time


def from_files(content, data):
    """The seconds and the peak megabytes of `simmel learn` in a new process."""
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "theory.toml"), Path(folder, "data.csv")
        files[0].write_text(tomli_w.dumps(content))
        data.to_csv(files[1], index=False)
        arguments = ["learn", *map(str, files), "--json", "--workers", "1"]
        time = seconds(lambda: json.loads(command(*arguments).stdout), 1)
        peak = subprocess.check_output([sys.executable, "-c", _PEAK, sys.executable, "-m", "simmel", *arguments])
    return time, int(peak) / (1e6 if sys.platform == "darwin" else 1e3)


def race(what, content, data, peer, theirs, time, floor):
    difference = abs(edges(content, data) - theirs).max()
    yield against(what, seconds(partial(learn, content, data), 3), time, peer, floor)
    yield Row(f"largest difference from {peer} in an edge", f"{difference:.1g}", "1e-06", difference < 1e-6)


def sampled(what, content, data):
    return Row(f"MCMC, 1,000 rows, {what}", duration(once(partial(learn, content, data))))


def run():
    five, sixteen = simulate(5, 1000), simulate(16, 1000)
    yield from race("exact, 5 variables, 1,000 rows", theory(five), five, "pgmpy", *pgmpy_edges(five), 100)
    what, limited = "exact, 16 variables, 1,000 rows, 3 parents", theory(sixteen, max_parents=3)
    yield from race(what, limited, sixteen, "sumu", *sumu_edges(sixteen, 3), 2)
    for what, content in {"3 parents": limited, "no limit on parents": theory(sixteen)}.items():
        time, peak = from_files(content, sixteen)
        yield Row(f"`simmel learn`, 16 variables, {what}", f"{duration(time)}, {peak:.0f} MB", "2 GB", peak < 2000)
    three = simulate(3, 100)
    yield Row("`simmel learn`, 3 variables", duration(from_files(theory(three, NOISY_OR), three)[0]))
    for data in (simulate(10, rows) for rows in (1000, 100_000, 1_000_000)):
        what = f"exact, 10 variables, {len(data):,} rows, {len(data.drop_duplicates()):,} distinct"
        yield Row(what, duration(seconds(partial(learn, theory(data), data), 1)))
    fifty, twenty = simulate(50, 1000), simulate(20, 1000)
    yield sampled("50 variables, noisy-or, no limit on parents", theory(fifty, NOISY_OR), fifty)
    yield sampled("20 variables, BDeu, 15 parents", theory(twenty, edge_prior=0.1, max_parents=15), twenty)
    gapped = twenty.mask(np.random.default_rng(0).random(twenty.shape) < 0.05)
    yield sampled("20 variables, noisy-or, 5% missing", theory(twenty, NOISY_OR), gapped)
