"""Pictures of what was learned: graphs, strengths, laws and forces."""
