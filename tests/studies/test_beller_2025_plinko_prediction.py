"""The Plinko study against its target, the authors' landings and pymunk."""

import json
import random

import numpy as np
import pandas as pd
import pytest

import simmel
from benchmarks.plinko import PymunkBoard, landings, pymunk_landings, random_board
from simmel.studies.published.beller_2025_plinko_prediction import HOLES, STUDY, drop, on_screen, read_boards


@pytest.fixture(scope="module")
def stimuli(study_data):
    return study_data / STUDY.name / "stimuli.json"


def test_the_target_is_met(study_data):
    target = pd.read_csv(study_data / "TARGETS.csv").set_index("study").loc[STUDY.name]
    measure = simmel.replicate(STUDY.name, study_data, samples=400, seed=7)[target["measure"]]
    assert measure["items"] == target["items"]
    assert measure["r"] >= target["floor_r"] and measure["rmse"] <= target["max_rmse"]
    assert measure["variants"]["straight below the hole"]["rmse"] == pytest.approx(69.6, abs=0.05)


def test_landings_without_noise_are_the_authors(stimuli):
    boards, references = read_boards(stimuli), json.loads(stimuli.read_text())["authors_noise_free_screen_x"]
    items, theirs = [(boards[row["world"]], row["hole"]) for row in references], [row["x"] for row in references]
    assert on_screen(pymunk_landings(items, 240)) == pytest.approx(theirs, abs=1e-3)
    assert on_screen(landings(items)) == pytest.approx(theirs, abs=2)


def test_all_landings_converge_on_those_of_pymunk(stimuli):
    items = [(board, hole) for board in read_boards(stimuli).values() for hole in HOLES]
    reference = pymunk_landings(items, 3840)
    usual, fine = (abs(landings(items, step=step) - reference) for step in (None, 0.0005))
    assert np.median(usual) < 0.5 and (usual < 5).mean() > 0.95
    assert np.median(fine) < 0.1 and fine.max() < 5


class BoardWithClearance(PymunkBoard):
    """pymunk reports every break in contact. Here the ball has left only once the gap is 1% of its radius."""

    parted_from = None

    def leave(self, arbiter, *_):
        self.parted_from = arbiter.shapes[1]

    def advance(self, dt):
        self.space.step(dt)
        if self.parted_from and self.parted_from.point_query(self.ball.position).distance > 25.25:
            self.parted_from = None
            super().leave()

    def stepper(self):
        self.parted_from = None
        return self.advance


@pytest.mark.parametrize("seed", range(4))
def test_noisy_landings_have_the_mean_that_pymunk_gives(seed):
    board = random_board(seed)
    hole = min(HOLES, key=lambda hole: abs(HOLES[hole] - board["sides4"].x))
    theirs = BoardWithClearance(board, 480, random.Random(seed)).drops(hole, 400)
    ours = simmel.predict(simmel.load(drop(board, hole)), samples=4000)
    assert ours.mean == pytest.approx(np.mean(theirs), abs=3.5 * ours.sd / 400**0.5)
    assert ours.sd == pytest.approx(np.std(theirs), rel=0.15)


def test_without_data_it_says_where_they_are_published():
    with pytest.raises(simmel.SimmelError, match=r"stimuli\.json.*--data.*multimodal_plinko"):
        simmel.replicate(STUDY.name)
