# The public names. `__init__.py` reads this file, and imports each on first use.

from . import process, tools, towers
from .clips import simulate
from .core.errors import NoPlanError, NotIdentifiedError, SimmelError
from .core.interventions import Intervention
from .core.version import __version__
from .examples import example
from .induction.contingencies.answer import contingency
from .induction.graphs.probing import probe
from .joint.efforts import efforts
from .joint.intentions import intentions
from .loading import load
from .nets.mutation import mutation_sampler
from .neural.training import train
from .qualitative.futures import envision
from .queries.almost import almost
from .queries.counterfactual import counterfactual
from .queries.effects import effects
from .queries.explain import explain
from .queries.infer import infer
from .queries.learn import learn
from .queries.planning.query import plan
from .queries.planning.spaces import Space
from .queries.predict import predict
from .queries.words.meanings import Conversation
from .reasoning import reason
from .rendering import render
from .research.design.query import design
from .research.experiment import Experiment
from .research.fitting.query import fit
from .research.fitting.simulating import simulate_responses, write_responses
from .research.sweep.query import sweep
from .saving import save
from .studies import replicate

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
