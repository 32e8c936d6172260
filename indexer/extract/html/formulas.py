"""Leaves each formula in a page once, as TeX in a `math` element.

KaTeX, MathJax and MediaWiki write a formula up to three times: drawn, as MathML and as TeX.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from indexer.extract.text import squeeze

_WRAPPERS = ".katex-display, .katex, .mwe-math-element, mjx-container"
_PICTURES = "img.latex[alt], img.tex[alt], img.math[alt], .math > img[alt], .math > p > img[alt]"
_SOURCES = 'script[type^="math/tex"]'
_TYPED = ".math, .math-container, .arithmatex, .math-tex, .mathjax"
_DELIMITED = re.compile(r"\$\$(.+)\$\$|\\\[(.+)\\\]|\$(.+)\$|\\\((.+)\\\)|(\\begin\{.+\})")
_STYLED = re.compile(r"\{\\(?:display|text)style (.*)\}")
_TEX_SIGNS = re.compile(r"[#$%&_{}]")
_MAX_DEPTH = 50
_FORMS = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msub": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "msup": "{}^{{{}}}",
    "munder": r"\underset{{{1}}}{{{0}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
}
_ENCLOSING = {
    "mfenced": ("(", ",", ")"),
    "msqrt": (r"\sqrt{", "", "}"),
    "mtable": (r"\begin{matrix}", r" \\ ", r"\end{matrix}"),
    "mtext": (r"\text{", "", "}"),
    "mtr": ("", " & ", ""),
}
# For function application, times, a separator and plus.
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065), " ")


def write_formulas_once(tree: LexborHTMLParser) -> None:
    for script in tree.css(_SOURCES):
        while (drawn := script.prev) and _is_drawn_by_mathjax(drawn):
            drawn.decompose(recursive=False)
        _replace(tree, script, script.text(), "display" in (script.attributes["type"] or ""))
    done: set[int] = set()
    for node in tree.css(f"{_WRAPPERS}, math"):
        if node.mem_id not in done and (inner := node.css(f"{_WRAPPERS}, math")):
            done.update(each.mem_id for each in inner)
            if math := next((each for each in inner if each.tag == "math"), None):
                _replace(tree, node, _tex_of(math), math.attributes.get("display") == "block")
    for picture in tree.css(_PICTURES):
        _replace(tree, picture, picture.attributes["alt"] or "", False)
    for node in tree.css(_TYPED):
        has_text_alone = all(child.is_text_node for child in node.iter(True))
        if has_text_alone and (found := _DELIMITED.fullmatch(squeeze(node.text()))):
            _replace(tree, node, found[found.lastindex or 0], found.lastindex not in (3, 4))


def _is_drawn_by_mathjax(node: LexborNode) -> bool:
    return node.is_element_node and "MathJax" in (node.attributes.get("class") or "")


def _replace(tree: LexborHTMLParser, node: LexborNode, tex: str, stands_alone: bool) -> None:
    tex = squeeze(tex)
    if styled := _STYLED.fullmatch(tex):
        tex = styled[1]
    formula = tree.create_node("math")
    formula.attrs["alttext"] = tex
    formula.insert_child(tex)
    if stands_alone or node.tag == "div":
        holder = tree.create_node("div")
        holder.insert_child(formula)
        formula = holder
    node.insert_before(formula)
    node.decompose(recursive=False)


def _tex_of(math: LexborNode) -> str:
    notes = (each for each in math.css("annotation") if "tex" in _encoding(each))
    tex = next((each.text() for each in notes), "") or math.attributes.get("alttext")
    return tex or _converted(math, 0).translate(_INVISIBLE)


def _encoding(node: LexborNode) -> str:
    return (node.attributes.get("encoding") or "").lower().removeprefix("text/")


def _converted(node: LexborNode, depth: int) -> str:
    """MathML as TeX, in which a fraction or a power keeps its meaning."""
    tag = node.tag or ""
    if node.is_text_node or depth > _MAX_DEPTH:
        return _TEX_SIGNS.sub(r"\\\g<0>", node.text())
    if not node.is_element_node or tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    children = (each for each in node.iter(True) if each.is_element_node or each.text().strip())
    parts = [_converted(child, depth + 1) for child in children]
    form = _FORMS.get(tag, "")
    if form and len(parts) == 2 + (tag in ("msubsup", "munderover")):
        return form.format(*parts)
    opening, between, closing = _ENCLOSING.get(tag, ("", "", ""))
    return f"{opening}{between.join(parts)}{closing}"
