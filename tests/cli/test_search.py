import json
import socket

import pytest

from tests.pages import load, page

HOSTILE = page(1, "Die \x1b[2JFestplatte [red]x[/red] 語", "de", title="[bold]A\x1b]0;\nB :smile:")


@pytest.fixture
def search(warcdex, es_url, index_name):
    load(es_url, index_name, [page(0, "Eine Festplatte ist voll.", "de", title="Platten"), HOSTILE])
    return lambda *words, **keywords: warcdex("search", *words, "--index", index_name, **keywords)


def test_hits_show_title_address_and_marked_snippet(search):
    assert search("volle", "Festplatten").stdout.splitlines() == [
        "1. Platten",
        "   https://example.org/0",
        "   Eine *Festplatte* ist *voll*.",
        "",
        "1 matching page.",
    ]


def test_json_has_plain_snippets(search):
    result = json.loads(search("voll", "--json").stdout)
    assert result["hits"][0].pop("score") > 0
    hit = {
        "url": "https://example.org/0",
        "title": "Platten",
        "snippet": "Eine Festplatte ist voll.",
    }
    assert result == {"total": 1, "hits": [hit | {"uuid": page(0).uuid}]}


def test_a_terminal_gets_our_colours_and_none_of_the_pages(search):
    shown = search("語", env={"FORCE_COLOR": 1, "TERM": "xterm", "NO_COLOR": ""}).stdout
    assert "\x1b[1;33m語" in shown
    assert "[bold]A\ufffd]0; B :smile:" in shown
    assert "\ufffd[2JFestplatte [red]x[/red]" in shown


def test_a_legacy_encoding_loses_only_what_it_cannot_show(search):
    assert "[/red] *?*" in search("語", env={"PYTHONIOENCODING": "ascii"}).stdout


def assert_refused(result, message):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert message in line


def test_a_missing_index_is_one_message(warcdex, index_name):
    assert_refused(warcdex("search", "x", "--index", index_name), f"no open index '{index_name}'")


def test_an_unreachable_server_is_one_message_without_the_password(warcdex):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        result = warcdex("search", "x", "--es", f"ann:secret@{place}")
    assert_refused(result, f"http://{place} is unreachable")
    assert "secret" not in result.stderr


def test_a_search_does_not_install_the_local_node(warcdex, tmp_path):
    assert_refused(warcdex("search", "x", env={"WARCDEX_DATA_DIR": tmp_path}), "Nothing is indexed")
    assert not list(tmp_path.iterdir())
