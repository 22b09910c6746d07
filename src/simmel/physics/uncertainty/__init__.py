"""How samples come to differ: their random numbers, priors and perceptual noise."""
