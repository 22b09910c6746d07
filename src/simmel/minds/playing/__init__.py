"""Episodes played out, exactly or by sampling, in the actual world and in imagined ones."""
