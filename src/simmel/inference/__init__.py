"""Samplers for any `Process`: enumeration, importance sampling, a particle filter and Metropolis-Hastings."""
