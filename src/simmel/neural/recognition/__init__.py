"""A recognition network, which guesses hidden values so that `infer` starts close to the answer."""
