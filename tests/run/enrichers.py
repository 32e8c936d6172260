"""Enrichers that workers can import."""

from indexer import Drop


def picky(documents):
    return [each if each["title"].endswith("1") else Drop("dull") for each in documents]


def label(documents):
    return [each | {"extra": {"label": "good"}} for each in documents]


def broken(documents):
    raise KeyError("a slip of the pen")


def markup(documents):
    return [each | {"extra": {"markup": each["html"]}} for each in documents]


markup.reads = ["html"]
