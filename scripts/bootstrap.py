#!/usr/bin/env python3
"""Install warcdex into .venv, then run `demo` or `test`. Needs nothing but Python.

python3 scripts/bootstrap.py demo             index examples/
python3 scripts/bootstrap.py test [OPTIONS]   run the quick tests, with options for pytest
"""

import compileall
import os
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
OLDEST_PYTHON = (3, 11)
PROGRAMS = Path(".venv", "bin")
DEMO = [
    *("warcdex", "index", "examples"),
    *("--spamranks", "examples/spamranks.txt"),
    *("--pageranks", "examples/pageranks.txt"),
    *("--anchortexts", "examples/anchortexts.txt"),
]
# Each process starts the servers that its tests need, and a file's tests share their fixtures.
# Reordered by their numbers of tests, the files with a few long ones would come last.
TEST = ["pytest", "--numprocesses=2", "--dist=loadfile", "--no-loadscope-reorder"]
TASKS = {"demo": (".", DEMO), "test": (".[test]", TEST)}


def install(requirement: str) -> None:
    receipt = Path(".venv", f"installed-{requirement}")
    project = Path("pyproject.toml").read_bytes()
    if receipt.exists() and receipt.read_bytes() == project:
        return
    print("Installing warcdex and its libraries into .venv ...", file=sys.stderr, flush=True)
    steps = [[str(PROGRAMS / "pip"), "install", "--quiet", "--editable", requirement]]
    if not (PROGRAMS / "pip").exists():
        steps.insert(0, [sys.executable, "-m", "venv", ".venv"])
    for step in steps:
        if subprocess.call(step):
            sys.exit(f"`{' '.join(step)}` failed; the cause is above.")
    receipt.write_bytes(project)


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"warcdex needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, (program, *arguments) = TASKS[sys.argv[1]]
    caller = Path.cwd()
    os.chdir(REPOSITORY)
    install(requirement)
    # Under PYTHONDONTWRITEBYTECODE, every command and worker would compile the package anew.
    compileall.compile_dir("indexer", quiet=1)
    # The demo ends with a command to type, which must work where the user is.
    path = PROGRAMS / program if caller == REPOSITORY else REPOSITORY / PROGRAMS / program
    os.execv(path, [str(path), *arguments, *sys.argv[2:]])


if __name__ == "__main__":
    main()
