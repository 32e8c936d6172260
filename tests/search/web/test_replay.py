import pytest

from indexer.common.errors import SetupError
from indexer.search.web.replay import Replay

DATE = "2014-03-01T12:00:05Z"


@pytest.mark.parametrize(
    ("template", "url", "link"),
    [
        (
            "c/{timestamp}/{url}",
            "http://a.example/b?c=d#e",
            "c/20140301120005/http://a.example/b?c=d",
        ),
        (
            "c/{timestamp}/{url}",
            "http://a.example/../../../x y",
            "c/20140301120005/http://a.example/x%20y",
        ),
        (
            "?u={url}&t={timestamp}",
            "http://a.example/?b&t",
            "?u=http%3A%2F%2Fa.example%2F%3Fb%26t&t=20140301120005",
        ),
    ],
)
def test_a_link_names_the_time_and_the_address(template, url, link):
    assert (
        Replay(f"https://replay.example/{template}").link(url, DATE)
        == f"https://replay.example/{link}"
    )


@pytest.mark.parametrize(
    ("url", "date"), [("javascript:1", DATE), ("", DATE), ("http://a.example/", None)]
)
def test_without_a_web_address_or_a_date_there_is_none(url, date):
    assert Replay("http://localhost/{timestamp}/{url}").link(url, date) is None


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("localhost:8080/{timestamp}/{url}", "must begin with"),
        ("javascript://a/{timestamp}/{url}", "must begin with"),
        ("http://{url}/{timestamp}", "must begin with"),
        ("http://localhost:port/{timestamp}/{url}", "must begin with"),
        ("http://me:secret@localhost/{timestamp}/{url}", "an account"),
        ("http://localhost/coll/", "must have"),
        ("http://localhost/{date}/{timestamp}/{url}", "no other braces"),
        ("http://localhost/{timestamp}/{url}}", "no other braces"),
    ],
)
def test_a_template_that_cannot_work_is_refused(template, cause):
    with pytest.raises(SetupError, match=cause):
        Replay(template)
