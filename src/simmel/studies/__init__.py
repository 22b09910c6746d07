"""Published studies, run again on Simmel's own queries and compared with what people said.

A study needs only `simmel` and the names here.
"""

from simmel.core.files import read_text
from simmel.core.model import Model
from simmel.core.reports import Sheet
from simmel.core.tables import read_table
from simmel.research.editing import edited
from simmel.research.search import Search, least_squares, minimum
from simmel.research.selection import Nested, Reals, Regression, Rows, averaged, carried, chosen, gain, nested
from simmel.research.statistics import LinearFit, binomial_ceiling, correlation, held_out, linear_fit, rmse, z_scores
from simmel.studies.catalog import published_studies, replicate
from simmel.studies.data import Data, Repository, github
from simmel.studies.reading import example_content, read_json, read_r
from simmel.studies.replication import Replication
from simmel.studies.study import Findings, Measure, Run, Study
from simmel.studies.survey import replicate_all

__all__ = [
    "Data",
    "Findings",
    "LinearFit",
    "Measure",
    "Model",
    "Nested",
    "Reals",
    "Regression",
    "Replication",
    "Repository",
    "Rows",
    "Run",
    "Search",
    "Sheet",
    "Study",
    "averaged",
    "binomial_ceiling",
    "carried",
    "chosen",
    "correlation",
    "edited",
    "example_content",
    "gain",
    "github",
    "held_out",
    "least_squares",
    "linear_fit",
    "minimum",
    "nested",
    "published_studies",
    "read_json",
    "read_r",
    "read_table",
    "read_text",
    "replicate",
    "replicate_all",
    "rmse",
    "z_scores",
]
