"""Bounds on what one record may cost, far above what real pages need."""

MAX_RECORD_BYTES = 32 * 2**20
MAX_INFLATED_BYTES = 32 * 2**20
MAX_HEADER_BYTES = 256 * 2**10
MAX_SEGMENT_DISTANCE = 1000
"""In records, from one segment to the next."""
