"""What every test shares: the folders of outside material, and repeatable property tests."""

import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# A shell starts background jobs with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED = Path(__file__).resolve().parents[2] / "shared"


def _required(folder, advice):
    """The folder. Without it the test is skipped, except in CI, where it fails."""
    if folder.is_dir():
        return folder
    reason = f"{folder} is absent: {advice}"
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder `shared` beside the repository."""
    return _required(SHARED, "this test needs the folder 'shared' beside the repository")


@pytest.fixture(scope="session")
def study_data():
    """The studies' stimuli and ratings, one folder a study."""
    folder = Path(os.environ.get("SIMMEL_DATA") or SHARED / "studies")
    return _required(folder, "set SIMMEL_DATA to a folder of study data")
