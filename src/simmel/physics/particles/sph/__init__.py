"""Weakly compressible smoothed particle hydrodynamics, after Monaghan (1994), with sand after Bui et al. (2008).

Lengths are in particle spacings, times in ticks and masses in the heaviest particle's. A particle's density is a sum
over its neighbours, so volume cannot drift. `step` has the outline.
"""
