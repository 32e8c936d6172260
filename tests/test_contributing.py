"""Follows each recipe in CONTRIBUTING.md, in a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

REPOSITORY = Path(__file__).parent.parent
RECIPES = ("a field", "a setting", "a destination", "a source", "a pass")


def blocks_of(recipe):
    page = (REPOSITORY / "CONTRIBUTING.md").read_text()
    section = page.partition(f"\n## Add {recipe}\n")[2].partition("\n## ")[0]
    return [token for token in MarkdownIt().parse(section) if token.type == "fence"]


def add_lines(folder, diff):
    head, *lines = diff.splitlines()
    path = folder / head.removeprefix("--- ")
    before = "".join(f"\n{line[1:]}" for line in lines if not line.startswith("+")) + "\n"
    after = "".join(f"\n{line[1:]}" for line in lines) + "\n"
    assert path.read_text().count(before) == 1, f"{path.name} must have these lines once: {before}"
    path.write_text(path.read_text().replace(before, after))


def check_commands(folder, session):
    commands = f'python() {{ {sys.executable} "$@"; }}; warcdex() {{ python -m indexer "$@"; }}; '
    for command, shown in re.findall(r"\$ (.*\n(?:> .*\n)*)((?:[^$].*\n)*)", session):
        ran = subprocess.run(
            ["bash", "-c", commands + command.replace("\n> ", "\n")],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(folder)},
            capture_output=True,
            text=True,
        )
        assert ran.returncode == 0, ran.stderr
        assert not shown or ran.stdout.split() == shown.split()


@pytest.mark.processes
@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_gives_what_it_shows(recipe, tmp_path):
    for name in ("indexer", "examples", "tests", "scripts"):
        shutil.copytree(REPOSITORY / name, tmp_path / name)
    (tmp_path / "trial").mkdir()
    blocks = blocks_of(recipe)
    assert "console" in [block.info for block in blocks]
    for block in blocks:
        if block.info == "python":
            name, _, code = block.content.partition("\n")
            (tmp_path / name.removeprefix("# ")).write_text(code)
        elif block.info == "diff":
            add_lines(tmp_path, block.content)
        elif block.info == "console":
            check_commands(tmp_path, block.content)
