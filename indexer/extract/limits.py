"""Bounds on what one page may cost, far above what real pages need."""

MAX_DEPTH = 2000
MAX_TAGS = 200_000
MAX_ATTRIBUTES = 400_000
# Lexbor compares each attribute of a tag with all before it.
MAX_ATTRIBUTES_A_TAG = 256
# Each further <html> or <body> adds its attributes to those of the first.
MAX_ROOT_TAGS = 16
# Lexbor keeps the names of tags and attributes in a hash table that does not grow.
MAX_NAMES = 1000
# MediaWiki takes no title of over 255 bytes, and an escape is three characters.
MAX_WIKI_TARGET = 1000

PAST_THE_LIMITS = (
    f"the page has over {MAX_TAGS:,} tags or {MAX_ATTRIBUTES:,} attributes, "
    "and gives only the {} up to there"
)


class TooDeepError(Exception):
    """The page's elements are nested past the limit."""
