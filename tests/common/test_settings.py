"""What follows from a setting's declaration."""

import pytest

from indexer import RunOptions, Security, WarcdexError, index_archives, link_archives
from indexer.common.errors import SetupError
from indexer.run.destinations import named_destination, stored_form
from indexer.sinks.elasticsearch.destination import IndexDestination
from indexer.sinks.solr.destination import SolrDestination


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RunOptions(workers=0), "`workers` must be 1 or more."),
        (lambda: RunOptions(field_style="dash"), "'dash' is unknown. Give dot or underscore."),
        (lambda: index_archives("a", kafka="a:1", topic="t", index_shards=0), "`index_shards`"),
        (lambda: link_archives("a", "b", level="site"), "Give page or host."),
    ],
)
def test_a_program_is_held_to_the_range_of_a_flag(call, message):
    with pytest.raises(WarcdexError, match=message):
        call()


def test_an_empty_name_does_not_mean_the_default_index():
    assert named_destination(index="", es=[], solr=None, topic="").index == ""
    assert named_destination(index=None).index == "warcdex"


@pytest.mark.parametrize(
    "settings",
    [
        {"es": "https://loader:s3cret@search.example"},
        {"es": "https://search.example", "security": Security(user="loader", password="s3cret")},
        {"solr": "https://loader:s3cret@search.example/solr"},
    ],
)
def test_a_password_is_neither_shown_nor_stored(settings):
    destination = named_destination(**settings)
    assert "search.example" in str(destination)
    assert "s3cret" not in f"{destination} {destination!r} {stored_form(destination)}"


@pytest.mark.parametrize("name", ["record_timeout", "enrich_timeout", "es_timeout"])
def test_a_time_out_of_zero_is_refused(name):
    kind = IndexDestination if name == "es_timeout" else RunOptions
    with pytest.raises(SetupError, match=f"`{name}` must be more than 0. Its default is [569]"):
        kind(**{name: 0})


@pytest.mark.parametrize("kind", [IndexDestination, SolrDestination])
@pytest.mark.parametrize("name", ["bulk_docs", "bulk_bytes"])
@pytest.mark.parametrize("value", [0, -1])
def test_a_request_must_have_room_on_every_server(kind, name, value):
    with pytest.raises(SetupError, match=f"`{name}` must be"):
        kind(**{name: value})
