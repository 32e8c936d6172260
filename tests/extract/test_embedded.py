"""Shells that hold their text only as data."""

import json
from html import escape

import pytest

ONE = "The harbour board met on Tuesday and agreed to dredge the inner basin before the winter."
TWO = "Fishermen had complained for years that their boats touched the bottom at low water."
SHELL = "<title>Harbour</title><div id=app>Loading</div>"


def linked(node):
    data = json.dumps(node).replace("</", "<\\/")
    return f'<script type="application/ld+json">{data}</script>'


@pytest.mark.parametrize(
    "node",
    [
        {"@type": "NewsArticle", "articleBody": f"{ONE}\n{TWO}", "comment": [{"text": "First!"}]},
        {"@graph": [{"@type": "BlogPosting", "articleBody": f"<p>{ONE}</p><p>{TWO}</p>"}]},
        {"@type": "Article", "articleBody": escape(f"<p>{ONE}</p><script>go()</script><p>{TWO}")},
        {"@type": "DiscussionForumPosting", "text": ONE, "comment": [{"text": TWO}]},
        {"@type": "Recipe", "description": ONE, "recipeInstructions": [{"text": TWO}]},
        [{"@type": "Product", "description": f"{ONE}\n{TWO}"}] * 2,
    ],
)
def test_a_shell_gets_the_text_of_its_linked_data(page, node):
    document = page(SHELL + linked(node))
    assert (document.body, document.lang) == (f"{ONE}\n\n{TWO}", "en")
    assert document.full_body == f"{ONE}\n\n{TWO}\n\nLoading"


def test_plain_text_in_the_data_stays_text(page):
    text = f"{ONE} It holds that a<b and c>d."
    assert page(SHELL + linked({"@type": "Article", "articleBody": text})).body == text


@pytest.mark.parametrize(
    ("shown", "node"),
    [
        (ONE, {"@type": "Article", "articleBody": TWO}),
        ("Loading", {"@type": "Organization", "description": ONE}),
        ("Loading", {"@type": "Article", "articleBody": "<p>a</p>" + "<div>" * 30_000 + ONE}),
    ],
    ids=["as long", "of the site", "too deep"],
)
def test_other_data_leaves_the_page_as_it_is(page, shown, node):
    assert page(f"<p>{shown}</p>{linked(node)}").full_body == shown


def preloaded(topic):
    return json.dumps({"site": "{}", "topic_7": json.dumps(topic)})


@pytest.mark.parametrize(
    "holder",
    [
        lambda data: f'<div id="data-preloaded" data-preloaded="{escape(data)}"></div>',
        lambda data: f'<script type="application/json" id="data-preloaded">{data}</script>',
    ],
    ids=["attribute", "script"],
)
def test_a_discourse_shell_gets_its_posts(page, holder):
    posts = [{"cooked": f"<p>{ONE}</p>"}, {"cooked": "Spam", "hidden": True}, {"cooked": TWO}]
    topic = {"title": "Dredging", "post_stream": {"posts": posts}}
    document = page(SHELL + holder(preloaded(topic)))
    assert document.body.endswith(f"{ONE}\n\n{TWO}")
    assert document.headings == ["Dredging"]
    for broken in (preloaded(topic)[:-9], preloaded([]), preloaded({"title": 1}), "[]"):
        assert page(SHELL + holder(broken)).full_body == "Loading"
