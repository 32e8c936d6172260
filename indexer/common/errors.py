"""Expected errors, classed by who must act. A message names the cause and the remedy."""


class WarcdexError(Exception):
    """An error that is shown as its message alone, without a traceback."""

    exit_status = 1


class SetupError(WarcdexError):
    """The call or the set-up is wrong, so running the same command again cannot help."""

    exit_status = 2


class QueryError(SetupError):
    """The query or one of its options is at fault, not the server or the index."""


class InputError(WarcdexError):
    """One input cannot be read. Its shard stays undone while the rest goes on."""


class RefusedError(InputError):
    """Its server forbids the input, or has not sent it however often it was asked."""


class SinkError(WarcdexError):
    """The destination has stopped taking documents. The run stops, and can be resumed."""


class IncompleteIndexError(SinkError):
    """Some index shards are gone, for now or for good, and their documents with them."""


class EnricherError(WarcdexError):
    """An enricher can take no document for now. The run stops, and can be resumed."""


class ClusterError(WarcdexError):
    """The workers or their scheduler are gone. The run stops, and can be resumed."""


class Stopped(KeyboardInterrupt):
    """Raised by the command line at Ctrl-C or SIGTERM. A run then ends with its summary."""
