"""The exact posterior over graphs whose weight factors by family."""

from collections.abc import Sequence

from simmel.core.errors import SimmelError
from simmel.induction.structures.chains import Chains
from simmel.induction.structures.dags import Dags
from simmel.induction.structures.families import Families, Form, Posterior
from simmel.induction.structures.trees import Trees

EXACT_VARIABLES: dict[Form, int] = {"any": 16, "chain": 16, "tree": 50}


def exact(candidates: Sequence[Families], form: Form = "any") -> Posterior:
    """The distribution over acyclic graphs of a form, in proportion to the product of their families' weights."""
    if len(candidates) > EXACT_VARIABLES[form]:
        raise SimmelError(f"an exact posterior takes at most {EXACT_VARIABLES[form]} variables, not {len(candidates)}")
    return Dags(candidates) if form == "any" else Trees(candidates) if form == "tree" else Chains(candidates)
