"""The compiled engine on disk."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from numba import typeof

import simmel
from simmel.physics.engine.bundles import Bundle
from simmel.physics.engine.fields import Fields

SCRIPT = """
import simmel
ball = {"circle": 1, "position": [0, 0], "velocity": [3, 0]}
scene = {"kind": "scene", "duration": 1, "gravity": [0, 0], "bodies": {"A": ball}}
print(round(simmel.predict(simmel.load(scene), "A.x").mean, 6))
print(repr(simmel.counterfactual(simmel.example("chain"), "E.x + E.y", do={"A.vy": 5}, samples=200).mean))
"""
PLAINEST_PROCESSOR = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}


def test_it_compiles_once_says_so_notices_any_edit_and_is_the_same_on_any_processor(tmp_path, capsys):
    shutil.copytree(Path(simmel.__file__).parent, tmp_path / "simmel", ignore=shutil.ignore_patterns("__pycache__"))

    def run():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)} | PLAINEST_PROCESSOR
        done = subprocess.run(
            [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, check=True
        )
        return done.stdout, "compiling" in done.stderr

    exec(SCRIPT)
    here = capsys.readouterr().out
    assert here.startswith("3.0\n")
    assert run() == (here, True)
    assert run() == (here, False)
    motion = tmp_path / "simmel/physics/engine/motion.py"
    motion.write_text(motion.read_text().replace("body.x += body.vx * ahead", "body.x += 2 * body.vx * ahead"))
    there, compiled = run()
    assert compiled and there.startswith("6.0\n")


def test_kernels_for_two_precisions_have_different_names():
    """Otherwise one could be called for the other, if they came from the caches of two processes."""
    single, double = (typeof(Fields(*[np.zeros((1, 1, 8), kind)] * 5)) for kind in (np.float32, np.float64))
    assert Bundle(single, 2).name != Bundle(double, 2).name
