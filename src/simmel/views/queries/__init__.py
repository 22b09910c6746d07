"""The picture of each query's answer, whatever the model kind."""
