"""Enrichers that workers can import."""


def label(documents):
    return [each | {"extra": {"label": "good"}} for each in documents]


def broken(documents):
    raise KeyError("a slip of the pen")
