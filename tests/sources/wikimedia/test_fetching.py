import pytest
from filelock import FileLock

from indexer.common.errors import SetupError
from indexer.sources.remote import patience
from indexer.sources.wikimedia.dumps import find_dump
from indexer.sources.wikimedia.fetching import fetch_files
from tests.sources.wikimedia.mirror import PARTS


def published(mirror, **settings):
    contents = mirror.publish(**settings)[PARTS]
    files = find_dump("en", None, mirror.address).files
    mirror.sent = 0
    return files, contents


def fetch(files, folder, connections=3):
    return fetch_files(files, folder, connections, lambda *_: None)


def held(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".lock"}


def test_three_connections_fetch_each_byte_once(mirror, tmp_path):
    files, contents = published(mirror, files=8)
    mirror.delay, steps = 0.1, []
    fetch_files(files, tmp_path, 3, lambda *step: steps.append(step))
    assert steps[-1] == ("Downloading", 24_000, 24_000)
    assert len(fetch(files, tmp_path).present) == 8
    assert held(tmp_path) == contents
    assert (mirror.most_waiting, mirror.sent) == (3, 24_000)


@pytest.mark.parametrize("ranges", [True, False])
def test_throttling_and_broken_connections_are_outlasted(mirror, tmp_path, ranges):
    files, contents = published(mirror, files=2, size=1_500_000)
    mirror.behave(ranges=ranges, faults=[429, ("cut", 700_000), "drop", 503])
    assert not fetch(files, tmp_path).errors
    assert held(tmp_path) == contents


@pytest.mark.parametrize("name", [".{}.part", "{}"])
def test_a_begun_file_is_resumed(mirror, tmp_path, name):
    (file,), contents = published(mirror, files=1)
    (tmp_path / name.format(file.name)).write_bytes(contents[file.name][:1000])
    assert fetch([file], tmp_path).bytes_fetched == mirror.sent == 2000
    assert held(tmp_path) == contents


@pytest.mark.parametrize("size", [1000, 3000, 4000])
@pytest.mark.parametrize("name", [".{}.part", "{}"])
def test_damage_in_the_folder_is_replaced(mirror, tmp_path, name, size):
    (file,), contents = published(mirror, files=1)
    (tmp_path / name.format(file.name)).write_bytes(bytes(size))
    assert fetch([file], tmp_path).downloaded == [file.name]
    assert held(tmp_path) == contents


@pytest.mark.parametrize(
    ("served", "cause"),
    [(bytes(3000), "its md5"), (b"short", "not the file"), (None, "404")],
    ids=["damaged", "short", "missing"],
)
def test_a_bad_file_on_the_mirror_costs_that_file(mirror, tmp_path, served, cause):
    files, contents = published(mirror)
    path = files[0].url.removeprefix(mirror.url)
    del mirror.files[path], contents[files[0].name]
    if served:
        mirror.files[path] = served
    (error,) = fetch(files, tmp_path).errors
    assert cause in error and files[0].name in error
    assert {name: content for name, content in held(tmp_path).items() if content} == contents


def test_an_outage_is_waited_for_only_once(mirror, tmp_path, monkeypatch):
    files, _ = published(mirror)
    monkeypatch.setattr(patience, "PATIENCE_SECONDS", 0.05)
    mirror.faults = [503] * 1000
    (error,) = fetch(files, tmp_path, connections=1).errors
    assert "503" in error
    assert len(set(mirror.dump_gets)) == 1


def test_an_unfit_folder_is_refused_before_any_transfer(mirror, tmp_path):
    files, _ = published(mirror)
    with pytest.raises(SetupError, match="GB free"):
        fetch([files[0]._replace(size=2**60)], tmp_path)
    with FileLock(tmp_path / ".warcdex-download.lock"), pytest.raises(SetupError, match="Another"):
        fetch(files, tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="Cannot write"):
        fetch(files, tmp_path / "file")
    assert not mirror.dump_gets
