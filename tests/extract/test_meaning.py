"""Text keeps the meaning that a browser shows by place and style."""

import pytest

TEX = '<annotation encoding="application/x-tex">E=mc^2</annotation>'
MATHML = f"<math><semantics><mi>E</mi>{TEX}</semantics></math>"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>6</sup> m<sup>2</sup> 2<sup>n+1</sup>", "10^6 m^2 2^(n+1)"),
        ("10<sup>−3</sup>kg", "10^−3 kg"),
        ("the 1<sup>st</sup>, Acme<sup>®</sup> Bolt<sup>TM</sup>", "the 1st, Acme® Bolt™"),
        ("H<sub>2</sub>O and 101<sub>2</sub>", "H2O and 101_2"),
        ("in 1984<sup><a href=#n>2</a></sup>and later", "in 1984[2] and later"),
        ("tides<a href=#n><sup>12</sup></a>.", "tides[12]."),
        ("$19<sup>99</sup>", "$19.99"),
        ("<del>$20</del><ins>$15</ins>", "~~$20~~ $15"),
        ("<span style='text-decoration:line-through'>9 €</span> 7 €", "~~9 €~~ 7 €"),
        ("<span class=price-was>£8.00</span> £6.00", "~~£8.00~~ £6.00"),
        ("<span class=compare-price>£8.00</span> <i class=old-town>$5</i>", "£8.00 $5"),
        ("<span class=price--strike-highlight>£98</span>", "£98"),
        ("<span>ISBN-10</span><span>054410305X</span>", "ISBN-10 054410305X"),
        (
            "e<sup>ix</sup>, x<sup>a</sup>, XIX<sup>e</sup>, M<sup>me</sup>",
            "e^(ix), x^a, XIXe, Mme",
        ),
        ("year\x14Ireland", "year Ireland"),
        ("<span class=old>Old Town</span>", "Old Town"),
        ("<a href=1>red</a><a href=2>green</a>", "red green"),
        ("<span>Colour:</span><span>Red</span>", "Colour: Red"),
        ("<span>W</span><span>ord</span> i<b>Phone</b> <a href=1>link</a>s", "Word iPhone links"),
        ("<span>東京</span><span>都</span>", "東京都"),
        ("\uf09a Share <i class=material-icons>arrow_back</i>", "Share"),
        ("\ue001" * 20, "\ue001" * 20),
        ("one<br><br>two", "one\n\ntwo"),
    ],
)
def test_inline_text(page, html, text):
    assert page(f"<p>{html}").full_body == text


@pytest.mark.parametrize(
    ("html", "tex"),
    [
        (f"<span class=katex><span>{MATHML}</span><span>E=mc2</span></span>", "E=mc^2"),
        (f"<span class=mwe-math-element><span hidden>{MATHML}</span><img alt=x></span>", "E=mc^2"),
        ("<span class=MathJax>x2</span><script type=math/tex>x^2</script>", "x^2"),
        ("<img class=latex alt='a+b'>", "a+b"),
        (r"<span class=math>\(a_1\)</span>", "a_1"),
        (
            "<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>",
            r"\frac{1}{x^{2}}",
        ),
    ],
)
def test_a_formula_stands_once_as_tex(page, html, tex):
    assert page(f"<p>So {html} holds.").full_body == f"So {tex} holds."


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("<tr><th><th>2023<th>2024<tr><td>Hay<td><td>7", "\t2023\t2024\nHay\t\t7"),
        ("<tr><td colspan=2>a<td>b<tr><td>c<td>d<td>e", "a\t\tb\nc\td\te"),
        ("<tr><td rowspan=2>a<td>b<tr><td>c", "a\tb\n\tc"),
        ("<caption>Yield</caption><tr><th>a<th><p>b<p>c", "Yield\n\na\tb c"),
        ("<tr><td>a<td colspan=9999>b<tr><td>c<td>d", "a\tb\nc\td"),
    ],
)
def test_a_row_of_data_is_one_line_with_its_columns(page, rows, text):
    assert page(f"<table>{rows}</table>").full_body == text


def test_a_table_that_lays_a_page_out_keeps_its_paragraphs(page):
    html = "<table><tr><td><p>Menu<p>Links<td><h1>Flood</h1><p>It rained.</table>"
    assert page(html).full_body == "Menu\n\nLinks\n\nFlood\n\nIt rained."
