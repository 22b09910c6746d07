"""An interaction network (Battaglia et al. 2016), which takes the place of the engine."""
