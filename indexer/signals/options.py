"""The side files of a run."""

from dataclasses import dataclass
from typing import Any

from indexer.common.settings import OnePath, Paths, setting


def _side_files(content: str) -> Any:
    return setting((), "PATH", f"Pages' {content}: a file, folder or glob.", shapes=True)


@dataclass(frozen=True, kw_only=True)
class SignalOptions:
    SECTION = "Side files"

    spamranks: Paths = _side_files("spam percentiles")
    pageranks: Paths = _side_files("page ranks")
    anchortexts: Paths = _side_files("anchor texts")
    scratch_dir: OnePath | None = setting(
        None, "DIR", "A folder for temporary files. Workers must see it.", kept=True
    )
