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


def test_headline_and_lead_are_kept_on_a_short_page(page):
    lead = (
        "A flood that nobody had forecast has changed how the whole valley thinks about its river."
    )
    html = f"<h1>Flood</h1><p>{lead}</p>{MENU}<div>{STORY * 4}</div>"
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


def in_site(content):
    """A page large enough for the model to decide."""
    sections = "".join(f"<li><a href=/{n}>Section number {n}</a>" for n in range(60))
    footer = "<p>Everything on these pages belongs to its publisher, and may not be copied." * 6
    return f"<nav><ul>{sections}</ul></nav><div>{content}</div><footer>{footer}</footer>"


def test_an_article_keeps_its_list_table_and_code(page):
    extras = "<ul><li>Hay<li>Oats</ul><table><tr><td>12<td>kg</table><pre>a\n b</pre>"
    body = page(in_site(STORY * 3 + extras + STORY * 3)).body
    assert body == "\n\n".join([BODY] * 3 + ["Hay", "Oats", "12\tkg", "a\n b"] + [BODY] * 3)


@pytest.mark.parametrize("paragraphs", [1, 3, 9])
def test_a_list_of_links_under_a_little_text_is_kept(page, paragraphs):
    names = [f"Report on the floods of the year {year}" for year in range(1900, 2000)]
    links = "".join(f"<li><a href=/r>{name}</a>" for name in names)
    text = " ".join(PARAGRAPHS[:1] * paragraphs)
    assert page(in_site(f"<p>{text}<ul>{links}</ul>")).body == "\n\n".join([text, *names])


@pytest.mark.parametrize("name", ["post", "comment", "message"])
def test_every_post_of_a_forum_is_kept(page, name):
    texts = [f"{PARAGRAPHS[n % 3]} That was in {1990 + n}." for n in range(20)]
    posts = "".join(
        f"<div class={name}><div><a href=/u>user</a> wrote</div><div>{text}</div></div>"
        for text in texts
    )
    body = page(in_site(posts)).body
    assert [text for text in texts if text not in body] == []
    assert "Section number" not in body


def test_a_shop_keeps_its_goods_and_prices(page):
    goods = [(f"Rubber boots, size {size}", f"{size}.99 €") for size in range(20, 50)]
    cards = "".join(f"<div><h3><a href=/g>{name}</a></h3><p>{cost}</div>" for name, cost in goods)
    assert page(in_site(cards)).body == "\n\n".join(text for pair in goods for text in pair)


def test_text_without_spaces_is_content(page):
    text = "夜のうちに川が増水し、朝には低い牧草地が水に沈んだ。"
    assert page(in_site(f"<p>{text}" * 12)).body == "\n\n".join([text] * 12)


def test_comments_stay_out_of_a_short_article_however_long_they_are(page):
    comments = "".join(
        f"<p>{n}: I do not agree with a word of it, and never will." for n in range(15)
    )
    html = f"<article>{STORY}<p>{' '.join(PARAGRAPHS)}</article><div id=comments>{comments}</div>"
    assert page(html).body == f"{BODY}\n\n{' '.join(PARAGRAPHS)}"


def test_a_request_for_consent_is_no_content_however_long_it_is(page):
    purposes = "".join(
        f"<p>Purpose {n} lets us and our partners store small files." for n in range(60)
    )
    html = in_site(f"<h1>Flood</h1>{STORY}") + f"<div id=onetrust-consent-sdk>{purposes}</div>"
    assert page(html).body.removeprefix("Flood\n\n") == BODY


def test_a_page_about_consent_keeps_its_text(page):
    assert BODY in page(in_site(f"<div class=gdpr><h1>Consent</h1>{STORY}</div>")).body
    assert BODY in page(in_site(f"<h1>Law</h1><main><section id=consent>{STORY}</main>")).body


def test_a_reply_does_not_repeat_the_post_that_it_quotes(page):
    post = " ".join(PARAGRAPHS)
    html = f"<div>{post}</div><div><blockquote>{post}</blockquote>{STORY}</div>"
    assert page(html).body == f"{post}\n\n{BODY}"


def test_options_with_one_description_each_keep_it(page):
    text = " ".join(PARAGRAPHS)
    html = f"<dl><dt>high<dd>{text}<dt>low<dd>{text}</dl>"
    assert page(html).body == f"high\n\n{text}\n\nlow\n\n{text}"


def test_a_table_of_contents_under_its_own_title_is_kept(page):
    names = [f"{n}. The floods of the year {1900 + n}" for n in range(150)]
    links = "".join(f"<dt><a href=/r>{name}</a></dt>" for name in names)
    body = page(f"<h1>Floods</h1>{STORY}<div><p><b>Contents</b></p><dl>{links}</dl></div>").body
    assert body.endswith("\n\n".join(names))
