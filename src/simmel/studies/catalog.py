"""Finding a study, and running it."""

import importlib
import os
import pkgutil
import runpy
from pathlib import Path

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.files import StrPath
from simmel.core.model import Sampling
from simmel.studies import published
from simmel.studies.data import Data, data_folder
from simmel.studies.replication import Replication
from simmel.studies.study import Findings, Run, Study


def replicate(
    name: StrPath | Study,
    data: StrPath | None = None,
    samples: int | None = None,
    seed: int = 0,
    workers: int | None = None,
) -> Replication:
    """Run a study's stimuli through the model, and compare its answers with people's.

    Args:
        name: a published study's name, a `Study`, or a `.py` file that defines one as `STUDY`.
        data: a folder with a subfolder for each study. The default is SIMMEL_DATA; without that, files are downloaded.
        samples: how many each query draws. Each study has its own default.
        seed: the result depends on this and on `samples`, but never on `workers`.
        workers: how many cores to use; all by default.
    """
    study = _find(name)
    sampling = Sampling.checked(study.samples if samples is None else samples, seed, workers)
    files = Data(study.folder or study.name, study.repositories, data_folder(data))
    findings = study.run(Run(files, {"samples": sampling.samples, "seed": sampling.seed, "workers": sampling.workers}))
    if not isinstance(findings, Findings):
        raise SimmelError(f"{study.name}: run must return Findings, not {brief(findings)}")
    return Replication(study, findings, sampling, sorted(files.altered))


def published_studies() -> list[Study]:
    """The studies that come with Simmel."""
    return [_find(name) for name in _modules()]


def _modules() -> dict[str, str]:
    found = (module.name for module in pkgutil.iter_modules(published.__path__) if not module.name.startswith("_"))
    return {name.replace("_", "-"): f"{published.__name__}.{name}" for name in found}


def _find(name: StrPath | Study) -> Study:
    if isinstance(name, Study):
        return name
    if isinstance(name, str | os.PathLike) and Path(name).suffix.lower() == ".py":
        return _from_file(Path(name))
    if not isinstance(name, str) or name not in _modules():
        raise unknown("study", name, _modules())
    study: Study = importlib.import_module(_modules()[name]).STUDY
    return study


def _from_file(path: Path) -> Study:
    if not path.is_file():
        raise SimmelError(f"{path}: there is no such file")
    study = runpy.run_path(str(path)).get("STUDY")
    if not isinstance(study, Study):
        raise SimmelError(f"{path}: STUDY must be a simmel.studies.Study, not {brief(study)}")
    return study
