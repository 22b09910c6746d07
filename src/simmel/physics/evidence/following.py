"""Following a clip with a particle filter, and noting what is believed after each moment."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.estimates import Draws, Estimate
from simmel.core.expressions import Values
from simmel.core.following import Curves, Followed, Violation
from simmel.core.model import Evidence, Sampling
from simmel.core.running import progress
from simmel.inference.particles import clustered_estimate
from simmel.physics.evidence.moments import Moment, moments_of
from simmel.physics.evidence.particle_filter import Filter
from simmel.physics.evidence.posteriors import Inquiry, Listed, Posterior
from simmel.physics.evidence.segments import Mend, Segmented
from simmel.physics.evidence.trials import Trial
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.readings import Reading
from simmel.physics.outcomes.timed_states import Film
from simmel.physics.world import Conditions

MOST_MOMENTS, MOST_CELLS = 500, 10_000_000


def follow(changes: Changes, targets: Sequence[str] | None, see: Evidence, sampling: Sampling, moves: int) -> Followed:
    stage, moments = changes.after, moments_of(changes, see)
    bodies = [name for name in stage.layout.movers if name not in changes.intervention.remove]
    _check(changes, len(moments), sampling.samples * len(bodies))
    texts = list((stage.description.priors or [f"present({name})" for name in bodies]) if targets is None else targets)
    with located("target"):
        asked = [Listed.wherever_possible(Reading.of(text, stage, at_start=True)) for text in texts]
    times = [0.0, *(moment.time for moment in moments)]
    fields = [(body, axis) for body in bodies for axis in "xyz"[: stage.description.dimension]]

    def read(film: Film) -> list[Values]:
        return [*(own(film) for own in asked), *(end.body(*own) for end in map(film.at, times) for own in fields)]

    particles = Filter(_world(changes, moments, asked), moments, read, sampling, moves)
    beliefs, places, surprise, violations = [], [], [0.0], list[Violation]()
    with progress("Filtering", len(times)) as advance:
        for number, time in enumerate(times):
            if number:
                jolt, mends = particles.take(number - 1)
                surprise.append(jolt)
                violations += [] if mends is None else _violations(time, mends)
            log_weights, now = particles.cloud.log_weights, particles.readings[len(asked) + number * len(fields) :]
            beliefs.append(
                [_belief(own, Draws(v, log_weights)) for own, v in zip(asked, particles.readings, strict=False)]
            )
            places.append([_place(values, particles.cloud.weights) for values in now[: len(fields)]])
            advance(1)
    inquiry = Inquiry([Trial(changes, {}, asked)], asked)
    final = {text: (_final(particles, n, asked[n]), Posterior(inquiry, n)) for n, text in enumerate(texts)}
    timeline = {text: _curves(own) for text, own in zip(texts, zip(*beliefs, strict=True), strict=True)}
    whereabouts = {".".join(key): _curves(own) for key, own in zip(fields, zip(*places, strict=True), strict=True)}
    seen = {".".join(key): list(_sightings(moments, *key)) for key in fields}
    return Followed(times, final, timeline, whereabouts, seen, surprise, violations)


def _check(changes: Changes, moments: int, cells: int) -> None:
    if changes.intervention.time or changes.intervention.change or changes.after.description.earlier:
        raise SimmelError("particles: the filter follows one clip, so it takes no earlier trials or timed intervention")
    if changes.after.runner:
        raise SimmelError("particles: the filter follows only scenes of rigid bodies alone; leave it out")
    if not 1 <= moments <= MOST_MOMENTS:
        raise SimmelError(
            f"see: a filter needs evidence at 1 to {MOST_MOMENTS} times, such as a track, not {moments:,}"
        )
    if moments * cells > MOST_CELLS:
        raise SimmelError(f"particles x moments x bodies is {moments * cells:,}, and the limit is {MOST_CELLS:,}")


def _world(changes: Changes, moments: Sequence[Moment], asked: Sequence[Reading]) -> Segmented:
    expressions = [own for moment in moments for clue in moment.clues for own in clue.expressions]
    watched = changes.after.outcomes.pairs_in([*expressions, *(own for one in asked for own in one.expressions)])
    world = Segmented(Conditions.ahead(changes, watched))
    world.warm_up()
    return world


def _violations(time: float, mends: Sequence[Mend]) -> list[Violation]:
    words = [f"{mend.body} {'is where it cannot be' if mend.present else 'has vanished'}" for mend in mends]
    return [Violation(time, what) for what in words or ["nothing explains what was seen"]]


def _belief(reading: Reading, draws: Draws) -> dict[str, Any]:
    found = Estimate.exact(draws)
    found = reading.restored(found) if isinstance(reading, Listed) else found
    if found.distribution:
        return dict(found.distribution)
    low, high = found.credible_interval or (None, None)
    return {"mean": found.mean, "sd": found.sd, "low": low, "high": high}


def _place(values: Values, weights: Values) -> dict[str, Any]:
    """A body that is believed to be gone has none."""
    if not np.isfinite(values).all():
        return dict.fromkeys(("mean", "sd", "low", "high"))
    low, high = np.quantile(values, [0.025, 0.975], weights=weights, method="inverted_cdf").tolist()
    mean = float(weights @ values)
    return {"mean": mean, "sd": float(weights @ np.square(values - mean)) ** 0.5, "low": low, "high": high}


def _curves(moments: Sequence[Mapping[str, Any]]) -> Curves:
    keys = dict.fromkeys(key for moment in moments for key in moment)
    return {key: [moment.get(key, 0.0) for moment in moments] for key in keys}


def _sightings(moments: Sequence[Moment], body: str, axis: str) -> Iterator[tuple[float, float]]:
    for moment in moments:
        if percept := moment.about(body).percepts.get(axis):
            yield moment.time, percept.values[0]


def _final(particles: Filter, index: int, reading: Reading) -> Estimate:
    """Particles with one founder are related, so the spread between founders' families gives the error."""
    cloud, live = particles.cloud, particles.cloud.log_weights > -np.inf
    draws = Draws(particles.readings[index][live], cloud.log_weights[live])
    found = clustered_estimate(draws, cloud.founders[live], len(live), particles.resamplings)
    facts = {key.replace("islands", "founders"): value for key, value in found.diagnostics.items()}
    facts |= {"warning": facts["warning"].replace("draw more samples", "use more")} if "warning" in facts else {}
    found = dataclasses.replace(found, diagnostics=facts)
    return reading.restored(found) if isinstance(reading, Listed) else found
