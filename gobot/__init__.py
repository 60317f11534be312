"""A Go bot: an OGS daemon and a GTP engine."""

# Lizzie refuses an engine whose minor version is under 15.
__version__ = "0.15.0"
