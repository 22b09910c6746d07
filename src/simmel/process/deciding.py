"""The answer that one person might give: from a few samples, after some time."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core import limits
from simmel.core.errors import SimmelError, unknown
from simmel.core.estimates import EXACT, wilson
from simmel.core.model import Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.running import progress
from simmel.core.version import __version__
from simmel.process.accumulating import Reals
from simmel.process.checking import amount
from simmel.process.stopping import Outcome, Rule, outcome, simulated
from simmel.process.urns import Urn, urns_of
from simmel.queries.asking import footer

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MOST_SAMPLES, MOST_PEOPLE, MOST_ITEMS = 1000, 100_000, 1000
PEOPLE = 10_000
_ROWS_SHOWN, _RARE, _NUDGE = 60, 1e-9, 1e-3


@dataclass(frozen=True, repr=False)
class Decision(Report):
    """What people would answer, and after how long. `answer[item]` has everything about one item.

    If there is only one item, `distribution`, `mean_samples`, `mean_time` and `person` are about it.
    """

    source: Mapping[str, Any]
    urns: Mapping[str, Urn]
    outcomes: Mapping[str, Outcome]
    rule: Rule
    sample_time: float
    base_time: float
    people: int
    seed: int

    @functools.cached_property
    def items(self) -> dict[str, dict[str, Any]]:
        return {name: self._choices(name) | self._rating(name) | self._timing(name) for name in self.urns}

    def __getitem__(self, item: str) -> dict[str, Any]:
        if item not in self.items:
            raise unknown("item", item, self.items)
        return self.items[item]

    def _only(self, key: str) -> Any:
        if len(self.items) > 1:
            raise SimmelError(f"{key}: there are several items; ask for one, as in [{next(iter(self.items))!r}]")
        return next(iter(self.items.values()))[key]

    @property
    def distribution(self) -> dict[str, float]:
        """Option -> the share of people who choose it."""
        return dict(self._only("distribution"))

    @property
    def mean_samples(self) -> float:
        return float(self._only("mean_samples"))

    @property
    def mean_time(self) -> float:
        return float(self._only("mean_time"))

    @property
    def person(self) -> dict[str, Any]:
        """The seed's own person: their `choice`, `rating`, `samples` and `time`."""
        return dict(self._only("person"))

    def responses(self, people: int = 1) -> "pd.DataFrame":
        """A row for each of so many people and each item. Person 0 is the seed's own."""
        import pandas as pd

        count = limits.whole_number("people", people, 1, min(MOST_PEOPLE, 100 * MOST_PEOPLE // len(self.urns)))
        columns = ({"person": range(count), "item": name} | self._answers(name, count) for name in self.urns)
        return pd.concat(map(pd.DataFrame, columns), ignore_index=True)

    def _answers(self, name: str, count: int) -> dict[str, list[Any]]:
        urn = self.urns[name]
        found = simulated(urn, self.rule, self.seed, name, range(count))
        return {
            "choice": [urn.options[own] if urn.options else None for own in found.choices],
            "rating": found.ratings.tolist() if urn.amount else [None] * count,
            "samples": found.samples.tolist(),
            "time": self._time(found.samples).tolist(),
        }

    def _time(self, samples: Any) -> Reals:
        return np.asarray(self.base_time + self.sample_time * samples, np.float64)

    def _choices(self, name: str) -> dict[str, Any]:
        urn, found = self.urns[name], self.outcomes[name]
        shares = found.joint.sum(axis=1).clip(0, 1)
        own = 0.0 if found.exact else max(np.ptp(wilson(share, self.people, 1)) / 2 for share in shares.tolist())
        return {
            "distribution": dict(zip(urn.options, shares.tolist(), strict=False)),
            "one_sample": {} if urn.chances is None else dict(zip(urn.options, urn.chances.tolist(), strict=True)),
            "standard_error": math.hypot(own, self._inherited(name)),
            "person": {key: values[0] for key, values in self._answers(name, 1).items()},
        }

    def _inherited(self, name: str) -> float:
        """The error that comes from the query's own: by the slope of the choice, or else by a generous bound on it."""
        urn, found = self.urns[name], self.outcomes[name]
        if not urn.error or not urn.options:
            return urn.error
        if urn.chances is None or len(urn.options) != 2:
            spread = max((math.sqrt(own.variance) for own in urn.losses), default=0.5) or urn.error
            return min(0.5, urn.error / spread * math.sqrt(found.joint.sum(axis=0) @ np.arange(self.rule.k + 1)))
        ends = (float(urn.chances[0] + side * urn.error) for side in (1, -1))
        moved = (urn._replace(chances=np.array([p, 1 - p]).clip(0, 1)) for p in ends)
        high, low = (outcome(own, self.rule, self.seed, name, self.people).joint[0].sum() for own in moved)
        return float(high - low) / 2

    def _rating(self, name: str) -> dict[str, Any]:
        """The mean of a fixed number of samples has their mean, and 1 / k of their variance."""
        lottery = self.urns[name].amount
        if lottery is None or self.rule.threshold < math.inf:
            return {}
        return {"mean": lottery.mean, "sd": math.sqrt(lottery.variance / self.rule.k)}

    def _timing(self, name: str) -> dict[str, Any]:
        urn, found = self.urns[name], self.outcomes[name]
        chances, counts = found.joint.sum(axis=0), np.arange(self.rule.k + 1)
        mean, likely = float(chances @ counts), np.flatnonzero(chances > _RARE).tolist()
        rows = zip(urn.options, found.joint, strict=False)
        return {
            "mean_samples": mean,
            "sample_counts": {str(count): float(chances[count]) for count in likely},
            "mean_time": float(self._time(mean)),
            "sd_time": self.sample_time * math.sqrt(chances @ np.square(counts - mean)),
            "time_by_choice": {own: float(self._time(row @ counts / row.sum())) for own, row in rows if row.any()},
        } | ({"forced": found.forced} if self.rule.threshold < math.inf else {})

    @property
    def title(self) -> str:
        k, threshold = self.rule
        if threshold == math.inf:
            return f"Answers from {k:,} sample{'s' * (k > 1)}"
        return f"Answers once an option leads by {threshold:g}" + f", or after {k:,} samples" * (k < MOST_SAMPLES)

    def to_dict(self) -> dict[str, Any]:
        exact = all(found.exact for found in self.outcomes.values())
        return {
            "query": "decide",
            "items": self.items,
            "k": self.rule.k,
            "threshold": self.rule.threshold if self.rule.threshold < math.inf else None,
            "sample_time": self.sample_time,
            "base_time": self.base_time,
            "source": dict(self.source),
            "standard_error": max(item["standard_error"] for item in self.items.values()),
            "method": self.source["method"] if exact else "sampling",
            "people": 0 if exact else self.people,
            "samples": self.source["samples"],
            "seed": self.seed,
            "definition": self.title,
            "version": __version__,
        }

    def sheet(self) -> Sheet:
        facts, rows = self.to_dict(), [row for name, item in self.items.items() for row in _rows(name, item)]
        people = [f"  {name}: {_story(item['person'])}" for name, item in list(self.items.items())[:10]]
        notes = [f"The first {_ROWS_SHOWN} of {len(rows):,} lines; to_dict() has them all."] * (len(rows) > _ROWS_SHOWN)
        notes += [f"One person, by seed {self.seed}:", *people, ""]
        if (forced := max(item.get("forced", 0) for item in self.items.values())) > _NUDGE:
            notes.append(f"Up to {forced:.1%} of people stop at {self.rule.k:,} samples without that lead.")
        notes += [f"From {self.people:,} simulated people."] * bool(facts["people"])
        notes += [f"Standard errors are at most {facts['standard_error']:.2g}."] * (facts["method"] != EXACT)
        notes.append(f"What they sample from, by {self.source['query']}: {footer(dict(self.source))}")
        return Sheet(self.title, ["answer", "one sample", "people", "mean time"], rows[:_ROWS_SHOWN], notes)

    def figure(self) -> "Figure":
        from simmel.views.objects.process import decision_figure

        return decision_figure(self.title, self.items, self.base_time, self.sample_time)


def _rows(name: str, item: Mapping[str, Any]) -> list[list[str]]:
    if not item["distribution"]:
        return [[name, "", f"mean {item['mean']:.4g}, SD {item['sd']:.4g}", f"{item['mean_time']:.3g}"]]
    chances, times = item["one_sample"], item["time_by_choice"]
    return [
        [f"{name}: {option}", _cell(chances.get(option), ".3f"), f"{share:.3f}", _cell(times.get(option), ".3g")]
        for option, share in item["distribution"].items()
    ]


def _cell(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _story(person: Mapping[str, Any]) -> str:
    said = [person["choice"], None if person["rating"] is None else f"a rating of {person['rating']:.4g}"]
    count = person["samples"]
    return f"{', '.join(filter(None, said))}, after {count} sample{'s' * (count > 1)} and {person['time']:.3g} s"


def decide(
    answer: Report | Mapping[str, Report],
    k: int | None = None,
    threshold: float | None = None,
    *,
    sample_time: float = 1.0,
    base_time: float = 0.0,
    people: int = PEOPLE,
    seed: int = 0,
) -> Decision:
    """How people would answer a query, if each drew only a few samples from its answer.

    Args:
        answer: of any of the six queries; or several, by the names of the stimuli.
        k: how many samples each person draws. With a `threshold`, the most: 1,000 by default.
        threshold: stop once an option leads all others by so many samples; for `plan`, by so much total loss.
        sample_time, base_time: a response takes `base_time` + `sample_time` x the number of samples, in seconds.
        people: how many are simulated, where their distribution has no exact route.
        seed: picks the one person whose answers are shown, and those who are simulated.
    """
    if k is None and threshold is None:
        raise SimmelError("give k, the number of samples; or threshold, the lead at which to stop; or both")
    lead = math.inf if threshold is None else amount("threshold", threshold, above=True)
    rule = Rule(limits.whole_number("k", MOST_SAMPLES if k is None else k, 1, MOST_SAMPLES), lead)
    times = amount("sample_time", sample_time), amount("base_time", base_time)
    people, seed = limits.whole_number("people", people, 1, MOST_PEOPLE), Sampling.checked(1, seed, 1).seed
    urns, outcomes = _urns(answer, rule), {}
    with progress("Deciding", len(urns)) as advance:
        for name, urn in urns.items():
            outcomes[name] = outcome(urn, rule, seed, name, people)
            advance(1)
    return Decision(_source(answer), urns, outcomes, rule, *times, people, seed)


def _urns(answer: Report | Mapping[str, Report], rule: Rule) -> dict[str, Urn]:
    if isinstance(answer, Mapping):
        each = {str(name): urns_of(own) for name, own in answer.items()}
        urns = {name + f": {item}" * (len(own) > 1): urn for name, own in each.items() for item, urn in own.items()}
    else:
        urns = urns_of(answer)
    limits.whole_number("the number of items", len(urns), 1, MOST_ITEMS)
    for name, urn in urns.items():
        if not urn.options and rule.threshold < math.inf:
            raise SimmelError(f"threshold: {name} is continuous, so nothing can lead; give k, or ask a comparison")
    return urns


def _source(answer: Report | Mapping[str, Report]) -> dict[str, Any]:
    """How the answer was reached. Of several, the one that is least sure speaks for all."""
    each = [own.to_dict() for own in (answer.values() if isinstance(answer, Mapping) else [answer])]
    facts = min(each, key=lambda own: own["effective_samples"] or math.inf)
    kept = ("query", "kind", "warning", "method", "samples", "effective_samples", "seed", "version")
    return {key: facts[key] for key in kept if key in facts}
