import pytest

from indexer.extract.wikitext.content import parse_wikitext

GERMAN = {"datei": 6, "kategorie": 14, "wikipedia": 4, "spezial": -1, "hilfe": 12}


def parse(source):
    return parse_wikitext(source, GERMAN, "Moon")


def blocks(source):
    return parse(source).text.split("\n\n")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("'''Bold''', ''italic'' and '''''both'''''.", "Bold, italic and both."),
        ("The ''Iliad'''s hero", "The Iliad's hero"),
        ("Dans l'''Iliade'' on lit", "Dans l'Iliade on lit"),
        ("One<ref name=a>{{cite web|title=T}}</ref> two<REF name=a /> three", "One two three"),
        ("One<!-- {{ [[ -->\n<!-- alone -->\ntwo", "One two"),
        ("<nowiki>{{a|[[b]]}} ''c'' &amp;</nowiki>", "{{a|[[b]]}} ''c'' &"),
        ("5&nbsp;km &ndash; &lt;b&gt; &amp;lt; &notes;", "5 km – <b> &lt; &notes;"),
        ("a < b, List<String> and c > d", "a < b, List<String> and c > d"),
        ('H<sub>2</sub>O, 10<sup>5</sup><br/><span style="a:b">m</span>', "H2O, 10^5 m"),
        ("See [https://example.org/?a=b the site] [http://example.org].", "See the site."),
        (r"If <math>\alpha^{2}</math> holds <math>\frac{1}{2}</math>.", "If α^2 holds."),
        ("Call f() or <source lang=c>g({{1}})</source>", "Call f() or g({{1}})"),
        ("__NOTOC__ __KEIN_INHALTSVERZEICHNIS__ __init__", "__init__"),
        ("-{zh-hans:计算机; zh-hant:電腦}-和-{A}-", "计算机和A"),
        ("Seen<includeonly> unseen</includeonly> {{{1|too}}}", "Seen too"),
        ("#WEITERLEITUNG [[Mond]]", "Mond"),
        ("[[*NSYNC]] sang", "*NSYNC sang"),
        ("", ""),
    ],
)
def test_markup_goes_and_words_stay(source, text):
    assert parse(source).text == text


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{{convert|1278|km|0|abbr=on}}", "1278 km"),
        ("{{Convert|5|to|10|C|F}}", "5 to 10 °C"),
        ("{{convert|6|ft|2|in|m}}", "6 ft 2 in"),
        ("{{cvt|3|e6acre|km2}}", "3 million acre"),
        ("{{lang|fr|''[[Paris|la ville]]''}}", "la ville"),
        ("{{lang-la|1=a = b|links=no}}", "a = b"),
        ("{{nowrap|{{math|1=E = mc}} {{small|[[A|b=c]]}}}}", "E = mc b=c"),
        ("{{birth date and age|1879|03|04|df=y}}", "4 March 1879"),
        ("{{as of|2008|5|lc=y}}", "as of May 2008"),
        ("{{formatnum: 3003}}", "3003"),
        ("{{frac|1|3|4}}", "1 3/4"),
        ("{{val|6.24|e=18|u=C}}", "6.24×10^18 C"),
        ("{{nihongo|sword|太刀|tachi}}", "sword (太刀, tachi)"),
        ("{{coord|12|30|N|69|W|type:isle}}", "12°30′N 69°W"),
        ("{{USS|Hornet|CV-12|6}}", "USS Hornet"),
        ("{{circa|3000}}", "c. 3000"),
        ("{{PAGENAME}}", "Moon"),
        ("{{Einheit|12|km}}", "12 km"),
        ("{{Fremdwort|la|luna|Mond}}", "luna"),
    ],
)
def test_a_sentence_keeps_what_a_template_holds(template, words):
    assert parse(f"It is {template} here.").text == f"It is {words} here."


@pytest.mark.parametrize(
    "source",
    [
        "{{Infobox moon\n| name = {{lang|la|Luna}}\n| a = ''b\n}}\n{{Main|Sky}}\nThe Moon shines.",
        "The Moon ({{audio|a.ogg|listen}}; {{x}}) shines.",
        "The Moon (({{x}})) [{{x}}] （{{x}}） shines {{citation needed|May}}.",
        "The Moon ''{{x}}'' shines.{{sfn|Doan|2007}}{{Beleg|Doan}}{{#if:a|b}}",
        "The Moon shines.\n{{DEFAULTSORT:Moon}}\n* {{dmoz|Science/Moon}}.\n[[fr:Lune]]",
    ],
)
def test_other_templates_leave_nothing_behind(source):
    assert parse(source).text == "The Moon shines."


def test_stranded_punctuation_goes():
    assert parse("Ada ({{x}}; born 1815, {{x}}), {{x}}, wrote.").text == "Ada (born 1815), wrote."


