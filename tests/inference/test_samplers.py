"""Each sampler against closed forms, and its error bars against how often they cover the truth."""

import math

import numpy as np
import pytest
from scipy import special, stats

import simmel
from simmel.core import randomness
from simmel.core.model import Sampling
from simmel.inference.checks import chain_checks
from simmel.inference.noise import Fresh
from simmel.inference.process import Obstacles, Runs
from simmel.inference.routes import solve

SAMPLERS = ["importance", "metropolis", "particles"]


class Gaussian:
    """A process that is no program: x ~ N(0, 1), and `seen` ~ N(x, sd)."""

    chunk = 4096

    def __init__(self, seen, sd):
        self.seen, self.sd, self.mean = seen, sd, seen / (1 + sd**2)

    def __call__(self, noise, stage=None):
        if noise.divide:
            noise.divide("x", np.arange(noise.count), None)
        x = noise.normal("x", np.arange(noise.count))
        return Runs(-0.5 * ((x - self.seen) / self.sd) ** 2, [x], Obstacles(), np.zeros(noise.count))


def near(answer, truth, most_error):
    found = answer.mean if answer.mean is not None else answer.probability
    return answer.standard_error < most_error and abs(found - truth) < 4 * answer.standard_error


def test_fresh_noise_is_the_cores():
    noise, lanes = Fresh(3, range(100, 20_100)), np.arange(0, 20_000, 3)
    expected = randomness.uniform(3, "x", range(100, 20_100))[lanes]
    assert noise.uniform("x", lanes).tolist() == expected.tolist()
    np.testing.assert_allclose(noise.normal("x", lanes), special.ndtri(expected), rtol=2e-9)


@pytest.mark.parametrize(
    ("method", "seen", "sd", "seeds"),
    [("importance", 2, 1, 300), ("particles", 3, 0.1, 100), ("metropolis", 3, 0.1, 40), (None, 4, 0.5, 100)],
)
def test_intervals_cover_as_often_as_they_claim(method, seen, sd, seeds):
    process = Gaussian(seen, sd)
    found = [solve(process, Sampling(1000, seed, 1, method))[0] for seed in range(seeds)]
    z = np.array([(one.mean - process.mean) / one.standard_error for one in found])
    assert (abs(z) < 1.96).sum() >= stats.binom.ppf(0.005, seeds, 0.95)
    assert 0.6 < np.sqrt(np.mean(z**2)) < 1.25


def test_effective_size_of_an_autoregressive_chain():
    series = np.random.default_rng(0).standard_normal((4000, 8))
    for step in range(1, len(series)):
        series[step] += 0.8 * series[step - 1]
    r_hat, worth = chain_checks(series)
    assert r_hat < 1.01 and worth == pytest.approx(series.size * 0.2 / 1.8, rel=0.15)
    assert chain_checks(series + 3 * np.arange(8))[0] > 2


@pytest.mark.parametrize("method", SAMPLERS)
def test_structure_that_changes(method):
    fair = 0.9 * stats.binom.pmf(9, 10, 0.5)
    answer = simmel.predict(simmel.example("tricky-coin"), see={"heads": 9}, method=method, samples=5000)
    assert near(answer, fair / (fair + 0.1 / 11), 0.03) and answer.to_dict()["diagnostics"]["converged"]


def test_a_filter_matches_kalmans():
    data = np.cumsum(np.random.default_rng(1).standard_normal(25)).tolist()

    def walk(world):
        x = 0
        for t, y in enumerate(data):
            x = world.normal(("x", t), x)
            world.normal(("y", t), x, 0.7, observed=y)
        return x

    mean = variance = 0
    for y in data:
        gain = (variance + 1) / (variance + 1.49)
        mean, variance = mean + gain * (y - mean), (1 - gain) * (variance + 1)
    answer = simmel.predict(simmel.load(walk))
    assert answer.estimate.method == "particle filter" and near(answer, mean, 0.08)
    assert answer.sd == pytest.approx(math.sqrt(variance), rel=0.15)


