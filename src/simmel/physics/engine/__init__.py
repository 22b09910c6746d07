"""The physics engine: compiled kernels that run many noisy copies of a scene side by side. `step` is the outline."""
