"""Active learning: the expected information gain of one more case, under each intervention (Steyvers et al., 2003)."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from simmel.core import limits
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.estimates import EXACT
from simmel.core.interventions import Intervention, Names, names
from simmel.core.kinds import wrong_model
from simmel.core.model import Model, Sampling
from simmel.core.priors import Reals
from simmel.core.reports import Report, Sheet
from simmel.core.running import checkpoint, progress
from simmel.core.version import __version__
from simmel.induction.graphs.asking import Setting, index_of
from simmel.induction.graphs.beliefs import Accuracy, Belief, Hypotheses
from simmel.induction.graphs.contexts import drawn_states
from simmel.induction.graphs.learned import Learned
from simmel.induction.graphs.models import Ints, mask_of, subsets
from simmel.induction.graphs.posterior import Posterior
from simmel.queries.asking import SAMPLES, asking, footer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_OPTIONS = 2000
_MOST_CELLS = 8_000_000
"""Models times outcomes, for one intervention."""
_SHOWN = 15
_ABOUT = {"graphs": "graph", "theories": "theory", "laws": "laws"}


class Gain(NamedTuple):
    """What setting `do` is expected to tell, in bits, with its standard error."""

    do: dict[str, Any]
    bits: float
    error: float

    @property
    def name(self) -> str:
        return str(Intervention(self.do)) if self.do else "only watch"


@dataclass(frozen=True, repr=False)
class Probe(Report):
    """Interventions, with the most telling first."""

    gains: Sequence[Gain]
    facts: Mapping[str, Any]

    @property
    def best(self) -> dict[str, Any]:
        """As `do` takes it."""
        return self.gains[0].do

    def to_dict(self) -> dict[str, Any]:
        options = [{"do": gain.do, "gain": gain.bits, "standard_error": gain.error} for gain in self.gains]
        found = {"best": self.best, "gain": self.gains[0].bits, "options": options}
        return {**self.facts, **found, "standard_error": max(gain.error for gain in self.gains)}

    @property
    def _title(self) -> str:
        return f"What would tell most about the {_ABOUT[self.facts['about']]}"

    def sheet(self) -> Sheet:
        sampled = self.facts["method"] != EXACT
        rows = [[gain.name, f"{gain.bits:.4f}", *[f"{gain.error:.2g}"] * sampled] for gain in self.gains[:_SHOWN]]
        notes = [f"The best {_SHOWN} of {len(self.gains):,}; to_dict() has them all."] * (len(self.gains) > _SHOWN)
        header = ["intervention", "expected gain, bits", *["standard error"] * sampled]
        return Sheet(self._title, header, rows, [*notes, footer(dict(self.facts))])

    def figure(self) -> "Figure":
        from simmel.views.charts import Bar
        from simmel.views.learning.graphs import gain_figure
        from simmel.views.style import BLUE

        rows = [
            Bar(g.name, g.bits, (max(0, g.bits - 1.96 * g.error), g.bits + 1.96 * g.error), BLUE) for g in self.gains
        ]
        return gain_figure(self._title, rows)


def probe(
    model: Model,
    about: str = "graphs",
    *,
    among: Names | None = None,
    most: int = 1,
    options: Sequence[Mapping[str, Any]] | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
    method: str | None = None,
) -> Probe:
    """Which intervention is expected to tell most, once all that is not hidden has been seen.

    Args:
        model: a theory over graphs or forces, or what `learn` made of one.
        about: "graphs", or "theories" if it has rivals.
        among: the variables that can be set. The default is all that are not hidden. Of forces, the bodies to push.
        most: how many may be set at once.
        options: the interventions to compare, each as `do` takes it, in place of `among` and `most`.
        samples, seed, workers, method: as for `predict`.
    """
    sampling = Sampling.checked(samples, seed, workers, method)
    with asking(model, {}, sampling):
        if hasattr(model, "best_push"):
            if about not in ("graphs", "laws") or most != 1:
                raise SimmelError(
                    "a theory over forces weighs one push at a time, about its laws; leave out about and most"
                )
            return cast(Probe, model.best_push(among, options, sampling))
        believed = getattr(model, "learned", model)
        if not isinstance(believed, Posterior):
            raise wrong_model("probe", "a theory over graphs or forces", model)
        settings = _settings(believed, among, most, options)
        hypotheses, labels = _labelled(believed, about, sampling)
        hidden, gains = mask_of(map(believed.variables.index, believed.theory.hidden)), []
        with progress("Weighing interventions", len(settings)) as advance:
            for setting in settings:
                checkpoint()
                do = {
                    name: bool(setting.on >> i & 1)
                    for i, name in enumerate(believed.variables)
                    if setting.fixed >> i & 1
                }
                gains.append(Gain(do, *_gain(hypotheses, labels, setting, hidden, sampling.seed)))
                advance(1)
    accuracy = hypotheses.accuracy
    facts = {"query": "probe", "kind": model.kind, "about": about} | _warning(hypotheses, labels)
    facts |= {"method": accuracy.method, "seed": sampling.seed, "samples": len(hypotheses) * (accuracy.method != EXACT)}
    facts |= {"effective_samples": None if accuracy.method == EXACT else accuracy.effective_samples}
    facts |= {
        "definition": f"the mutual information of one more case with the {about}, in bits",
        "version": __version__,
    }
    return Probe(sorted(gains, key=lambda gain: -round(gain.bits, 10)), facts)


def _settings(believed: Posterior, among: Names | None, most: int, options: Any) -> list[Setting]:
    variables = believed.variables
    if options is not None:
        if among is not None or most != 1:
            raise SimmelError("options: lists the interventions itself, so leave out among and most")
        if not isinstance(options, list | tuple) or not 1 <= len(options) <= MOST_OPTIONS:
            raise SimmelError(f"options: must be a list of 1 to {MOST_OPTIONS:,} interventions, not {brief(options)}")
        with located("options"):
            found = [
                Setting.of(one if isinstance(one, Intervention) else Intervention(one), variables) for one in options
            ]
        if not all(setting.is_plain for setting in found):
            raise SimmelError("options: each must set variables to true or false")
        return list(dict.fromkeys(found))
    with located("among"):
        usual = [name for name in variables if name not in believed.theory.hidden]
        free = [index_of(name, variables) for name in (usual if among is None else names("among", among))]
    sizes = range(min(limits.whole_number("most", most, 1, 50), len(free)) + 1)
    if (count := sum(math.comb(len(free), size) << size for size in sizes)) > MOST_OPTIONS:
        raise SimmelError(f"most: that makes {count:,} interventions, and the limit is {MOST_OPTIONS:,}")
    masks = (mask_of(chosen) for size in sizes for chosen in itertools.combinations(free, size))
    return [Setting(fixed, on) for fixed in masks for on in subsets(fixed).tolist()[::-1]]


def _labelled(believed: Posterior, about: str, sampling: Sampling) -> tuple[Hypotheses, Ints]:
    """Models, each with the number of its graph or of its theory."""
    if about not in ("graphs", "theories"):
        raise unknown("about:", about, ["graphs", "theories"])
    if about == "graphs":
        found = _hypotheses(believed.belief, believed, sampling, 1)
        return found, found.by_graph[1]
    if not isinstance(believed, Learned) or not believed.theories:
        raise SimmelError("about: this takes a theory with rivals to tell apart, and without an actor")
    chances = {name: chance for name, chance in believed.theories.items() if chance > 1e-15}
    parts = [
        _hypotheses(believed.hierarchy.belief(believed.current, name), believed, sampling, len(chances))
        for name in chances
    ]
    found = Hypotheses.joined(parts, chances.values())
    return found, np.arange(len(parts)).repeat(list(map(len, parts)))


def _hypotheses(belief: Belief, believed: Posterior, sampling: Sampling, parts: int) -> Hypotheses:
    listed = None if sampling.method == "sampling" else belief.averaged
    if listed is not None and (parts * len(listed)) << len(believed.variables) <= _MOST_CELLS:
        return listed
    if sampling.method == EXACT:
        raise SimmelError("the query is too big to be exact: there are too many models to list")
    count, hidden = max(2, sampling.samples // parts), len(believed.theory.hidden)
    if parts * count * min(parts * count << hidden, 1 << len(believed.variables)) > _MOST_CELLS:
        raise SimmelError(
            f"samples: at most {math.isqrt(_MOST_CELLS >> hidden):,} models of this theory can be compared"
        )
    worth = 1 / (1 / count + 1 / belief.accuracy.effective_samples)
    accuracy = Accuracy("sampling", count, worth, diagnostics=belief.accuracy.diagnostics)
    return Hypotheses(belief.draw(sampling.seed, range(count)), np.zeros(count), accuracy)


def _gain(hypotheses: Hypotheses, labels: Ints, setting: Setting, hidden: int, seed: int) -> tuple[float, float]:
    """The mean of log P(outcome | label) / P(outcome). If outcomes are too many to list, each model draws one."""
    models, weights, hidden = hypotheses.models, hypotheses.weights, hidden & ~setting.fixed
    seen = ~(setting.fixed | hidden) & (1 << models.size) - 1
    is_listed = hypotheses.accuracy.method == EXACT or 1 << seen.bit_count() <= len(models)
    drawn = None if is_listed else drawn_states(models, seed, range(len(models)), setting.fixed, 0, setting.on)[0]
    outcomes = subsets(seen) | setting.on if drawn is None else drawn & ~hidden
    chances: Reals = sum(np.exp(models.log_probability(outcomes | rest, setting.fixed)) for rest in subsets(hidden))  # type: ignore[assignment]
    order = np.argsort(labels, kind="stable")
    joint = np.add.reduceat((chances * weights[:, None])[order], np.flatnonzero(np.diff(labels[order], prepend=-1)))
    apart = np.outer(np.bincount(labels, weights), joint.sum(axis=0))
    told = np.log2(np.divide(joint, apart, out=np.ones_like(joint), where=(joint > 0) & (apart > 0)))[labels]
    each = (chances * told).sum(axis=1) if drawn is None else told.diagonal()
    bits, worth = float(weights @ each), hypotheses.accuracy.effective_samples
    return max(0.0, bits), math.sqrt(float(weights @ np.square(each - bits)) / worth) + 1 / worth


def _warning(hypotheses: Hypotheses, labels: Ints) -> dict[str, Any]:
    """A graph that was drawn once stands with one mechanism, and the draws can tell no more than who they are."""
    if "warning" in hypotheses.accuracy.diagnostics:
        return {"warning": hypotheses.accuracy.diagnostics["warning"]}
    if hypotheses.accuracy.method == EXACT or (np.bincount(labels)[labels] < 3).mean() < 0.2:
        return {}
    return {
        "warning": "many graphs were drawn only once or twice, so gains include what is learned of any uncertain "
        f"strengths, and those near {math.log2(len(hypotheses)):.0f} bits are too low"
    }
