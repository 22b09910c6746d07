"""How far samples that are not independent can be trusted."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from simmel.core.estimates import Estimate
from simmel.core.expressions import Values
from simmel.inference.process import Reals

_VALUES_CHECKED = 10


def reported(found: Estimate, checks: Mapping[str, Any], trouble: str | None = None) -> Estimate:
    """The estimate with its diagnostics. It has converged if nothing warns of trouble."""
    found = found.warned(trouble) if trouble else found
    facts = {"effective_samples": found.effective_samples, **checks, "converged": "warning" not in found.diagnostics}
    return dataclasses.replace(found, diagnostics={**found.diagnostics, **facts})


def summaries(values: Values) -> list[Reals]:
    """The numbers whose means an answer reports: the value itself, and whether it is each common value."""
    found = [values.astype(np.float64)] if values.dtype.kind in "iuf" else []
    if values.dtype.kind != "f":
        seen, counts = np.unique(values, return_counts=True)
        found += [(values == value).astype(np.float64) for value in seen[np.argsort(-counts)[:_VALUES_CHECKED]]]
    return [series for series in found if np.ptp(series) > 0]


def chain_checks(series: Reals) -> tuple[float, float]:
    """Split R-hat and the effective sample size, from a row for each step and a column for each chain.

    Autocorrelations are summed in pairs while the pairs stay positive and falling: Geyer's initial monotone sequence.
    """
    steps = len(series) // 2
    halves = np.hstack([series[:steps], series[steps : 2 * steps]])
    spectrum = np.fft.rfft(halves - halves.mean(axis=0), 2 * steps, axis=0)
    covariances = np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[:steps].mean(axis=1) / steps
    pooled = covariances[0] + halves.mean(axis=0).var(ddof=1)
    within = covariances[0] * steps / (steps - 1)
    correlations = 1 - (covariances[0] - covariances) / pooled
    pairs = correlations[: steps // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(pairs).clip(0).sum() - 1
    return math.sqrt(pooled / max(within, 1e-6 * pooled)), float(halves.size / max(time, 1))
