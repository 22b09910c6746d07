"""Published studies, run again on Simmel's own queries and compared with what people said."""

from simmel.research.search import Search, least_squares, minimum
from simmel.research.statistics import LinearFit, correlation, held_out, linear_fit, rmse
from simmel.studies.catalog import published_studies, replicate
from simmel.studies.data import Data, Repository, github
from simmel.studies.replication import Replication
from simmel.studies.study import Findings, Measure, Run, Study
from simmel.studies.survey import replicate_all

__all__ = [
    "Data",
    "Findings",
    "LinearFit",
    "Measure",
    "Replication",
    "Repository",
    "Run",
    "Search",
    "Study",
    "correlation",
    "github",
    "held_out",
    "least_squares",
    "linear_fit",
    "minimum",
    "published_studies",
    "replicate",
    "replicate_all",
    "rmse",
]
