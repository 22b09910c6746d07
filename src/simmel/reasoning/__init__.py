"""Four accounts of how people reason from causal and conditional premises, after Sloman and Lagnado (2005)."""

from simmel.reasoning.comparison import ACCOUNTS, Comparison, reason
from simmel.reasoning.verdicts import Verdict

__all__ = ["ACCOUNTS", "Comparison", "Verdict", "reason"]
