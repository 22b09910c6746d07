"""A module for each study. It defines `STUDY`, and is named like it, with underscores for hyphens."""