def test_the_default_survives_much_data_far_from_the_prior():
    xs = np.linspace(5, 6, 40)
    ys = 12 + 2 * xs + 0.05 * np.random.default_rng(2).standard_normal(40)

    def line(world):
        level, slope = world.normal("level"), world.normal("slope")
        for i in range(len(xs)):
            world.normal(("y", i), level + slope * xs[i], 0.05, observed=ys[i])

    design = np.column_stack([np.ones(40), xs]) / 0.05
    level, slope = np.linalg.solve(np.eye(2) + design.T @ design, design.T @ ys / 0.05)
    answer = simmel.infer(simmel.load(line), ["level", "slope"])
    assert near(answer["level"], level, 0.02) and near(answer["slope"], slope, 0.004)


def test_many_conditions_are_approached_in_steps():
    def streak(world):
        skill = world.uniform("skill")
        for game in range(30):
            world.observe(("win", game), world.uniform(("luck", game)) < skill / 2)
        return skill

    assert near(simmel.predict(simmel.load(streak)), 31 / 32, 0.01)


def test_collapsed_weights_are_reported():
    model = simmel.load(lambda world: {"y": world.normal("y", world.normal("x"), 0.01)})
    answer = simmel.predict(model, "x", {"y": 1}, method="importance")
    assert "Warning: the evidence leaves only" in str(answer) and not answer.to_dict()["diagnostics"]["converged"]
    assert near(simmel.predict(model, "x", {"y": 1}), 1 / 1.0001, 0.002)


@pytest.mark.parametrize("method", [None, *SAMPLERS])
def test_rare_evidence_is_named(method):
    model = simmel.load(lambda world: {"coin": world.flip("coin"), "x": world.normal("x")})
    with pytest.raises(simmel.SimmelError, match=r"too rare.*rarest piece is x > 9=true"):
        simmel.predict(model, "x", {"coin": True, "x > 9": True}, method=method)


@pytest.mark.parametrize("method", SAMPLERS)
def test_workers_change_nothing(method):
    model, samples = simmel.example("tricky-coin"), 100_000 if method == "importance" else 500
    one, three = (
        simmel.predict(model, see={"heads": 8}, method=method, samples=samples, workers=n).to_dict() for n in (1, 3)
    )
    assert one == three


def test_chains_cross_between_two_modes():
    def squared(world):
        world.normal("y", world.normal("x", 0.3) ** 2, 0.2, observed=2.0)

    grid = np.linspace(-4, 4, 8001)
    density = stats.norm.pdf(grid, 0.3) * stats.norm.pdf(2, grid**2, 0.2)
    answer = simmel.predict(simmel.load(squared), "x", method="metropolis")
    assert near(answer, grid @ density / density.sum(), 0.12) and answer.to_dict()["diagnostics"]["converged"]


def test_metropolis_leaps_between_sharp_modes():
    def squared(world):
        x = world.normal("x", 0.5)
        world.normal("y", x * x, 0.01, observed=2.0)

    answer = simmel.predict(simmel.load(squared), "x > 0", method="metropolis")
    assert near(answer, special.expit(math.sqrt(2)), 0.025)


def unlike_modes(world):
    narrow = world.flip("narrow")
    mean = world.normal("x") + world.where(narrow, 2.0, -1.0)
    world.normal("y", mean, world.where(narrow, 0.003, 0.05), observed=0.0)


def test_chains_that_never_mix_are_refused(monkeypatch):
    monkeypatch.setattr("simmel.inference.metropolis._MOST_STEPS", 200)
    with pytest.raises(simmel.SimmelError, match=r'have not mixed.*use "particles"'):
        simmel.predict(simmel.load(unlike_modes), "narrow", method="metropolis")


def test_particles_seldom_lose_a_narrow_mode():
    model, truth = simmel.load(unlike_modes), special.expit(-1.5)
    answers = [simmel.predict(model, "narrow", method="particles", seed=seed) for seed in range(20)]
    assert sum(not near(answer, truth, 1) for answer in answers) <= 2
