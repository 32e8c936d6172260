#!/usr/bin/env python3
"""Install OpenSearch's k-NN plugin for the tests from Maven Central, once, and print its folder.

.venv/bin/python scripts/install_knn_plugin.py

The download takes `mvn`. The archive lacks the native libraries, so only the Lucene engine works.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs
from filelock import FileLock

# A plugin loads only into the OpenSearch of its own version, which is the local node's.
ARTIFACT = "org.opensearch.plugin:opensearch-knn:3.5.0.0:zip"


def install(home: Path) -> None:
    if not shutil.which("mvn"):
        sys.exit("Could not install the k-NN plugin: Maven (mvn) is missing.")
    with tempfile.TemporaryDirectory(dir=home.parent) as work:
        copy = ["dependency:copy", f"-Dartifact={ARTIFACT}", f"-DoutputDirectory={work}"]
        if subprocess.call(["mvn", "--batch-mode", "--quiet", *copy], cwd=work, stdout=sys.stderr):
            sys.exit("Could not fetch the k-NN plugin from Maven Central; the cause is above.")
        shutil.rmtree(home, ignore_errors=True)
        shutil.unpack_archive(next(Path(work).glob("*.zip")), home)


def main() -> None:
    folder = platformdirs.user_cache_path("warcdex-tests", ensure_exists=True)
    home = folder / "opensearch-knn"
    receipt = home / "installed"
    with FileLock(folder / "opensearch-knn.lock"):
        if not receipt.exists() or receipt.read_text() != ARTIFACT:
            install(home)
            receipt.write_text(ARTIFACT)
    print(home)


if __name__ == "__main__":
    main()
