"""Drawing agents on maps."""
