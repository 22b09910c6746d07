"""The bars, for a model kind that is not physics."""

import io
import subprocess
import sys

import numpy as np
import pytest
from matplotlib import rc_context

from simmel import SimmelError
from simmel.core.estimates import Draws, Estimate
from simmel.core.model import Sampling
from simmel.views import drawers
from simmel.views.queries.answers import almost_figure, explanation_figure, prediction_figure, rows_figure
from simmel.views.research.replication import replication_figure

SUBJECT = drawers.Subject("A title", "coin", "heads", Sampling(100, 0, 1))
COIN = Estimate({"true": 0.3, "false": 0.7}, method="sampling", samples=100, effective_samples=100)
MEASURES = {"A": {"whether": (0.5, 0.1), "how": (1, 0), "score": (40, 3)}}


def widths(axes):
    return [bar.get_width() for bar in axes.containers[-1]]


def whiskers(axes):
    return [line.get_xdata().tolist() for line in axes.lines]


def svg(figure):
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(buffer := io.StringIO(), format="svg")
    return buffer.getvalue()


def test_a_kind_without_a_drawer_gets_bars_with_wilson_intervals():
    (axes,) = prediction_figure(SUBJECT, COIN, None).axes
    assert widths(axes) == [0.3, 0.7]
    np.testing.assert_allclose(whiskers(axes), [[0.2189, 0.3958], [0.6042, 0.7811]], atol=1e-4)


def test_aspects_and_scores_have_error_bars():
    scores, aspects = explanation_figure(SUBJECT, MEASURES, COIN, lambda cause: None).axes
    assert (widths(scores), whiskers(scores)) == ([40], [[34, 46]])
    assert (widths(aspects), whiskers(aspects)) == ([0.5, 1], [pytest.approx([0.3, 0.7])])


def test_a_histogram_respects_weights():
    found = Estimate.exact(Draws(np.array([0.5, 10.5]), np.log([1.0, 3.0])))
    heights = [bar.get_height() for bar in prediction_figure(SUBJECT, found, None).axes[0].containers[0]]
    assert [heights[0], heights[-1]] == pytest.approx([0.25, 0.75])


def test_a_number_that_is_certain_is_one_line():
    (axes,) = prediction_figure(SUBJECT, Estimate.exact(Draws(np.array([2.5]))), None).axes
    assert [list(line.get_xdata()) for line in axes.lines] == [[2.5, 2.5]]


def test_too_many_values_are_cut_to_the_likeliest_and_say_so():
    (axes,) = prediction_figure(SUBJECT, Estimate({f"v{i}": i / 190 for i in range(20)}), None).axes
    assert widths(axes) == [i / 190 for i in range(8, 20)]
    assert "12 of 20" in axes.get_title("left")


def test_rows_show_probabilities_means_or_shares():
    assert widths(rows_figure("", ["x"], [COIN]).axes[0]) == [0.3]
    assert widths(rows_figure("", ["x"], [Estimate({}, -2.0, 1.0)]).axes[0]) == [-2]
    (axes,) = rows_figure("", ["x"], [Estimate({"red": 0.25, "green": 0.75})] * 2).axes
    assert [(bar.get_x(), bar.get_width()) for bar in axes.containers[-1]] == [(0.25, 0.75)]
    assert "The first 1 of 2 rows" in axes.get_xlabel()


def test_dollar_signs_stay_text():
    text = r"$\oops$"
    subject, found = SUBJECT._replace(title=text), Estimate({text: 1.0})
    assert svg(prediction_figure(subject, found, None)).count(f">{text}<") == 2
    assert svg(rows_figure(text, [text], [found])).count(f">{text}<") == 3
    assert svg(explanation_figure(subject, {text: MEASURES["A"]}, COIN, lambda cause: None)).count(f"{text}<") == 3
    assert text in svg(almost_figure(subject, None, None))


def test_a_registered_drawer_gets_each_world(monkeypatch):
    monkeypatch.setattr(drawers, "_registered", {})
    seen = []

    def draw(subject, panels):
        seen.extend((panel.axes.get_title("left"), panel.quantity, panel.actual) for panel in panels)
        return []

    drawers.register_drawer("coin", draw)
    explanation_figure(SUBJECT, MEASURES, COIN, lambda cause: f"no {cause}" if cause else "actual")
    assert seen == [("What happened", "actual", None), ("Without A", "no A", "actual")]
    with pytest.raises(SimmelError, match="register_drawer"):
        drawers.register_drawer("coin", "draw")


def test_a_figure_shows_in_a_notebook():
    assert prediction_figure(SUBJECT, COIN, None)._repr_png_().startswith(b"\x89PNG")


def test_bars_import_neither_physics_nor_pyplot():
    code = "import sys, simmel.views.queries.answers; print({'simmel.physics', 'matplotlib.pyplot'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_yes_or_no_answers_are_counted_and_misses_are_listed():
    pairs = [(1, 1)] * 5 + [(0, 0)] * 3 + [(1, 0)]
    items = [{"measure": "m", "item": f"case {i}", "model": m, "human": h} for i, (m, h) in enumerate(pairs)]
    summary = {"r": 0.8, "published_r": None, "rmse": 0.3, "against": "key", "worst": items[-1:]}
    texts = replication_figure("study", {"m": summary}, items).axes[0].texts
    counts = {text.get_position(): text.get_text() for text in texts if text.get_text().isdigit()}
    assert counts == {(1, 1): "5", (0, 0): "3", (1, 0): "1", (0, 1): "0"}
    assert "differs: case 8" in [text.get_text() for text in texts]
