"""What users can set for a run: the settings of all its stages, as one object."""

from dataclasses import dataclass

from indexer.cluster.options import ClusterOptions
from indexer.common.settings import OnePath, Texts, setting
from indexer.enrich.options import EnrichOptions
from indexer.signals.options import SignalOptions
from indexer.sources.options import RemoteOptions, TableOptions


@dataclass(frozen=True, kw_only=True)
class SelectionOptions:
    SECTION = "Selection"

    include_url: Texts = setting((), "REGEX", "Take only URLs that hold a match.", shapes=True)
    exclude_url: Texts = setting((), "REGEX", "Leave out URLs that hold a match.", shapes=True)
    since: str | None = setting(
        None, "DATE", "Take captures from this date on, in UTC.", shapes=True
    )
    until: str | None = setting(
        None, "DATE", "Take captures up to the end of this date.", shapes=True
    )
    languages: Texts = setting((), "CODES", "Take only these, as in de,en.", shapes=True)
    page_types: Texts = setting(
        (), "TYPES", "Of a wiki's pages, or all.", usual="article,list", shapes=True
    )


@dataclass(frozen=True, kw_only=True)
class DocumentOptions:
    SECTION = "Documents"

    uuid_prefix: str = setting(
        "warcdex", "NAME", "The corpus name that document ids are made from.", shapes=True
    )
    field_style: str = setting(
        "dot",
        "",
        "Field names as in body_lang.en, or as chatnoir-web wants them.",
        choices=("dot", "underscore"),
        kept=True,
    )
    language_model: str | None = setting(
        None, "PATH", "A fastText model, or py3langid.", usual="lid.176.ftz", shapes=True
    )


@dataclass(frozen=True, kw_only=True)
class BatchOptions:
    SECTION = "Batches and resuming"

    partitions: int | None = setting(
        None, "N", "Group the files into this many parts first.", least=1, kept=True
    )
    batches: int = setting(1, "N", "Divide the inputs into this many batches.", least=1, kept=True)
    batch_num: int | None = setting(
        None, "N", "Do only this batch, counting from 1.", least=1, kept=True
    )
    run_dir: OnePath | None = setting(
        None, "DIR", "Where the run keeps its ledger and failure log."
    )
    max_failed: float = setting(1.0, "PERCENT", "Exit with 1 if more of the pages fail.", kept=True)
    redo: bool = setting(False, "", "Do finished shards again.")


# The help lists these from the last to the first.
@dataclass(frozen=True, kw_only=True)
class RunOptions(
    ClusterOptions,
    BatchOptions,
    RemoteOptions,
    EnrichOptions,
    TableOptions,
    SignalOptions,
    DocumentOptions,
    SelectionOptions,
):
    """The flags that `warcdex index` and `warcdex export` share, under the same names."""

    limit: int | None = setting(
        None, "N", "Stop after this many documents, for a trial.", least=1, section="Selection"
    )
    kafka_config: OnePath | None = setting(
        None, "FILE", "Kafka client properties, as for TLS.", kept=True, section="Credentials"
    )
