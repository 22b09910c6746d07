"""Designing and sweeping. The Dask rows start a scheduler and its workers on loopback."""

import itertools
import os
import tempfile
from pathlib import Path

from distributed import LocalCluster

import simmel
from benchmarks.measuring import Row, at_most, duration, once
from simmel.research.experiment import Experiment
from simmel.studies import Data
from simmel.studies.published import gerstenberg_2021_csm as csm

LEVELS = {"noise.heading": {"linear": [1, 20, 20]}}
DESIGN = {
    "model": "clear-cause",
    "count": 10,
    "vary": {"A.y": {"uniform": [150, 280]}, "B.y": {"uniform": [300, 480]}, "B.heading": {"uniform": [180, 215]}},
    "measures": {"whether": {"query": "explain", "read": "whether"}},
    "spread": "whether",
}


def run():
    folder = os.environ.get("SIMMEL_DATA") or Path(__file__).parents[2] / "shared" / "studies"
    if not Path(folder).is_dir():
        yield Row("sweeps", "not measured: SIMMEL_DATA must name the studies' data")
        return
    data = Data(csm.STUDY.name, csm.STUDY.repositories, Path(folder))
    clips = Experiment(csm.scenes(data, csm.THREE_BALL), {"query": "explain", "read": "causes"})
    with tempfile.TemporaryDirectory() as results:
        names = (Path(results, f"{number}.parquet") for number in itertools.count())

        def sweep(values=LEVELS, **options):
            return once(lambda: simmel.sweep(clips, next(names), values, **options))

        sweep({"noise.heading": [5]}, workers=1)
        what = "20 noise levels x 32 three-ball clips x all aspects x 1,000 samples"
        yield at_most(f"{what}, all cores", sweep(), 15)
        yield Row("the same on one core", duration(sweep(workers=1)))
        times = []
        for count in (1, 2):
            with LocalCluster(
                n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            ) as cluster:
                sweep({"noise.heading": [5, 6]}, scheduler=cluster.scheduler_address)
                times.append(sweep(scheduler=cluster.scheduler_address))
        ratio = times[0] / times[1]
        measured = f"{duration(times[1])} against {duration(times[0])}: **{ratio:.2f} times**"
        yield Row("the same on two Dask workers, against one", measured, "1.7 times", ratio >= 1.7)
    yield Row("designing 10 clips from 400 candidates", duration(once(lambda: simmel.design(DESIGN))))
