"""A sink that workers can import."""

from contextlib import contextmanager
from dataclasses import dataclass

from indexer.common.errors import SinkError
from indexer.sinks.files.destination import ExportDestination


@dataclass(frozen=True, kw_only=True)
class ExportThrough(ExportDestination):
    sink: object

    def open(self, options):
        return self.sink


@dataclass
class FailingSink:
    """It takes each document of a shard, and then fails to acknowledge them."""

    inner: object
    failing: str

    def __getattr__(self, name):
        if name.startswith("_") or name == "inner":
            raise AttributeError(name)
        return getattr(self.inner, name)

    @contextmanager
    def open(self, name, tally):
        with self.inner.open(name, tally) as write:
            yield write
            if name.endswith(self.failing):
                raise SinkError("It is full.")
