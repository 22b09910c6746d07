"""What should be done? Equation 7 of Smith et al., "Probabilistic models of physical reasoning"."""
