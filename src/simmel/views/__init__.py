"""Pictures. The style, the charts and the hook for drawers are here; each folder draws one family of things."""
