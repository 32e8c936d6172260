import pytest

PARAGRAPHS = [
    "The river rose through the night, and by morning the lower meadows lay under water.",
    "Farmers moved their herds to the ridge, where the old barns had stood empty for years.",
    "By the end of the week the water had gone, and had left a fine grey silt on everything.",
]
STORY = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
BODY = "\n\n".join(PARAGRAPHS)
MENU = "<ul><li><a href=/>Home</a><li><a href=/news>News</a></ul>"


@pytest.mark.parametrize(
    "furniture",
    [
        MENU,
        "<nav>You are here</nav>",
        "<footer>Everything on these pages belongs to its publisher.</footer>",
        "<div role=dialog>Would you like to hear from us each and every week?</div>",
        "<div id=cookieNotice>We store small files on your device to count visits.</div>",
    ],
)
def test_furniture_is_in_the_full_text_alone(page, furniture):
    document = page(f"{furniture}{STORY}{furniture}")
    assert document.body == BODY
    assert len(document.full_body) > len(BODY)


@pytest.mark.parametrize("wrapper", ["form", "div class=sidebar-layout", "aside"])
def test_a_page_wholly_inside_furniture_keeps_its_content(page, wrapper):
    assert page(f"<{wrapper}>{MENU}{STORY}").body == BODY


def test_a_posts_topics_do_not_make_it_furniture(page):
    assert page(f"<div class='tag-cookies'>{STORY}</div>{STORY}").body == f"{BODY}\n\n{BODY}"


def test_headline_and_lead_are_kept_but_labels_between_are_not(page):
    lead = (
        "A flood that nobody had forecast has changed how the whole valley thinks about its river."
    )
    html = f"<h1>Flood</h1><p>{lead}</p>{'<p>Label</p>' * 8}<div>{STORY * 4}</div>"
    assert page(html).body == "\n\n".join(["Flood", lead, *PARAGRAPHS * 4])


def test_lists_tables_and_code_within_the_content_stay(page):
    html = f"{MENU}<article>{STORY}<ul><li>Hay</ul><table><td>12</table><pre>a\n b</pre></article>"
    assert page(html).body == f"{BODY}\n\nHay\n\n12\n\na\n b"


def test_a_thread_of_comments_is_content(page):
    posts = "".join(f"<div class=comment>{paragraph}</div>" for paragraph in PARAGRAPHS)
    assert page(f"<h1>Flood</h1>{posts}<footer>Imprint</footer>").body == f"Flood\n\n{BODY}"


def test_a_table_of_contents_keeps_its_links(page):
    html = "<nav>Up</nav><h1>Guide</h1><p><a href=1>Installing</a><p><a href=2>Upgrading</a>"
    assert page(html).body == "Guide\n\nInstalling\n\nUpgrading"


def test_the_body_is_the_full_text_when_nothing_stands_out(page):
    assert page("<nav>Home</nav><footer>Shop</footer>").body == "Home\n\nShop"
