"""Searching a family of scenes or maps for stimuli that meet stated conditions."""
