"""Simmel: intuitive theories. Describe a world once, then ask it what will happen, what would have, and why."""

import importlib
from typing import TYPE_CHECKING, Any

from simmel.core.errors import NoPlanError, NotIdentifiedError, SimmelError
from simmel.core.version import __version__

if TYPE_CHECKING:
    from simmel import process, tools, towers
    from simmel.clips import simulate
    from simmel.core.interventions import Intervention
    from simmel.examples import example
    from simmel.induction.contingencies.answer import contingency
    from simmel.induction.graphs.probing import probe
    from simmel.joint.efforts import efforts
    from simmel.joint.intentions import intentions
    from simmel.loading import load
    from simmel.nets.mutation import mutation_sampler
    from simmel.neural.training import train
    from simmel.qualitative.futures import envision
    from simmel.queries.almost import almost
    from simmel.queries.counterfactual import counterfactual
    from simmel.queries.effects import effects
    from simmel.queries.explain import explain
    from simmel.queries.infer import infer
    from simmel.queries.learn import learn
    from simmel.queries.planning.query import plan
    from simmel.queries.planning.spaces import Space
    from simmel.queries.predict import predict
    from simmel.queries.words.meanings import Conversation
    from simmel.reasoning import reason
    from simmel.rendering import render
    from simmel.research.design.query import design
    from simmel.research.experiment import Experiment
    from simmel.research.fitting.query import fit
    from simmel.research.fitting.simulating import simulate_responses, write_responses
    from simmel.research.sweep.query import sweep
    from simmel.saving import save
    from simmel.studies import replicate

__all__ = [
    "Conversation",
    "Experiment",
    "Intervention",
    "NoPlanError",
    "NotIdentifiedError",
    "SimmelError",
    "Space",
    "__version__",
    "almost",
    "contingency",
    "counterfactual",
    "design",
    "effects",
    "efforts",
    "envision",
    "example",
    "explain",
    "fit",
    "infer",
    "intentions",
    "learn",
    "load",
    "mutation_sampler",
    "plan",
    "predict",
    "probe",
    "process",
    "reason",
    "render",
    "replicate",
    "save",
    "simulate",
    "simulate_responses",
    "sweep",
    "tools",
    "towers",
    "train",
    "write_responses",
]

_HOMES = {
    "Conversation": "queries.words.meanings",
    "Experiment": "research.experiment",
    "Intervention": "core.interventions",
    "Space": "queries.planning.spaces",
    "almost": "queries.almost",
    "contingency": "induction.contingencies.answer",
    "counterfactual": "queries.counterfactual",
    "design": "research.design.query",
    "effects": "queries.effects",
    "efforts": "joint.efforts",
    "envision": "qualitative.futures",
    "example": "examples",
    "explain": "queries.explain",
    "fit": "research.fitting.query",
    "infer": "queries.infer",
    "intentions": "joint.intentions",
    "learn": "queries.learn",
    "load": "loading",
    "mutation_sampler": "nets.mutation",
    "plan": "queries.planning.query",
    "predict": "queries.predict",
    "probe": "induction.graphs.probing",
    "reason": "reasoning",
    "render": "rendering",
    "replicate": "studies",
    "save": "saving",
    "simulate": "clips",
    "sweep": "research.sweep.query",
    "train": "neural.training",
    "simulate_responses": "research.fitting.simulating",
    "write_responses": "research.fitting.simulating",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Import each name on first use, so that `import simmel` and `simmel --help` cost next to nothing."""
        if name in ("process", "tools", "towers"):
            return importlib.import_module(f"simmel.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'simmel' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"simmel.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
