"""The compiled engine on disk."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import simmel

SCRIPT = """
import simmel
ball = {"circle": 1, "position": [0, 0], "velocity": [3, 0]}
scene = {"kind": "scene", "duration": 1, "gravity": [0, 0], "bodies": {"A": ball}}
print(round(simmel.predict(simmel.load(scene), "A.x").mean, 6))
"""


def test_it_compiles_once_says_so_and_notices_an_edit_to_any_kernel(tmp_path):
    shutil.copytree(Path(simmel.__file__).parent, tmp_path / "simmel", ignore=shutil.ignore_patterns("__pycache__"))

    def run():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, check=True
        )
        return float(done.stdout), "compiling" in done.stderr

    assert run() == (3, True)
    assert run() == (3, False)
    motion = tmp_path / "simmel/physics/engine/motion.py"
    motion.write_text(motion.read_text().replace("body.x += body.vx * ahead", "body.x += 2 * body.vx * ahead"))
    assert run() == (6, True)
