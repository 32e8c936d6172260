"""Models for enrichers, queries and reranking: on ONNX Runtime, or with PyTorch on a GPU."""

import os

# ONNX Runtime reports to its maker, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
