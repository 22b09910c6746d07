"""Process models that learn structure by counting or from cues, as rivals to the posterior."""
