"""What users can set for a run: the settings of all its stages, as one object."""

from dataclasses import dataclass

from indexer.cluster.options import ClusterOptions
from indexer.common.settings import OnePath, check_settings, setting
from indexer.enrich.options import EnrichOptions
from indexer.extract.options import ExtractionOptions, SelectionOptions
from indexer.passes.duplicates.options import DuplicateOptions
from indexer.signals.options import SignalOptions
from indexer.sinks.destination import SinkOptions
from indexer.sources.options import RemoteOptions, TableOptions

NOT_IN_BATCHES = (
    "Links are ranked over the whole corpus, not in batches. First run `warcdex links` with "
    "`to=DIR`, then give each batch `pageranks=DIR/pageranks` `anchortexts=DIR/anchors`."
)


@dataclass(frozen=True, kw_only=True)
class BatchOptions:
    SECTION = "Batches and resuming"

    partitions: int | None = setting(
        None, "N", "Group the files into this many parts, and batch those.", least=1, kept=True
    )
    batches: int = setting(1, "N", "Divide the inputs into this many batches.", least=1, kept=True)
    batch_num: int | None = setting(
        None, "N", "Do only this batch, counting from 1.", least=1, kept=True
    )
    run_dir: OnePath | None = setting(
        None, "DIR", "Where the run records what is done and what has failed."
    )
    max_failed: float = setting(
        1.0, "PERCENT", "Exit with status 1 if more than this share of the pages fail.", kept=True
    )
    redo: bool = setting(False, "", "Do finished work again.")
    prune: bool = setting(
        False, "", "On a search server, delete a wiki's pages that these dumps lack."
    )


# The help lists these from the last to the first.
@dataclass(frozen=True, kw_only=True)
class RunOptions(
    ClusterOptions,
    BatchOptions,
    RemoteOptions,
    EnrichOptions,
    TableOptions,
    SignalOptions,
    DuplicateOptions,
    ExtractionOptions,
    SinkOptions,
    SelectionOptions,
):
    """The flags that `warcdex index` and `warcdex export` share, under the same names."""

    limit: int | None = setting(
        None, "N", "Stop after this many documents, for a trial.", least=1, section="Selection"
    )
    links: bool = setting(
        False,
        "",
        "First make page ranks and anchor texts from the inputs' links.",
        section="Side files",
    )

    def __post_init__(self) -> None:
        check_settings(self)
