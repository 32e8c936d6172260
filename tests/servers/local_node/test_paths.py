import os
import shutil
import tempfile
from pathlib import Path

import pytest

from indexer.common.errors import SetupError
from indexer.servers.local_node import paths
from indexer.servers.local_node.account import node_can_enter

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="concerns root alone")


@pytest.fixture
def open_folder(monkeypatch):
    """A folder that all users can enter, which also holds the stand-in for the system folder."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        monkeypatch.setattr(paths, "SYSTEM_DIR", folder / "system")
        yield folder


@pytest.mark.parametrize("chosen", ["~/data", "data", "./data/"])
def test_the_data_folder_is_absolute_however_it_was_typed(chosen, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("WARCDEX_DATA_DIR", chosen)
    assert paths.data_dir() == tmp_path / "data"


def test_an_empty_variable_means_the_usual_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WARCDEX_DATA_DIR", "")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    assert paths.data_dir().is_relative_to(tmp_path)
    assert paths.data_dir().name == "warcdex"


def test_data_stays_in_a_folder_that_the_node_can_enter(open_folder):
    assert paths.make_node_dir(open_folder) == open_folder / "node"


@needs_root
def test_closed_data_folders_each_get_a_lasting_folder_of_their_own(open_folder, tmp_path):
    one, other = (paths.make_node_dir(tmp_path / name) for name in ("one", "other"))
    assert one != other
    assert node_can_enter(one)
    assert paths.make_node_dir(tmp_path / "one") == one
    assert tmp_path.stat().st_mode & 0o077 == 0


@needs_root
def test_data_moves_along_when_its_folder_is_closed_later(open_folder):
    (paths.make_node_dir(open_folder / "data") / "index").write_text("kept")
    (open_folder / "data").chmod(0o700)
    moved = paths.make_node_dir(open_folder / "data")
    assert node_can_enter(moved)
    assert (moved / "index").read_text() == "kept"


@needs_root
def test_a_data_folder_made_again_starts_empty(open_folder, tmp_path):
    (paths.make_node_dir(tmp_path / "data") / "index").touch()
    shutil.rmtree(tmp_path / "data")
    assert not list(paths.make_node_dir(tmp_path / "data").iterdir())


def test_data_that_has_gone_is_not_replaced_in_silence(tmp_path):
    (tmp_path / "node").symlink_to(tmp_path / "unplugged disk")
    with pytest.raises(SetupError, match="unplugged disk, which is gone"):
        paths.make_node_dir(tmp_path)
