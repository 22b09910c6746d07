"""Qualitative process theory (Forbus, 1984): from quantities, landmarks and processes to all possible futures."""
