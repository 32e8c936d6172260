"""Enrichers over gRPC: calling them, and serving them."""

import os

# Read as gRPC is imported. Its own lines repeat, at length, what our errors say.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
