"""S3, through fsspec's s3fs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from glob import has_magic
from typing import Any

import aiohttp
from aiobotocore.session import AioSession
from botocore import exceptions
from fsspec.asyn import get_loop, sync
from s3fs import S3FileSystem

from indexer.document.shard import Shard
from indexer.sources.remote.replies import (
    CONNECT_SECONDS,
    SILENCE_SECONDS,
    Broken,
    Failure,
    Forbidden,
    Reply,
    Setback,
    Throttled,
    Unreachable,
    failure_of,
    range_header,
    stamp_of,
    understand,
)


def request(url: str, part: range | None) -> Reply:
    bucket, _, key = url.partition("://")[2].partition("/")
    with _translated():
        files = _file_system()
        client = files.connect()
        call = partial(client.get_object, Range=range_header(part)) if part else client.head_object
        try:
            answer = sync(files.loop, call, Bucket=bucket, Key=key)
        except exceptions.ClientError as error:
            if _status_and_headers(error.response)[0] != 416:
                raise
            answer = error.response
    body = answer.get("Body")

    def read(count: int) -> bytes:
        with _translated():
            return sync(files.loop, body.read, count) if body else b""

    async def close() -> None:
        if body:
            await body.aclose()

    return Reply(*understand(*_status_and_headers(answer)), read, partial(sync, files.loop, close))


def objects_under(url: str) -> list[Shard]:
    """The objects under a prefix, or those that a glob matches, with all under its folders."""
    path = url.partition("://")[2].rstrip("/")
    with _translated():
        files = _file_system()
        found = files.find(f"{path}/", detail=True)
        if not found and has_magic(path):
            found = files.glob(path, detail=True)
            if any(each["type"] == "directory" for each in found.values()):
                found |= files.glob(f"{path}/**", detail=True)
    return [
        Shard(f"s3://{name}", each["size"], stamp_of(each.get("ETag", "")))
        for name, each in sorted(found.items())
        if each["type"] == "file" and not name.endswith("/")
    ]


def _file_system() -> S3FileSystem:
    settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    return _file_system_for(os.getpid(), settings)


@cache
def _file_system_for(process: int, settings: frozenset[tuple[str, str]]) -> S3FileSystem:
    """The arguments only key the cache: looking for credentials can take seconds."""
    files = S3FileSystem(
        anon=sync(get_loop(), AioSession().get_credentials) is None,
        skip_instance_cache=True,
        use_listings_cache=False,
        # Waiting is done by the caller, outside its slot.
        config_kwargs={
            "retries": {"total_max_attempts": 1},
            "connect_timeout": CONNECT_SECONDS,
            "read_timeout": SILENCE_SECONDS,
            "connector_args": {"force_close": True, "keepalive_timeout": None},
        },
    )
    files.retries = 1
    return files


def _status_and_headers(answer: dict[str, Any]) -> tuple[int, dict[str, str]]:
    metadata = answer["ResponseMetadata"]
    return metadata["HTTPStatusCode"], metadata["HTTPHeaders"]


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (
        exceptions.BotoCoreError,
        exceptions.ClientError,
        aiohttp.ClientError,
        OSError,
        ValueError,
    ) as error:
        # s3fs wraps the server's answer in an OSError.
        wrapped = isinstance(error.__cause__, exceptions.ClientError)
        raise _failure(error.__cause__ if wrapped else error) from None


def _failure(error: Any) -> Failure:
    if isinstance(error, exceptions.ClientError):
        status, headers = _status_and_headers(error.response)
        failure, code = failure_of(status, headers), error.response.get("Error", {}).get("Code", "")
        cause = f"{failure.cause} ({code})" if code.isalpha() else failure.cause
        if code in ("SlowDown", "RequestTimeout") and not isinstance(failure, Setback):
            return Throttled(cause)
        if status in (401, 403) or "Token" in code:
            return Forbidden(cause, "Check the address, and AWS_ACCESS_KEY_ID or AWS_PROFILE.")
        failure.cause = cause
        return failure
    if isinstance(error, exceptions.SSLError):
        return Failure("no secure connection can be made", "Check AWS_CA_BUNDLE.")
    if isinstance(error, exceptions.ConnectionError):
        return Unreachable("the S3 endpoint (AWS_ENDPOINT_URL, if set) cannot be reached")
    if isinstance(error, FileNotFoundError | exceptions.ParamValidationError):
        return Failure("there is no such bucket or object")
    broken = exceptions.HTTPClientError, exceptions.IncompleteReadError, aiohttp.ClientError
    if isinstance(error, (*broken, OSError)):
        return Broken()
    return Failure(
        f"the AWS settings cannot be used ({type(error).__name__})",
        "Check the AWS_* variables and ~/.aws.",
    )
