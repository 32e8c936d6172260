"""Enrichers that run a model on ONNX Runtime."""
