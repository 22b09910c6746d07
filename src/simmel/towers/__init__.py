"""Towers and piles: making them, building them, asking which blocks fall, and the rivals of simulation."""

from simmel.towers.building.construction import build
from simmel.towers.falling import falls
from simmel.towers.generating import random_pile, random_tower
from simmel.towers.heuristics import block_features, features
from simmel.towers.responsible import responsibility
from simmel.towers.statics import margin

__all__ = ["block_features", "build", "falls", "features", "margin", "random_pile", "random_tower", "responsibility"]
