"""The likelihood, compiled. Importing this imports Numba."""

from numba.extending import register_jitable

from simmel.core.compiling import entry_point
from simmel.induction.structures import likelihood

for _name in "new_scratch score_family sort_cases renumber gate log_power rising count_bits".split():  # noqa: SIM905
    register_jitable(error_model="numpy", no_cfunc_wrapper=True, forceinline=_name != "score_family")(
        getattr(likelihood, _name)
    )

score_all = entry_point("the scores of families")(likelihood.score_all)
