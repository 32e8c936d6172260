"""403 may mean a forbidden file, or a server that wants fewer requests."""

import pytest

from indexer.common.errors import InputError, SetupError
from indexer.document.shard import Shard
from indexer.sources.remote import forbidden, patience
from tests.sources.remote.reads import MB, noise, read_all, shard_of


def listed(url):
    return Shard(url, 0, "")


def test_403_is_waited_out_before_within_and_between_files(web):
    first, second = noise(2 * MB), noise(10)
    web.faults = [403, 403, None, 403]
    assert read_all(listed(web.put("a", first))) == first
    web.faults = [403] * 5
    assert read_all(listed(web.put("b", second))) == second
    assert not web.faults


def test_one_forbidden_file_is_an_error_at_once(web):
    read_all(listed(web.put("a", b"open")))
    web.forbidden = {"/b"}
    with pytest.raises(InputError, match=r"403 Forbidden\. Check the address and your credentials"):
        read_all(listed(web.put("b", b"closed")))
    assert web.gets.count("/b") == 2


def test_a_server_that_only_refuses_is_soon_given_up(web, monkeypatch):
    monkeypatch.setattr(patience, "FIRST_ANSWER_SECONDS", 0.05)
    web.forbidden = {"/a"}
    with pytest.raises(InputError, match="the server is throttling"):
        read_all(listed(web.put("a", b"closed")))


def test_a_named_url_is_waited_for_only_at_a_host_that_throttles_so(web, monkeypatch):
    url = web.put("a", b"open")
    web.head, web.faults = False, [403, 403]
    with pytest.raises(SetupError, match="403"):
        shard_of(url)
    monkeypatch.setattr(forbidden, "_THROTTLING_HOSTS", [url.split("/")[2]])
    assert shard_of(url).size == 4
