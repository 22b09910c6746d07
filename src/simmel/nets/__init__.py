"""The net model kind: causal Bayes nets over discrete variables."""
