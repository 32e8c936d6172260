"""What an element's tag, role, class and id say about the text in it, as bits."""

import re

_BY_WORD = {
    "navigation": "breadcrumb breadcrumbs masthead menu nav navbar navfooter navheader navigation "
    "pager pagination search skip toolbar",
    "footer": "contentinfo copyright disclaimer footer",
    "comments": "comment commentlist comments respond",
    "related": "popular promo recommended related relatedposts trending",
    "sharing": "print share sharedaddy sharing social",
    "byline": "author bio byline meta tags",
    "caption": "caption credit",
    "advert": "ad ads advert advertisement advertising banner sponsor sponsored",
    "notice": "alertdialog cookie cookies cta dialog login modal newsletter overlay popup signup "
    "subscribe subscription",
    "consent": "consent cookiebot cookieconsent didomi gdpr onetrust usercentrics",
    "sidebar": "complementary sidebar",
    "form": "",
    "widget": "aside box card module side teaser widget",
    "details": "categories contact date info metadata postmetadata published time",
    "header": "head header headline title",
    "lead": "abstract description excerpt intro lead standfirst subtitle summary",
    "picture": "figure gallery image img media photo slide slider video",
    "content": "body content main text",
    "article": "article entry post story",
    "headline": "",
    "heading": "",
    "paragraph": "",
    "item": "",
    "cell": "",
    "code": "",
    "quotation": "blockquote quote",
    "landmark": "",
    "disclosure": "accordion answer collapse collapsed collapsible expand expandable expanded faq "
    "more panel readmore spoiler tab tabcontent tabpanel tabs toggle",
    "entrance": "animate animated reveal wow",
    "wrapper": "app container page root site wrap wrapper",
    "status": "alert confirmation empty error errors fail loading noscript success thank thanks "
    "tooltip warning",
    "former": "old strikethrough was",
    "icon": "icon icons symbols",
    "material": "material",
    "formula": "arithmatex latex math mathjax tex",
    "field": "",
    "scriptless": "",
    "hidden": "",
    "grid": "",
    "product": "pdp product products sku",
    "price": "amount price prices pricing",
    "review": "rating ratings review reviews stars testimonial testimonials",
    "purchase": "buy cart checkout delivery quantity shipping variant wishlist",
    "message": "cooked forum message messages postbody replies reply thread topic",
    "signature": "sig signature",
    "user": "avatar member poster profile user username",
    "action": "action actions btn button buttons controls tools vote",
    "specification": "attribute attributes detail details feature features spec specification "
    "specifications specs",
    "edited": "doc docs documentation editor markdown prose rich richtext rte wysiwyg",
    "hero": "hero jumbotron",
    "filter": "facet facets filter filters sort",
    "contents": "toc",
    "collection": "carousel collection grid items list results",
    "folded": "dropdown hidden hide mobile sr visually",
    "margin": "bottom foot left right",
    "latest": "last latest news recent",
}
_BY_TAG = {
    "navigation": "nav",
    "footer": "footer",
    "caption": "figcaption",
    "notice": "dialog",
    "sidebar": "aside",
    "form": "form select textarea",
    "details": "address time",
    "header": "header",
    "picture": "figure",
    "headline": "h1",
    "heading": "h2 h3 h4 h5 h6",
    "paragraph": "p",
    "item": "dd dt li",
    "cell": "td th",
    "code": "listing plaintext pre xmp",
    "quotation": "blockquote",
    "landmark": "article main",
    "field": "input",
    "scriptless": "noscript",
}
MARKS = tuple(_BY_WORD)
FURNITURE_MARKS = MARKS.index("widget")
"""So many of the first marks tell what surrounds content."""
FURNITURE = (1 << FURNITURE_MARKS) - 1
# Such a class tells what an element has or is about (`has-sidebar`, `tag-cookies`), not what it is.
TRAITS = (b"category", b"has", b"no", b"tag", b"with")


def bits(marks: str) -> int:
    return sum(1 << MARKS.index(mark) for mark in marks.split())


def _bits(names_by_mark: dict[str, str]) -> dict[str, int]:
    return {
        name: 1 << MARKS.index(mark)
        for mark, names in names_by_mark.items()
        for name in names.split()
    }


TAG_MARKS = _bits(_BY_TAG)
WORD_MARKS = _bits(_BY_WORD)

_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")
_TRAIT = re.compile(rf"(?<![^\0- ])(?:{b'|'.join(TRAITS).decode()})[-_][^\0- ]*")


def marks_of(names: str) -> int:
    marks = 0
    for word in _WORD.findall(_TRAIT.sub("", names)):
        marks |= WORD_MARKS.get(word.lower(), 0)
    return marks
