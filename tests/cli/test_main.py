import tomllib

import pytest

from tests.archives import only_error
from tests.conftest import REPOSITORY


def test_the_version_is_the_projects(warcdex):
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    assert warcdex("--version").stdout == f"warcdex {project['version']}\n"


@pytest.mark.parametrize("value", ["abc", "101"])
def test_a_wrong_percentage_is_explained(warcdex, value):
    result = warcdex("index", "absent", "--max-failed", value)
    assert f"'{value}' is not a percentage" in only_error(result, 2)
