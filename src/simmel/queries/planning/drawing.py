"""What the picture of a plan shows."""

from typing import TYPE_CHECKING

import numpy as np

from simmel.core.estimation import estimate
from simmel.queries.planning.actions import Points
from simmel.queries.planning.searches import points_of
from simmel.views.drawers import Subject
from simmel.views.queries.plans import Landscape, Option, Sites, plan_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from simmel.queries.planning.answer import Finalist, Plan
    from simmel.queries.planning.judging import Tried

_MOST_BARS = 12


def drawn(plan: "Plan") -> "Figure":
    judge = plan.judge
    shown = {own.action.label: own for own in plan.finalists}
    others = [own for own in plan.tried[:_MOST_BARS] if plan.confirmed and not judge.menu.has_ranges]
    rows: list[Finalist | Tried] = [*plan.finalists, *(own for own in others if own.action.label not in shown)]
    options = [Option(own.action.label, own.expected_loss, own.standard_error) for own in rows]
    subject, quantity = Subject.of(plan.title, judge.model, judge.loss, judge.sampling), judge.quantity(plan.action)
    return plan_figure(subject, options, _landscape(plan), estimate([quantity], judge.sampling)[0], quantity)


def _landscape(plan: "Plan") -> Landscape | None:
    """The loss over one or two ranges, where every discrete choice is that of the best action."""
    menu = plan.judge.menu
    ranges = [own for own in menu.dimensions if not own.options]
    if len(ranges) not in (1, 2):
        return None
    lows, highs = np.array([(own.low, own.high) for own in ranges]).T
    best = menu.point(plan.values)

    def sites(points: Points, losses: Points, errors: Points) -> Sites:
        points = points.reshape(-1, len(best))
        alike = (points == best)[:, ~menu.continuous].all(axis=1)
        return Sites(lows + points[alike][:, menu.continuous] * (highs - lows), losses[alike], errors[alike])

    tried = sites(points_of(plan.tried), *np.array([(own.expected_loss, own.standard_error) for own in plan.tried]).T)
    illegal = sites(np.array(list(plan.judge.illegal)), *np.full((2, len(plan.judge.illegal)), np.nan))
    belief = trials = None
    if (experience := plan.experience) and experience.trials:
        belief, losses = (
            sites(experience.pool, *experience.belief),
            [loss + own.cost for own, loss in experience.trials],
        )
        places = np.array([menu.point(own.values) for own, _ in experience.trials])
        trials = sites(places, np.array(losses), np.zeros(len(losses)))
    names, spot = [own.name for own in ranges], np.array([plan.values[own.name] for own in ranges])
    return Landscape(
        names, np.array([lows, highs]), spot, tried, illegal.places, belief, trials, _is_place(plan, names)
    )


def _is_place(plan: "Plan", names: list[str]) -> bool:
    """Whether the two ranges are where something is put in a flat scene."""
    if len(getattr(getattr(plan.judge.model, "description", None), "gravity", ())) != 2 or len(names) != 2:
        return False
    thing, template = names[0].partition(".")[0], plan.judge.menu.space.shared.do
    placings = [value for name, value in template.items() if name == "place" or name.endswith(".position")]
    return names == [f"{thing}.x", f"{thing}.y"] or any(isinstance(own, list) and own[-2:] == names for own in placings)
