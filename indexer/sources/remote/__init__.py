"""Files behind HTTP(S) and S3 addresses. The network libraries are imported on first use."""

from indexer.sources.remote.access import (
    DEFAULT_MAX_DOWNLOADS,
    AbsentError,
    Access,
    SilentError,
    expect_reads,
    open_if_ranged,
    open_remote,
)
from indexer.sources.remote.listing import list_remote
from indexer.sources.remote.path_lists import is_path_list, shards_of_list
from indexer.sources.remote.urls import is_s3, is_url

__all__ = [
    "DEFAULT_MAX_DOWNLOADS",
    "AbsentError",
    "Access",
    "SilentError",
    "expect_reads",
    "is_path_list",
    "is_s3",
    "is_url",
    "list_remote",
    "open_if_ranged",
    "open_remote",
    "shards_of_list",
]