def test_paragraphs_items_and_headings_are_blocks():
    source = "One\r\nline.\n\nTwo.\n== ''Big'' [[sea]] ==\n* a\n#: b\n----\nEnd{{quote|Said.}}"
    assert blocks(source) == ["One line.", "Two.", "Big sea", "a", "b", "End", "Said."]
    assert parse(source).headings == ["Big sea"]


def test_an_arguments_name_may_have_capitals():
    assert blocks("{{Zitat|Text=Die [[Flut]] kommt.|Autor=N. N.}}") == ["Die Flut kommt."]


def test_a_table_gives_a_block_for_each_row():
    source = """<onlyinclude>{| class="wikitable"
|+ style="a:b" | Moons
! scope=col | Name !! Size
|- style="c:d"
| [[Io (moon)|Io]] || align=right | 3,643<br>km
|-
| colspan=2 {{yes}}
|
* big
{|
| inner
|}
|}</onlyinclude>
After."""
    assert blocks(source) == ["Moons", "Name; Size", "Io; 3,643 km", "big", "inner", "After."]


@pytest.mark.parametrize(
    "picture",
    [
        "[[File:a.jpg|thumb|upright=1.2|alt=A disc|The [[full moon]]|200px]]",
        "[[image:a|The [[full moon]]|left]]",
        "[[Datei:a.jpg|mini|hochkant=2|The {{nowrap|[[full moon]]}}]]",
        "[[Bild:a b.JPG|miniatur|The [[full moon]]|rechts]]",
        "[[Картинка:a.png|мини|The [[full moon]]|250п]]",
        "[[画像:a.svg|The [[full moon]]|サムネイル]]",
    ],
)
def test_a_caption_follows_its_paragraph_without_options(picture):
    content = parse(f"It is {picture} round.[[Bild:b.png|mini|20x20px]]")
    assert content.text == "It is round.\n\nThe full moon"
    assert content.links == [("full moon", "full moon")]


def test_a_gallery_gives_its_captions():
    source = "<gallery mode=packed>\nFile:a.jpg|Near [[side]]\nb.jpg\nc.jpg|alt=x|Far\n</gallery>"
    assert blocks(source) == ["Near side", "Far"]


def test_categories_are_distinct_names():
    content = parse(
        "[[Kategorie:Mond|*]] [[category: Natural_satellites ]] [[KATEGORIE:Mond|{{PAGENAME}}]]"
        "[[:Kategorie:Erde|Erde]] <!-- [[Category:No]] -->"
    )
    assert content.categories == ["Mond", "Natural satellites"]
    assert (content.text, content.links) == ("Erde", [("Kategorie:Erde", "Erde")])


@pytest.mark.parametrize(
    ("source", "links"),
    [
        ("[[bus]]es, [[Луна|лун]]ы", [("bus", "buses"), ("Луна", "луны")]),
        ("[[月]]は", [("月", "月")]),
        ("[[bus]]<nowiki/>es", [("bus", "bus")]),
        ("[[ a_b#Part |''the'' part]] [[#Here|here]]", [("a_b", "the part")]),
        ("[[AT&amp;T]] [[Caf%C3%A9|c]]", [("AT&T", "AT&T"), ("Café", "c")]),
        ("[[CSI: Miami|a]] [[It: Two|b]]", [("CSI: Miami", "a"), ("It: Two", "b")]),
        (
            "[[Wikipedia:About|a]] [[:Bild:a.png|b]]",
            [("Wikipedia:About", "a"), ("Bild:a.png", "b")],
        ),
        ("{{Infobox|a=[[Io]]|b=[[Sun|{{lang|la|Sol}}]]s}}", [("Io", "Io"), ("Sun", "Sols")]),
        ("<ref>[[Nature]]</ref>\n{|\n| [[Io]]\n|}", [("Nature", "Nature"), ("Io", "Io")]),
        ("[[de:Mond]] [[:fr:Lune]] [[wikt:moon|a]] [[Spezial:Suche]] [[Media:a.ogg|b]]", []),
        ("<nowiki>[[a]]</nowiki> <!-- [[b]] --> [[https://example.org c]]", []),
    ],
)
def test_links_to_this_wiki(source, links):
    assert parse(source).links == links


def test_links_to_other_wikis_keep_their_words():
    source = (
        "A [[wikt:moon|moon]], [[:fr:Lune|Lune]].\n[[zh-min-nan:Goe̍h]][[ceb:Bulan]][[simple:M]]"
    )
    assert parse(source).text == "A moon, Lune."


@pytest.mark.parametrize("table", ["{{Episode table|title=5|episodes=\n%s}}", "{|\n! Title\n%s|}"])
def test_a_list_of_episodes_keeps_titles_and_summaries(table):
    row = "{{Episode list\n|EpisodeNumber=1\n|Title=[[A|%s]]\n|ShortSummary=It ''rains''.\n}}\n"
    found = blocks(table % (row % "Pilot" + row % "Return"))
    assert found[-2:] == ["Pilot; It rains.", "Return; It rains."]
