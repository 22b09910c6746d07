"""What every model kind and query shares."""
