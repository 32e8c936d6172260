"""Bounds on what one page may cost, far above what real pages need."""

MAX_DEPTH = 2000
MAX_TAGS = 200_000
MAX_ATTRIBUTES = 400_000
# Lexbor compares each attribute of a tag with all before it.
MAX_ATTRIBUTES_A_TAG = 256
# Each further <html> or <body> adds its attributes to those of the first.
MAX_ROOT_TAGS = 16


class TooDeepError(Exception):
    """The page's elements are nested past the limit."""
