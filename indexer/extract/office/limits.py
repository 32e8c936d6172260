"""Bounds on what one office document may cost."""

MAX_XML_BYTES = 64 * 2**20
MAX_XML_TAGS = 1_000_000
"""About 250,000 cells, or 2,000 pages."""
MAX_CHARACTERS = 16_000_000
MAX_MEMORY = 2**30
MAX_CPU_SECONDS = 20
