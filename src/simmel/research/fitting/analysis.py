"""All that is found out about one account: for the group, or for each person."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from simmel.core.running import progress
from simmel.research.fitting import diagnosis, resampling
from simmel.research.fitting.fitter import Fitter, Solution
from simmel.research.fitting.settings import Settings
from simmel.research.fitting.tallies import Codes, Tally
from simmel.research.spaces import Reals
from simmel.research.statistics import bootstrap_interval

FEWEST_UNITS = 5
"""People, or else stimuli, that a bootstrap needs."""
FEWEST_STIMULI = 3
"""That cross-validation needs."""


@dataclass
class Unit:
    """The fit to the group or to one person. The arrays are as `resampling.predictions` gives them."""

    solution: Solution
    fitted: Reals
    held_out: Reals | None
    profiles: dict[str, diagnosis.Profile]
    doubts: dict[str, str]
    bounds: dict[str, str]
    draws: dict[str, list[Any]] = field(default_factory=dict)
    resampled: int = 0

    def estimate(self, name: str) -> dict[str, Any]:
        return {
            "estimate": self.solution.values[name],
            "interval": self._interval(name),
            "determined": name not in self.doubts,
            "at_bound": self.bounds.get(name) if name not in self.doubts else None,
        }

    def _interval(self, name: str) -> list[float] | None:
        draws = self.draws.get(name)
        if not draws or name in self.doubts or not all(type(draw) in (int, float) for draw in draws):
            return None
        low, high = bootstrap_interval(draws, self.resampled)
        return [min(low, self.solution.values[name]), max(high, self.solution.values[name])]


class Analysis:
    """`units` has the group under the name "", or each person under their own. Only the `main` one is resampled."""

    def __init__(self, fitter: Fitter, settings: Settings, stimuli: Codes, *, main: bool) -> None:
        self.fitter, self._settings, self._stimuli = fitter, settings, stimuli
        design, self.by_person = fitter.design, settings.by == "person"
        self.group = fitter.best(design.pooled, thorough=True)
        self.errors = fitter.sampling_errors(self.group) if main else None
        enough = len(design.people) >= FEWEST_UNITS
        self.resample = "items" if self.by_person else settings.resample or ("people" if enough else "items")
        tallies = dict(zip(design.people, map(Tally, design.tally.array), strict=True))
        self.units: dict[str, Unit] = {}
        with progress("People", len(tallies)) as advance:
            for name, tally in tallies.items() if self.by_person else [("", design.pooled)]:
                self.units[name] = self._unit(tally)
                advance(1)

    def _unit(self, tally: Tally) -> Unit:
        fitter, settings, held_out = self.fitter, self._settings, None
        solution = fitter.best(tally) if self.by_person else self.group
        curves = diagnosis.profiles(fitter, solution)
        checks = curves, diagnosis.doubts(fitter, solution, curves), diagnosis.bounds(fitter, solution)
        if settings.folds and len(set(self._stimuli[tally.count > 0])) >= FEWEST_STIMULI:
            folds = resampling.dealt(fitter, tally, self._stimuli, settings.folds)
            held_out = resampling.cross_validated(fitter, tally, folds, simulate=not self.by_person)
        unit = Unit(solution, resampling.predictions(fitter, solution, tally), held_out, *checks)
        people = self.resample == "people"
        resample, count = (
            resampling.of_people(fitter.design.tally) if people else resampling.of_items(tally, self._stimuli)
        )
        if self.errors is not None and settings.resamples and count >= FEWEST_UNITS:
            unit.draws = resampling.bootstrap(
                fitter, solution, resample, self.errors, settings.resamples, scout=not self.by_person
            )
            unit.resampled = count
        return unit

    def pooled(self, *, held_out: bool) -> Reals | None:
        """Log likelihoods add up, and predictions are averaged over those who answered."""
        parts = [unit.held_out if held_out else unit.fitted for unit in self.units.values()]
        if any(part is None for part in parts):
            return None
        each, counts = np.array(parts), np.array([unit.solution.tally.count for unit in self.units.values()])
        means = (each * counts[..., None]).sum(axis=0) / counts.sum(axis=0)[:, None]
        return np.column_stack([each[..., 0].sum(axis=0), means[:, 1:]])

    def estimates(self) -> dict[str, dict[str, Any]]:
        """The group's; or of people, the lower median of those for whom the parameter is determined."""
        if not self.by_person:
            return {name: self.units[""].estimate(name) for name in self.fitter.names}
        return {name: self._median(name) for name in self.fitter.names}

    def _median(self, name: str) -> dict[str, Any]:
        known = [unit for unit in self.units.values() if name not in unit.doubts]
        values = [unit.solution.values[name] for unit in known or self.units.values()]
        listed = self.fitter.space.lists.get(name) if not isinstance(values[0], int | float) else None
        median = sorted(values, key=listed.index if listed else None)[(len(values) - 1) // 2]
        return {"estimate": median, "interval": None, "determined": bool(known), "at_bound": None}

    def warnings(self) -> list[str]:
        found = []
        for name, estimate in self.estimates().items():
            units, value = self.units.values(), diagnosis.spelled(estimate["estimate"])
            doubts = [unit.doubts[name] for unit in units if name in unit.doubts]
            bounds = [unit.bounds[name] for unit in units if name in unit.bounds and name not in unit.doubts]
            if self.by_person:
                found += [f"The data cannot determine {name} for {len(doubts)} of {len(units)} people."] * bool(doubts)
                found += [f"{name} is at a bound for {len(bounds)} of {len(units)} people."] * bool(bounds)
            else:
                found += [f"The data cannot determine {name}: {why}." for why in doubts]
                found += [f"{name} is at its {end} bound, {value}; the best value may lie beyond." for end in bounds]
            if name in ("link.slope", "link.sample_time") and estimate["determined"] and estimate["estimate"] < 0:
                found.append(f"{name} is negative: people go against the model.")
        return found
