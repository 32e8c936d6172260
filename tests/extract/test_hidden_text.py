"""What is hidden only until a script runs or a visitor clicks is text. Spam and dialogs are not."""

import pytest

STORY = "The river rose through the night, and by morning the lower meadows lay under water. " * 3
STORY = STORY.strip()
MORE = "Farmers moved their herds to the ridge, where the old barns had stood empty for years."
MENU = "<nav><a href=/>Home</a></nav>"


def test_a_streamed_part_replaces_what_was_shown_meanwhile(page):
    html = (
        "<p>Before</p><!--$?--><template id=B:0></template><p>Loading</p><!--/$--><p>After</p>"
        "<div hidden id=S:0><p>Outer</p><template id=P:1></template></div>"
        "<div hidden id=S:1><p>Inner</p></div><div hidden id=S:7>Never awaited</div>"
    )
    assert page(html).full_body == "Before\n\nOuter\n\nInner\n\nAfter"


def test_a_shadow_tree_is_text_and_another_template_is_not(page):
    html = "<x-card><template shadowrootmode=open><p>Shown<template><p>No</template></template>"
    assert page(f"{html}</x-card><p>After").full_body == "Shown\n\nAfter"


@pytest.mark.parametrize(
    "wrapper", ["div id=app hidden", "div class=page style=visibility:hidden", "main hidden"]
)
def test_a_wrapper_that_a_script_shows_is_text(page, wrapper):
    assert page(f"{MENU}<{wrapper}><p>{STORY}").body == STORY


@pytest.mark.parametrize(
    "rest",
    [
        f"<button>Read more</button><div hidden>{MORE}</div>",
        f"<p>Read more…</p><div style=display:none>{MORE}</div>",
        f"<div class=accordion-panel hidden>{MORE}</div>",
        f"<div role=tabpanel hidden>{MORE}</div>",
    ],
)
def test_what_a_click_opens_is_text(page, rest):
    assert MORE in page(f"<p>{STORY}</p>{rest}").full_body


@pytest.mark.parametrize(
    "junk",
    [
        f"<div style=display:none>{MORE}</div>",
        f"<div class=w-full hidden>{MORE}</div>",
        f"<div class=panel hidden><p class=cookie-text>{MORE}</div>",
        "<div hidden>" + "<a href=//pills.example>Cheap pills without a prescription</a> " * 50,
        f"<button></button><div role=dialog hidden>{STORY * 3}</div>",
        f"<div id=consent hidden><h1>Your choices</h1>{STORY * 3}</div>",
        f"<div class=tab-panel hidden><form><input>{MORE}</form></div>",
    ],
)
def test_hidden_spam_dialogs_and_forms_stay_out(page, junk):
    assert page(f"<p>{STORY}</p>{junk}").full_body == STORY


@pytest.mark.parametrize(
    "before", ["<p>Any questions?</p>", "<button>Close</button>", "<p>We are in Baltimore.</p>"]
)
def test_only_an_offer_of_more_opens_what_follows(page, before):
    assert MORE not in page(f"<p>{STORY}</p>{before}<div hidden>{MORE}</div>").full_body
