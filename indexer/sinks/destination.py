"""Where a run's documents go. `run/destinations.py` has the table of all kinds.

A destination is a frozen dataclass of its settings. It is quick to import and contacts nothing, so
the command line can make flags of it, and a run folder can store it. Its sink does the work.
"""

import re
from abc import ABC, abstractmethod
from dataclasses import MISSING, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from indexer.common.errors import SetupError
from indexer.common.settings import OnePath, check_settings, kept_values, setting
from indexer.common.storage import OWN_FOLDER, fingerprint, user_path
from indexer.document.field_style import FieldStyle
from indexer.sinks.sink import Sink

if TYPE_CHECKING:
    from indexer.extract.selection import Selection
    from indexer.passes.contract import FinalPass

DEFAULT_INDEX = "warcdex"


@dataclass(frozen=True, kw_only=True)
class SinkOptions:
    """The settings of a run that its sink needs too."""

    SECTION = "Documents"

    uuid_prefix: str = setting(
        "warcdex", "NAME", "The corpus name that document ids are made from.", shapes=True
    )
    field_style: str = setting(
        "dot",
        "",
        "Field names as body_lang.en, or as body_lang_en for chatnoir-web.",
        choices=("dot", "underscore"),
        kept=True,
    )
    kafka_config: OnePath | None = setting(
        None,
        "FILE",
        "Kafka's client properties, such as for TLS.",
        kept=True,
        section="Credentials",
    )


@dataclass(frozen=True, kw_only=True)
class Destination(ABC):
    kind: ClassVar[str]
    """Run folders store it, so it never changes."""
    verb: ClassVar[str] = "indexed"
    """What a summary says of the documents."""
    retry_verb: ClassVar[str] = "recovered"

    def __post_init__(self) -> None:
        check_settings(self)

    @abstractmethod
    def __str__(self) -> str:
        """As in "the index crawl on the local node". It holds no secret."""

    @abstractmethod
    def run_dir(self, chosen: OnePath | None = None) -> Path:
        """Its run folder, given the user's `run_dir`."""

    @abstractmethod
    def open(self, options: SinkOptions) -> Sink | None:
        """Refuses a wrong call, and writes nothing yet. None if its final pass alone fills it."""

    @property
    def keeps_newest_only(self) -> bool:
        """Whether a capture takes the place of earlier ones of its address."""
        return False

    def final_pass(self, selection: "Selection", scratch: Path) -> "FinalPass | None":
        """What makes it whole once no shard of any batch is left."""
        return None

    def stored(self) -> dict[str, Any]:
        """The settings from which `status` and `retry` make it again. They hold no secret."""
        return kept_values(self)

    def claims_dir(self, run_dir: Path) -> Path:
        """Where calls that must take turns look for each other."""
        return run_dir / "claims"

    def seen_from(self, run_dir: Path) -> Self:
        """Where it is now, for a run folder that has stored it."""
        return self


@dataclass(frozen=True, kw_only=True)
class NamedDestination(Destination):
    """One that `warcdex index` fills. Its settings become flags of that command."""

    chosen_by: ClassVar[str]
    """The setting that names it."""

    def run_dir(self, chosen: OnePath | None = None) -> Path:
        from indexer.servers.local_node.paths import data_dir

        name, place = self.name_and_place()
        plain = re.sub(r"[^\w.-]", "_", name)[:40]
        return user_path(chosen or data_dir() / "runs" / f"{plain}-{place}").absolute()

    def name_and_place(self) -> tuple[str, str]:
        """They name its usual run folder, so they never change."""
        return self.kind, fingerprint(self.stored()[self.chosen_by])

    def refuse_field_style(self, options: SinkOptions) -> None:
        if options.field_style != FieldStyle.DOT:
            raise SetupError(f"`field_style` has no meaning for {self}. Leave it out.")


@dataclass(frozen=True, kw_only=True)
class ShardedDestination(NamedDestination):
    SECTION = "Loading"

    index: str = setting(
        DEFAULT_INDEX, "NAME", "The index, or an alias.", kept=True, section="Options"
    )
    index_shards: int | None = setting(
        None, "N", "Shards of a new index, or partitions of a new Kafka topic.", least=1
    )


@dataclass(frozen=True, kw_only=True)
class BulkDestination(ShardedDestination):
    SECTION = "Loading"

    bulk_docs: int | None = setting(
        None, "N", "The most documents in one request.", least=1, usual="1000"
    )
    bulk_bytes: int | None = setting(
        None, "SIZE", "The most bytes in one request.", usual="4mb", positive=True
    )


@dataclass(frozen=True, kw_only=True)
class FolderDestination(Destination):
    """A folder of results, with its run folder inside."""

    to: OnePath = setting(MISSING, "DIR", "The folder for the files.", kept=True)

    @property
    def folder(self) -> Path:
        return user_path(self.to).absolute()

    def run_dir(self, chosen: OnePath | None = None) -> Path:
        return user_path(chosen or self.folder / OWN_FOLDER / "run").absolute()

    def stored(self) -> dict[str, Any]:
        return kept_values(self) | {"to": str(self.folder)}

    def claims_dir(self, run_dir: Path) -> Path:
        """Calls with different run folders still share this one."""
        return self.folder / OWN_FOLDER / "claims"

    def seen_from(self, run_dir: Path) -> Self:
        """It takes its run folder along when it is moved or copied."""
        around = replace(self, to=run_dir.parent.parent)
        return around if around.run_dir() == run_dir else self
