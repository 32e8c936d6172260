"""What a release has stored, unpacked into a folder of the test's own.

A shard's name comes from its input's absolute path, and run folders keep such paths. So every call
names its files below /proc/self/cwd: an absolute path that is the same in every copy, and that
leads each process to its own working directory.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from tests.archives import gzipped, page, summary_of

HERE = "/proc/self/cwd"
RELEASES = Path(__file__).with_name("releases")
MODEL_FILE = "language-model"
"""Of a run folder. It is fastText's model of 1 MB, and left out of the archives."""

PAGES = [f"doc-{number}" for number in range(6)]
"""Two in each archive of `crawl`."""
FURTHER = "doc-99"
REFUSED = "doc-3"
"""`enrichers.py:fussy` raises for it while there is a file `refuse`."""

REMOTE = "http://archive.test/part-0.warc.gz"
"""Fetched through a proxy, so that the address has no port that a test would have to get again."""
QUERIED = [f"{REMOTE}?key=hunter2", f"{REMOTE.replace('part-0', 'part-1')}?skip=0"]
"""882d2a2 kept the first query in its names, and took the second for a signature."""
# A broker would otherwise drop the messages and offsets once they are a week old.
KAFKA_KEEPS_ALL = "log.retention.ms=-1\noffsets.retention.minutes=2000000000\n"

_PINNING = (
    "import indexer.extract.pages as pages; pages.EXTRACTION_VERSION = {}; "
    "import indexer.extract.office.content as office; office.find_spec = lambda name: None; "
    "from indexer.cli.main import main; main()"
)


def run_in(folder, command, servers):
    """`servers` has the address for each of {solr}, {kafka} and {proxy}."""
    variables = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    variables |= {"WARCDEX_DATA_DIR": str(folder / "data"), "PYTHONDONTWRITEBYTECODE": "1"}
    if "proxy" in servers:
        variables["HTTP_PROXY"] = servers["proxy"]
    return subprocess.run(
        [str(word).format(**servers) for word in command],
        cwd=folder,
        env=variables,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )


def serve_crawl(web, folder):
    for path in (folder / "crawl").iterdir():
        web.files[f"{REMOTE.rpartition('/')[0]}/{path.name}"] = path.read_bytes()


class Release:
    def __init__(self, archive, folder, language_model):
        with tarfile.open(archive) as packed:
            packed.extractall(folder, filter="data")
        self.folder, self.servers = folder, {}
        self.calls = json.loads((folder / "calls.json").read_bytes())
        """The arguments of each call that the release made, by a name."""
        for settings in list(folder.rglob("settings/*.json")):
            shutil.copy(language_model, settings.parent.with_name(MODEL_FILE))
        self._extraction = json.loads(settings.read_bytes())["extraction version"]

    def run(self, *arguments, pinned=True):
        """Pinned, it has the release's extraction and extras, so that no shard is outdated."""
        program = ["-c", _PINNING.format(self._extraction)] if pinned else ["-m", "indexer"]
        return run_in(self.folder, [sys.executable, "-P", *program, *arguments], self.servers)

    def summary(self, *arguments, pinned=True):
        return summary_of(self.run(*arguments, "--json", pinned=pinned))

    def again(self, call, *more, pinned=True):
        return self.summary(*self.calls[call], *more, pinned=pinned)

    def further_archive(self):
        (self.folder / "further.warc.gz").write_bytes(gzipped([page(99)]))
        return f"{HERE}/further.warc.gz"


def first_template(style="dot"):
    """As `warcdex template show` printed it for format version 1."""
    with tarfile.open(RELEASES / "882d2a2.tar.xz") as packed:
        return json.load(packed.extractfile(f"./template-{style}.json"))


def progress(summary):
    """The shards that were found done, those done now, and the pages that they gave."""
    return summary["shards_resumed"], summary["shards_done"], summary["indexed"]


def ids_of(documents):
    return sorted(document["warc_trec_id"] for document in documents)
