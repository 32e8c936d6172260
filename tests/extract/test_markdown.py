"""A CommonMark parser with tables reads back the page's structure, and its text as text."""

from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from indexer.extract.html.content import html_content
from indexer.extract.html.page_text import whole_text
from indexer.extract.html.tree import parse
from indexer.extract.markdown import escaped
from indexer.extract.options import MARKDOWN

PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])


def markdown_of(html):
    return whole_text(parse(html.encode(), text_only=True).tree, html.encode(), MARKDOWN).body


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h1>Flood</h1><p>It rained.<h4>C #</h4>", "# Flood\n\nIt rained.\n\n#### C \\#"),
        ("<ul><li>a<ol start=3><li>b<li>c</ol><li>d</ul>", "- a\n\n  3. b\n  4. c\n- d"),
        ("<ol><li value=4>a<li><img><li>b</ol>", "4. a\n6. b"),
        ("<ol reversed start=2><li>a<li>b</ol><ol reversed><li>c", "2. a\n1. b\n\n* c"),
        ("<p><code>a</code> <code>b</code><code>c</code>", "`a` `bc`"),
        ("<p><math alttext=a></math> <math alttext=b></math>", "$a$ $b$"),
        ("<ul><li>a</li><ul><li>b</ul></ul>", "- a\n  - b"),
        ("<blockquote><p>a<p>b<br>c</blockquote>", "> a\n>\n> b  \n> c"),
        ("<pre><code class=language-py>a\n\n  ```</code></pre>", "````py\na\n\n  ```\n````"),
        ("<pre><div>a</div><div> b</div></pre>", "```\na\n b\n```"),
        ("<table><tr><th>a|b<th>c<tr><td><td>1", "| a\\|b | c |\n| --- | --- |\n|  | 1 |"),
        ("<p>Run <code>a*b</code>, <del>not c</del>", "Run `a*b`, ~~not c~~"),
        ("<p>$5 for <math alttext='a<b'></math>", "\\$5 for $a< b$"),
        ("<math display=block alttext=x_1></math>", "$$x_1$$"),
        ("<p>snake_case, 5 < 6 & #7 cost $8 [1]", "snake_case, 5 < 6 & #7 cost $8 [1]"),
        ("<h2>a<p>b<p>c<p>d", "a\n\nb\n\nc\n\nd"),
    ],
)
def test_markdown(html, markdown):
    assert markdown_of(html) == markdown


def test_only_the_body_is_markdown():
    html = b"<nav>Home</nav><h1>Flood</h1><ul><li>Hay was *lost*.</ul>"
    plain, marked = html_content(html), html_content(html, MARKDOWN)
    assert marked.body == "# Flood\n\n- Hay was \\*lost\\*."
    assert marked._replace(body=plain.body, text_format=plain.text_format) == plain


SIGNS = [*"\\`*_~[]()<>&;#-+=:|!.$1aé ", "amp", "---", "<b>", "1. "]
TEXTS = st.lists(st.sampled_from(SIGNS), min_size=1, max_size=8).map("".join).filter(str.strip)
TEXTS = TEXTS.map(lambda text: escape(" ".join(text.split())))


def element(tag, parts, most=3):
    return st.lists(parts, min_size=1, max_size=most).map(lambda p: f"<{tag}>{''.join(p)}</{tag}>")


def row(tag):
    return st.builds(f"<tr><{tag}>{{}}</{tag}><{tag}>{{}}</{tag}></tr>".format, TEXTS, LINES)


LINES = TEXTS | st.builds("{} <code>{}</code> {}".format, TEXTS, TEXTS, TEXTS)
LEAVES = st.one_of(
    st.builds("<{0}>{1}</{0}>".format, st.sampled_from(["p", "h1", "h3", "h6"]), LINES),
    st.builds("<p>{}<br>{}</p>".format, LINES, LINES),
    st.builds("<pre><code>{}\n\n  {}</code></pre>".format, TEXTS, TEXTS),
    st.builds("<table>{}{}</table>".format, row("th"), row("td")),
)
BLOCKS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        element("blockquote", inner), *(element(tag, element("li", inner)) for tag in ("ul", "ol"))
    ),
    max_leaves=6,
)


def structure(html):
    """Tags and words. A parser leaves out the paragraphs of a tight list."""

    def parts(node):
        for child in node.iter(True):
            if child.is_text_node:
                yield from child.text().split()
            elif child.tag in ("thead", "tbody") or (child.tag, node.tag) == ("p", "li"):
                yield from parts(child)
            else:
                yield child.tag, list(parts(child))

    return list(parts(LexborHTMLParser(html).body))


@settings(derandomize=True, deadline=None, max_examples=250, database=None)
@given(st.lists(BLOCKS, min_size=1, max_size=3).map("".join))
def test_any_structure_reads_back(html):
    assert structure(PARSER.render(markdown_of(html))) == structure(html)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from([*SIGNS, "\n", "\n\n", "\t", "    "]), max_size=12).map("".join))
def test_any_plain_text_reads_back(text):
    read = structure(PARSER.render(escaped(text)))
    assert {tag for tag, _ in read} <= {"p"}
    assert [word for _, words in read for word in words] == text.split()
