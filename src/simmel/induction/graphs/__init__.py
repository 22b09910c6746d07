"""Theories over causal graphs, and what data teach about them (Hagmayer and Mayrhofer, 2013)."""
