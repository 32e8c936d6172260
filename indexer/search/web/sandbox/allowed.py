"""The elements and attributes that a shown page keeps. None of them runs or fetches anything."""

import re

VOID = frozenset(("area", "br", "col", "hr", "img", "input", "wbr"))
_HTML = """
    a abbr acronym address article aside b bdi bdo big blockquote body button caption center cite
    code colgroup data dd del details dfn dialog dir div dl dt em fieldset figcaption figure font
    footer h1 h2 h3 h4 h5 h6 header hgroup html i ins kbd label legend li main map mark marquee
    menu meter nav nobr ol optgroup option p picture pre progress q rb rp rt ruby s samp search
    section select small span strike strong sub summary sup table tbody td textarea tfoot th thead
    time tr tt u ul var
"""
_SVG = """
    circle clippath defs ellipse g line lineargradient mask path polygon polyline radialgradient
    rect stop svg symbol text tspan
"""
_MATHML = """
    math mfrac mi mn mo mover mphantom mroot mrow ms mspace msqrt mstyle msub msubsup msup mtable
    mtd mtext mtr munder munderover semantics
"""
_ELEMENTS = VOID.union(_HTML.split(), _SVG.split(), _MATHML.split())
# A page's own elements do nothing without its scripts, and its styles may name them.
_CUSTOM = re.compile("[a-z][a-z0-9]*-[a-z0-9-]*")
_RENAMED = {"form": "div", "listing": "pre", "plaintext": "pre", "xmp": "pre"}

_UNSEEN = """
    annotation annotation-xml datalist desc foreignobject metadata noembed noframes script template
    title
"""
DROPPED = frozenset(_UNSEEN.split())
"""With their content. Any other element that is not allowed leaves its content behind."""
CONTROLS = ("button", "input", "select", "textarea")
UNMARKED = ("math", "select", "svg", "textarea")
"""A <mark> has no place inside these."""

PAINTS = frozenset(("clip-path", "fill", "mask", "stroke", "style"))
"""Attributes whose values are CSS."""
_OF_HTML = """
    abbr align alink alt bgcolor border bordercolor bottommargin cellpadding cellspacing checked
    class clear color cols colspan compact coords datetime dir face frame headers height hidden high
    hspace id label lang leftmargin link low marginheight marginwidth max min multiple name noshade
    nowrap open placeholder reversed rightmargin role rows rowspan rules scope selected shape size
    span start summary text title topmargin type valign value vlink vspace width
"""
_OF_SVG_AND_MATHML = """
    clip-rule cx cy d display displaystyle dx dy fill-opacity fill-rule font-family font-size
    font-weight gradienttransform gradientunits mathvariant offset opacity points
    preserveaspectratio r rx ry stop-color stop-opacity stroke-dasharray stroke-linecap
    stroke-linejoin stroke-opacity stroke-width text-anchor transform viewbox x x1 x2 y y1 y2
"""
_ATTRIBUTES = PAINTS.union(_OF_HTML.split(), _OF_SVG_AND_MATHML.split())
_DESCRIBING = re.compile("(?:aria|data)-[a-z0-9_-]+")


def element_for(tag: str) -> str | None:
    """The name under which an element is shown, if it is."""
    return tag if tag in _ELEMENTS or _CUSTOM.fullmatch(tag) else _RENAMED.get(tag)


def is_allowed(attribute: str) -> bool:
    return attribute in _ATTRIBUTES or bool(_DESCRIBING.fullmatch(attribute))
