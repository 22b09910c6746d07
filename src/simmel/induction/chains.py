"""What all the Markov chains of `learn` share: they run until they agree, unless asked for a fixed amount."""

from simmel.core.errors import SimmelError

MCMC, FIXED = "mcmc", "fixed-mcmc"
"""Under the second method, `samples` alone says how long the chains run, and the answer warns if they disagree."""


class NotConvergedError(SimmelError):
    """The chains did not come to agree, so there is no answer."""
