"""What users can set for a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike, fsencode, fspath

from indexer.common.storage import user_path

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]
"""One file, folder or glob, or several."""


def names_in(paths: Paths) -> list[str]:
    return [fspath(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]


def absolute(path: str | PathLike[str]) -> str:
    """As it holds in any working directory, and as JSON can store it."""
    return fsencode(user_path(path).absolute()).decode(errors="backslashreplace")


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The flags that `index` and `export` share, under the same names."""

    uuid_prefix: str = "warcdex"
    spamranks: Paths = ()
    pageranks: Paths = ()
    anchortexts: Paths = ()
    field_style: str = "dot"
    include_url: str | Sequence[str] = ()
    exclude_url: str | Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    languages: str | Sequence[str] = ()
    page_types: str | Sequence[str] = ()
    """Of a wiki's pages. Without any, articles and lists are taken."""
    id_column: str | None = None
    text_column: str | None = None
    title_column: str | None = None
    url_column: str | None = None
    limit: int | None = None
    partitions: int | None = None
    batches: int = 1
    batch_num: int | None = None
    base_url: str | None = None
    cache_dir: str | PathLike[str] | None = None
    max_downloads: int | None = None
    language_model: str | None = None
    enrich: str | Sequence[str] = ()
    embedding_model: str | None = None
    entity_model: str | None = None
    enrich_cache: str | PathLike[str] | None = None
    enrich_timeout: float = 300
    enrich_retries: int | None = None
    enrich_ca_file: str | PathLike[str] | None = None
    enrich_cert_file: str | PathLike[str] | None = None
    enrich_key_file: str | PathLike[str] | None = None
    consul: str | None = None
    kafka_config: str | PathLike[str] | None = None
    workers: int | None = None
    scheduler: str | None = None
    slurm: bool = False
    slurm_queue: str | None = None
    slurm_jobs: int = 1
    slurm_cores: int = 4
    slurm_memory: str | None = None
    slurm_walltime: str | None = None
    slurm_option: str | Sequence[str] = ()
    slurm_interface: str | None = None
    worker_timeout: float | None = None
    """In seconds, as are the other times."""
    record_timeout: float = 60
    run_dir: str | PathLike[str] | None = None
    scratch_dir: str | PathLike[str] | None = None
    max_failed: float = 1.0
    """In per cent of the pages."""
    redo: bool = False
