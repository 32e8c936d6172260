"""Enrichers over gRPC: calling them, and serving them."""
