"""Fitting: a whole analysis beside one search by Nelder and Mead's method, and how often intervals cover the truth."""

import numpy as np
from scipy.optimize import minimize

import simmel
from benchmarks.measuring import Row, against, duration, once
from simmel.core.model import Sampling

TRUTH, FREE = {"noise.heading": 5.0}, {"noise.heading": [1, 25]}
_STUDIES = 40


def clips(count):
    items = {f"clip{number}": {"set": {"B.y": float(y)}} for number, y in enumerate(np.linspace(400, 436, count))}
    return simmel.Experiment(model="chain", items=items, question={"query": "counterfactual", "remove": "A"})


def by_hand(experiment, means):
    """What a lab writes: a general optimiser around the simulation and a regression. Gives the value and the runs."""

    def error(free):
        values = {"noise.heading": float(np.exp(free[0]))}
        found = [experiment(item, values, Sampling.checked(1000, 0, None))["probability"] for item in means.index]
        return np.linalg.lstsq(np.column_stack([np.ones(len(found)), found]), means)[1].sum()

    found = minimize(error, [np.log(8)], method="Nelder-Mead", options={"xatol": 0.01, "fatol": 0.01})
    return float(np.exp(found.x[0])), found.nfev


def coverage(experiment):
    covered = 0
    for seed in range(_STUDIES):
        responses = simmel.simulate_responses(experiment, TRUTH, 30, samples=50_000, seed=seed)
        interval = simmel.fit(experiment, responses, FREE, folds=0, seed=seed).estimates["noise.heading"]["interval"]
        covered += interval is not None and interval[0] <= TRUTH["noise.heading"] <= interval[1]
    return covered


def run():
    experiment, found = clips(32), {}
    responses = simmel.simulate_responses(experiment, TRUTH, 40)
    means = responses.groupby("item")["response"].mean()
    ours = once(lambda: found.update(ours=simmel.fit(experiment, responses, FREE)))
    theirs = once(lambda: found.update(theirs=by_hand(experiment, means)))
    runs = found["ours"].models["model"]["simulations"]
    yield Row("32 clips, 40 people: the noise, with 5 folds and 200 resamples", f"{duration(ours)}, {runs} runs")
    yield Row("the estimate alone, by Nelder-Mead", f"{duration(theirs)}, {found['theirs'][1]} runs")
    yield against("against that search for the estimate and each fold, as 6 times one", ours, 6 * theirs, "by hand")
    yield Row("95% intervals that cover the true noise, with 8 clips", f"{coverage(clips(8))} of {_STUDIES}")
