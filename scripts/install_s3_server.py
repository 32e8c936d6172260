#!/usr/bin/env python3
"""Install SeaweedFS from conda-forge, once, and print its program's path. The S3 tests run it.

.venv/bin/python scripts/install_s3_server.py
"""

import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

DOWNLOADER = Path(__file__).resolve().parent.parent / "indexer/engine/node/download.py"
PACKAGE = "seaweedfs>=4,<5"


def main() -> None:
    folder = platformdirs.user_cache_path("warcdex-tests", ensure_exists=True)
    prefix, downloads = folder / "seaweedfs", folder / "download"
    receipt = prefix / "installed"
    with FileLock(folder / "install.lock"):
        if not receipt.exists() or receipt.read_text() != PACKAGE:
            shutil.rmtree(prefix, ignore_errors=True)
            if subprocess.call([sys.executable, "-P", DOWNLOADER, prefix, downloads, PACKAGE]):
                sys.exit("Could not install SeaweedFS from conda-forge; the cause is above.")
            receipt.write_text(PACKAGE)
            shutil.rmtree(downloads, ignore_errors=True)
    print(prefix / "bin" / "weed")


if __name__ == "__main__":
    main()
