import json
import shutil
import subprocess
import sys

import pytest

from tests.archives import summary_of
from tests.conftest import REPOSITORY


@pytest.mark.slow
def test_a_plain_install_indexes_and_searches_outside_the_checkout(tmp_path, es_url, index_name):
    source, programs = tmp_path / "source", tmp_path / "venv" / "bin"
    shutil.copytree(REPOSITORY, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([programs / "pip", "install", "--quiet", source], check=True)
    shutil.rmtree(source)

    def warcdex(*arguments):
        command = [programs / "warcdex", *arguments, "--index", index_name, "--json"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert summary_of(warcdex("index", REPOSITORY / "examples"))["indexed"] > 0
    assert json.loads(warcdex("search", "Festplatten").stdout)["total"] > 0
