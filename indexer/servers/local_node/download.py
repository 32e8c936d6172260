"""Installs conda-forge packages: `download.py PREFIX CACHE SPEC...`.

This is a program of its own, so that rattler's threads and event loop stay out of the caller,
which may have a loop already, and so that it can be given its own umask.
"""

import asyncio
import sys
from pathlib import Path

import rattler


async def download(prefix: Path, cache: Path, specs: list[str]) -> None:
    packages = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=cache / "repodata"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        packages,
        prefix,
        cache_dir=cache / "packages",
        execute_link_scripts=False,
        show_progress=False,
    )


if __name__ == "__main__":
    try:
        asyncio.run(download(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:  # rattler's errors have no common base class.
        sys.exit(str(error))
