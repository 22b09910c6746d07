"""Causal laws: section 4 of Hagmayer and Mayrhofer (2013)."""
