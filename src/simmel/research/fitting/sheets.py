"""A fit in words and tables, from its `to_dict()`. The terminal and the HTML report show the same ones."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from simmel.core.interventions import spell
from simmel.core.reports import Sheet
from simmel.research.fitting.diagnosis import spelled
from simmel.research.fitting.settings import MAIN

Facts = Mapping[str, Any]

_WORST, _PEOPLE_SHOWN, _REASONS_SHOWN = 3, 40, 20


def every(facts: Facts, *, whole: bool = False) -> Iterator[Sheet]:
    """Unless `whole`, long tables are cut short."""
    yield estimates(facts)
    yield quality(facts)
    yield from [comparison(facts)] if len(facts["models"]) > 1 else []
    yield from [people(facts, None if whole else _PEOPLE_SHOWN)] if facts["people"] else []
    yield from [recovery(facts)] if facts["recovery"] else []
    yield data(facts)


def cell(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def _estimate(own: Facts) -> list[str]:
    if not own["determined"]:
        return ["not determined", ""]
    interval = " to ".join(map(spelled, own["interval"] or ()))
    return [spelled(own["estimate"]) + " (at bound)" * bool(own["at_bound"]), interval]


def estimates(facts: Facts) -> Sheet:
    count = facts["data"]["people"]
    who = f"{count:,} people" if count > 1 else "1 person"
    title = f"A fit to the {facts['task']} of {'each of ' * (facts['by'] == 'person' and count > 1)}{who}"
    header = ["parameter", "median"] if facts["people"] else ["parameter", "estimate", "95% interval"]
    rows = [[name, *_estimate(own)][: len(header)] for name, own in facts["estimates"].items()]
    notes = [f"Warning: {warning}" for warning in facts["warnings"]]
    notes += [f"Fixed: {spell(facts['fixed'])}."] * bool(facts["fixed"])
    return Sheet(title, header, rows, [*notes, _method(facts)])


def _method(facts: Facts) -> str:
    runs, sampled = facts["models"][MAIN]["simulations"], bool(facts["samples"])
    how = f"of {facts['samples']:,} samples, with the same random numbers" if sampled else "exact"
    text = f"By {facts['definition']}, from {runs:,} run{'s' * (runs > 1)} of the model (each {how}). "
    if any(own["interval"] for found in (facts["estimates"], *facts["people"].values()) for own in found.values()):
        error = ", and include the error of sampling" * sampled
        text += f"Intervals are from {facts['resamples']:,} resamples of the {facts['resample']}{error}. "
    return f"{text}Seed {facts['seed']}. Simmel {facts['version']}."


def quality(facts: Facts) -> Sheet:
    columns = {"items": "d", "r": ".3f", "held_out_r": ".3f", "noise_ceiling": ".3f"}
    columns |= dict.fromkeys(("rmse", "held_out_rmse", "baseline_rmse"), "#.4g")
    rows = [[name, *(cell(own[key], form) for key, form in columns.items())] for name, own in facts["measures"].items()]
    header = ["measure", "items", "r", "held out", "ceiling", "RMSE", "held out", "baseline"]
    folded = f"Held out: every parameter is fitted anew without the item, in {facts['folds']} folds. "
    legend = "The ceiling is the r that the noise in people's means allows. The baseline gives every item the mean."
    notes = [folded * (facts["models"][MAIN]["held_out_log_likelihood"] is not None) + legend]
    for name in facts["measures"]:
        own = [row for row in facts["items"] if (row["model"], row["measure"]) == (MAIN, name)]
        worst = sorted(own, key=lambda row: -abs(row["predicted"] - row["human"]))[:_WORST]
        misses = (f"{item_name(row)} ({row['predicted']:.4g}, {row['human']:.4g})" for row in worst)
        notes.append(f"Largest misses in {name}s, as item (model, people): {', '.join(misses)}.")
    return Sheet("How well it fits the item means", header, rows, notes)


def item_name(row: Facts) -> str:
    return f"{row['item']}: {row['option']}" if row["option"] else str(row["item"])


def comparison(facts: Facts) -> Sheet:
    measure, rows, notes = next(iter(facts["measures"])), [], []
    for name, own in facts["models"].items():
        fit = own["measures"][measure]
        gap = "" if own["advantage"] is None else f"{own['advantage']:+.1f} ± {own['advantage_error']:.1f}"
        scores = [cell(own[key], ".1f") for key in ("log_likelihood", "bic")]
        rows.append(
            [
                name,
                str(own["parameters"]),
                *scores,
                cell(fit["held_out_r"], ".3f"),
                cell(fit["held_out_rmse"], "#.4g"),
                gap,
            ]
        )
        values = {
            key: "not determined" if key in own["undetermined"] else spelled(v) for key, v in own["estimates"].items()
        }
        notes += [f"{name}: {', '.join(f'{key} {value}' for key, value in values.items())}."] * (name != MAIN)
    legend = (
        "The advantage is a rival's held-out log likelihood minus the model's, with its standard error over stimuli. "
        "Within two of those, the data do not tell them apart."
    )
    header = ["", "parameters", "log likelihood", "BIC", "held-out r", "held-out RMSE", "advantage"]
    return Sheet("The model and its rivals", header, rows, [legend, *notes])


def people(facts: Facts, most: int | None) -> Sheet:
    """Intervals are shown for the model's own parameters."""

    def shown(name: str, own: Facts) -> str:
        value, interval = _estimate(own)
        return f"{value} ({interval})" if interval and not name.startswith("link.") else value

    rows = [[who, *(shown(*one) for one in own.items())] for who, own in list(facts["people"].items())[:most]]
    notes = [f"The first {len(rows)} people; to_dict() has them all."] * (len(rows) < len(facts["people"]))
    return Sheet("Each person", ["person", *facts["estimates"]], rows, notes)


def recovery(facts: Facts) -> Sheet:
    forms = {"runs": "d", "r": ".3f", "bias": "+.3g", "rmse": ".3g", "same": ".0%"}
    forms = {key: form for key, form in forms.items() if any(key in own for own in facts["recovery"].values())}
    rows = [
        [name, *(cell(own.get(key), form) for key, form in forms.items())] for name, own in facts["recovery"].items()
    ]
    note = "Responses like these were simulated from values all over the ranges, with the fitted link, and then fitted."
    return Sheet("Parameter recovery", ["parameter", *(key.replace("rmse", "RMSE") for key in forms)], rows, [note])


def data(facts: Facts) -> Sheet:
    reasons = Counter(row["reason"] for row in facts["dropped"]).most_common()
    rows = [["used", f"{facts['data']['responses']:,}"]]
    rows += [[f"dropped: {reason}", f"{count:,}"] for reason, count in reasons[:_REASONS_SHOWN]]
    rows += [["dropped: other reasons", f"{sum(n for _, n in reasons[_REASONS_SHOWN:]):,}"]] * (
        len(reasons) > _REASONS_SHOWN
    )
    first = {row["reason"]: row["row"] for row in reversed(facts["dropped"])}
    examples = [f"First dropped ({reason}): {first[reason]}." for reason, _ in reasons[:5]]
    return Sheet(
        f"The responses, read as {' and '.join(facts['data']['forms'])}",
        ["rows", "count"],
        rows,
        [*facts["notes"], *examples],
    )
