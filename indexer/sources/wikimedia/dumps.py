"""Which files hold a wiki's articles, by the status files of a mirror."""

import json
import logging
import re
from contextlib import closing, nullcontext, suppress
from datetime import date as Date
from typing import Any, NamedTuple

from indexer.common.errors import InputError, SetupError
from indexer.document.shard import Shard
from indexer.sources.remote import list_remote
from indexer.sources.remote.download import BLOCK_BYTES, Download
from indexer.sources.remote.replies import Failure, GivenUp, Missing, Unreachable
from indexer.sources.remote.urls import shown

logger = logging.getLogger(__name__)

# Parts come before the file that joins them: they download side by side, and are checked singly.
_MULTISTREAM_JOBS = ("articlesmultistreamdump", "articlesmultistreamdumprecombine")
_PLAIN_JOBS = ("articlesdump", "articlesdumprecombine")
_DATE_LINK = re.compile(r"""href=["']?(?:[^"'\s>]{0,500}/)?([0-9]{8})/?["'\s>]""", re.IGNORECASE)
_FILE_NAME = re.compile(r"\w[\w.-]{0,200}", re.ASCII)
_CHECKSUM_LINE = re.compile(r"^([0-9a-f]{32}) [ *](\S+)", re.MULTILINE)


class DumpFile(NamedTuple):
    name: str
    url: str
    size: int
    md5: str


class Dump(NamedTuple):
    wiki: str
    date: str
    files: list[DumpFile]


def find_dump(wiki: str, date: str | None, mirror: str) -> Dump:
    """The dump of that date, or else the newest whose articles are finished."""
    wiki, date = database_name(wiki), _compact(date)
    if not re.fullmatch(r"https?://[^/?#\s]+[^?#\s]*", mirror, re.IGNORECASE):
        raise SetupError("`mirror` takes the http:// or https:// address of a folder of wikis.")
    folder = f"{mirror.rstrip('/')}/{wiki}"
    if date:
        return Dump(wiki, date, _files_of_date(folder, wiki, date))
    if not (dates := _dates(folder)):
        raise SetupError(
            f"{shown(folder)}/ lists no dumps. Check the wiki's name and `mirror`, or give `date`."
        )
    for each in dates:
        if files := _finished_files(folder, wiki, each, wait_for_multistream=True):
            return Dump(wiki, each, files)
        logger.info("The dump of %s is not finished.", each)
    raise InputError(f"No dump of {wiki} is finished. Try again later, or another `mirror`.")


def database_name(wiki: str) -> str:
    name = wiki.strip().lower().replace("-", "_")
    if site := re.fullmatch(r"(?:https?://)?(\w+)\.(wik[a-z]+)\.org/?", name):
        name = site[1] + ("wiki" if site[2] in ("wikipedia", "wikimedia") else site[2])
    if not re.fullmatch(r"[a-z][a-z0-9_]{1,60}", name):
        raise SetupError(f"{wiki!r} is not the name of a wiki. Give one such as en or enwiki.")
    return name if "wik" in name else f"{name}wiki"


def _compact(date: str | None) -> str | None:
    if date is None or date == "latest":
        return None
    try:
        return Date.fromisoformat(date).strftime("%Y%m%d")
    except ValueError:
        raise SetupError(f"{date!r} is not a date. Give one such as 20240801.") from None


def _files_of_date(folder: str, wiki: str, date: str) -> list[DumpFile]:
    files = _finished_files(folder, wiki, date, wait_for_multistream=False)
    if files is None:
        others: list[str] = []
        with suppress(SetupError):  # Some mirrors forbid listings.
            others = [each for each in _dates(folder) if each != date]
        remedy = f"It has {', '.join(others[:8])}." if others else "Check the name and `mirror`."
        raise SetupError(f"The mirror has no dump of {wiki} from {date}. {remedy}")
    if not files:
        raise InputError(
            f"The articles of {wiki} from {date} are not finished. "
            "Try again later, or leave out `date`."
        )
    return files


def _dates(folder: str) -> list[str]:
    return sorted(set(_DATE_LINK.findall(_text(f"{folder}/") or "")), reverse=True)


def _finished_files(
    folder: str, wiki: str, date: str, *, wait_for_multistream: bool
) -> list[DumpFile] | None:
    """None if there is no such dump."""
    folder = f"{folder}/{date}"
    if (status := _text(f"{folder}/dumpstatus.json")) is None:
        sums = _text(f"{folder}/{wiki}-{date}-md5sums.txt")
        return None if sums is None else _from_checksums(folder, f"{wiki}-{date}", sums)
    try:
        return _from_jobs(folder, json.loads(status)["jobs"], wait_for_multistream)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise SetupError(
            f"{shown(folder)}/dumpstatus.json is not a dump's status file. "
            "Try another `date` or `mirror`."
        ) from None


def _from_jobs(folder: str, jobs: dict[str, Any], wait_for_multistream: bool) -> list[DumpFile]:
    states = {jobs[name]["status"] for name in _MULTISTREAM_JOBS if name in jobs}
    coming = wait_for_multistream and states & {"waiting", "in-progress"}
    for name in _MULTISTREAM_JOBS + (() if coming else _PLAIN_JOBS):
        job = jobs.get(name, {})
        files = job.get("files") or {}
        # Checksums are added a little after a job is done.
        if job.get("status") == "done" and files and all("md5" in f for f in files.values()):
            return [_file(folder, file, facts) for file, facts in files.items()]
    return []


def _file(folder: str, name: str, facts: dict[str, Any]) -> DumpFile:
    if not _FILE_NAME.fullmatch(name):
        raise ValueError(name)
    # The status file's own address would miss a mirror's path.
    return DumpFile(name, f"{folder}/{name}", int(facts["size"]), facts["md5"].lower())


def _from_checksums(folder: str, stem: str, text: str) -> list[DumpFile]:
    """Older dumps have no other status. A missing part would not show, so parts are not used."""
    sums = {name: md5 for md5, name in _CHECKSUM_LINE.findall(text)}
    for endings in (("-multistream.xml.bz2", "-multistream-index.txt.bz2"), (".xml.bz2",)):
        names = [f"{stem}-pages-articles{ending}" for ending in endings]
        if names[0] in sums:
            urls = {name: f"{folder}/{name}" for name in names if name in sums}
            return [DumpFile(name, url, _size(url), sums[name]) for name, url in urls.items()]
    return []


def _size(url: str) -> int:
    return sum(shard.size for shard, _ in list_remote(url))


def _text(url: str) -> str | None:
    """None if the mirror does not have it."""
    content = b""
    try:
        with closing(Download(Shard(url, 0, ""), nullcontext)) as download:
            while len(content) < BLOCK_BYTES and (
                block := download.fetch(len(content), BLOCK_BYTES)
            ):
                content += block
    except Missing:
        return None
    except Failure as failure:
        passing = isinstance(failure, GivenUp) and failure.remedy != Unreachable.remedy_at_last
        raise (InputError if passing else SetupError)(failure.about(shown(url))) from None
    return content.decode(errors="replace")
