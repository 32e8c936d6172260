#!/usr/bin/env python3
"""Install a server for the tests from conda-forge, once, and print the folder that holds its bin/.

.venv/bin/python scripts/install_server.py consul|seaweedfs|solr
"""

import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

DOWNLOADER = Path(__file__).resolve().parent.parent / "indexer/engine/node/download.py"
PACKAGES = {"consul": "consul", "seaweedfs": "seaweedfs>=4,<5", "solr": "apache-solr>=10,<11"}


def main() -> None:
    if len(sys.argv) != 2 or (name := sys.argv[1]) not in PACKAGES:
        sys.exit(__doc__)
    folder, package = (
        platformdirs.user_cache_path("warcdex-tests", ensure_exists=True),
        PACKAGES[name],
    )
    prefix, downloads = folder / name, folder / "download"
    receipt = prefix / "installed"
    with FileLock(folder / "install.lock"):
        if not receipt.exists() or receipt.read_text() != package:
            shutil.rmtree(prefix, ignore_errors=True)
            if subprocess.call([sys.executable, "-P", DOWNLOADER, prefix, downloads, package]):
                sys.exit(f"Could not install {name} from conda-forge; the cause is above.")
            receipt.write_text(package)
            shutil.rmtree(downloads, ignore_errors=True)
    print(prefix)


if __name__ == "__main__":
    main()
