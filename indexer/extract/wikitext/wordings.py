"""What well-known templates show. Their definitions are programs, which are not run."""

import re
from collections.abc import Callable

from indexer.extract.wikitext.marks import BREAK, PIPE

_NAMED = re.compile(r"\s*+([\w -]++)=")
_NUMBER = re.compile(r"[-−+±]?[0-9.,][0-9.,/+ ]*+")
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(?:-[A-Za-z]++)*+")
_NOT_WORDS = re.compile(r"://|^#|\.\w{3,4}$|[0-9](?:px|em)$")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_MONTH_BY_NUMBER = {str(number): name for number, name in enumerate(_MONTHS, 1)}
_RANGE_WORDS = {"-": "–", "–": "–", "x": " × ", "×": " × ", "+/-": " ± ", "±": " ± "} | {
    written: f" {word} " for word in ("to", "and", "or", "by") for written in (word, f"{word}(-)")
}
_UNITS = {"C": "°C", "F": "°F", "sqmi": "sq mi", "sqft": "sq ft", "cuft": "cu ft"}
_SCALED_UNIT = re.compile(r"e(3|6|9|12)(?=\D)")
_SCALES = {"3": "thousand ", "6": "million ", "9": "billion ", "12": "trillion "}


class Arguments:
    def __init__(self, name: str, written: str) -> None:
        self.name = name
        self.named: dict[str, str] = {}
        self.values: list[str] = []
        for argument in written.split("|") if written else ():
            if "=" in argument and (key := _NAMED.match(argument)):
                self.named[key[1].strip().lower()] = argument[key.end() :].strip()
            else:
                self.values.append(argument.strip())
        while (value := self.named.get(str(len(self.values) + 1))) is not None:
            self.values.append(value)

    def __getitem__(self, place: int) -> str:
        return self.values[place] if place < len(self.values) else ""

    def any_of(self, *names: str) -> str:
        return next(filter(None, map(self.named.get, names)), "")


Wording = Callable[[Arguments], str]


def guess(arguments: Arguments) -> str:
    """For an unknown template inside a sentence: its first words, or a number with its unit."""
    values = [value for value in arguments.values if value]
    if len(values) > 1 and _LANGUAGE_CODE.fullmatch(values[0]):
        del values[0]
    if not values or _NOT_WORDS.search(values[0]):
        return ""
    return " ".join(values[:3] if _NUMBER.fullmatch(values[0]) else values[:1])


def _fixed(text: str) -> Wording:
    return lambda _: text


def _first(before: str = "", after: str = "") -> Wording:
    return lambda arguments: before + arguments[0] + after if arguments[0] else before.strip("([⟨")


def _last(arguments: Arguments) -> str:
    return arguments.any_of("text") or next(filter(None, reversed(arguments.values)), "")


def _joined(separator: str) -> Wording:
    return lambda arguments: separator.join(filter(None, arguments.values))


def _term(arguments: Arguments) -> str:
    return arguments[2] or arguments[1] or arguments[0]


def _measure(arguments: Arguments) -> str:
    """The quantity as it is given, without its conversion."""
    words, place = arguments[0], 1
    while place <= 6 and arguments[place] in _RANGE_WORDS:
        words += _RANGE_WORDS[arguments[place]] + arguments[place + 1]
        place += 2
    words += " " + _unit(arguments[place])
    # As in 6 ft 2 in. A number with no unit after it is a precision.
    if _NUMBER.fullmatch(arguments[place + 1]) and arguments[place + 2].isalpha():
        words += f" {arguments[place + 1]} {_unit(arguments[place + 2])}"
    return words


def _unit(code: str) -> str:
    scale = _SCALED_UNIT.match(code)
    unit = code[scale.end() :] if scale else code
    return (_SCALES[scale[1]] if scale else "") + _UNITS.get(unit, unit)


def _value(arguments: Arguments) -> str:
    error = f" ± {arguments[1]}" if _NUMBER.fullmatch(arguments[1]) else arguments[1]
    power = f"×10^{arguments.named['e']}" if "e" in arguments.named else ""
    per = arguments.any_of("up", "upl")
    unit = arguments.any_of("u", "ul") + (per and f"/{per}")
    return f"{arguments[0]}{error}{power} {unit}".strip()


def _fraction(arguments: Arguments) -> str:
    if arguments[2]:
        return f"{arguments[0]} {arguments[1]}/{arguments[2]}"
    return f"{arguments[0]}/{arguments[1]}" if arguments[1] else f"1/{arguments[0]}"


def _date(arguments: Arguments) -> str:
    year, month, day = arguments[0], arguments[1], arguments[2].lstrip("0")
    month = _MONTH_BY_NUMBER.get(month.lstrip("0"), month)
    if day and (arguments.any_of("mf") or arguments.any_of("df").lower() == "us"):
        return f"{month} {day}, {year}"
    return " ".join(filter(None, (day, month, year)))


def _as_of(arguments: Arguments) -> str:
    start = "as of " if arguments.any_of("lc") else "As of "
    return arguments.any_of("alt") or ("" if arguments.any_of("bare") else start) + _date(arguments)


def _old_style_date(arguments: Arguments) -> str:
    return f"{arguments[0]} (O.S. {arguments[2]}) {arguments[1]}"


def _place(arguments: Arguments) -> str:
    if arguments.any_of("display") in ("title", "t"):
        return ""
    words, signs = [], iter("°′″")
    for value in arguments.values:
        if value in ("N", "S", "E", "W"):
            words.append(value + " ")
            signs = iter("°′″")
        elif _NUMBER.fullmatch(value):
            words.append(value + next(signs, ""))
    if not any(word.endswith(" ") for word in words):
        return ", ".join(arguments.values[:2])
    return "".join(words).strip()


def _glossed(arguments: Arguments) -> str:
    first, *others = [value for value in arguments.values[:3] if value] or [""]
    return f"{first} ({', '.join(others)})" if others else first


def _ship(arguments: Arguments) -> str:
    return f"{arguments.name.upper()} {arguments[0]}"


def _numbered(arguments: Arguments) -> str:
    return f"{arguments.name} {arguments[0]}"


def _sounds(arguments: Arguments) -> str:
    labels = ("lang", "local", "pron", "also", "US", "UK", "CA", "AU", "NZ", "icon")
    sounds = "".join(value for value in arguments.values if value not in labels)
    return sounds and f"/{sounds.replace('_', ' ')}/"


def _transcription(arguments: Arguments) -> str:
    coded = arguments.name == "ipa" and arguments[1] and _LANGUAGE_CODE.fullmatch(arguments[0])
    return arguments[1 if coded else 0]


def _quotation(arguments: Arguments) -> str:
    text = arguments.any_of("text", "quote", "quotetext", "passage") or arguments[0]
    return BREAK + text + BREAK


def _list(arguments: Arguments) -> str:
    return f"\n{_last(arguments)}\n"


def _items(arguments: Arguments) -> str:
    return BREAK + BREAK.join(arguments.values) + BREAK


def _episode(arguments: Arguments) -> str:
    """A row of a table, and nearly all that a list of episodes says."""
    title = arguments.any_of("title", "rtitle", "englishtitle")
    row = "; ".join(filter(None, (title, arguments.any_of("shortsummary"))))
    return f"\n\n{row}\n\n"


def _work(arguments: Arguments) -> str:
    """A cited work outside a note, as in a list of someone's books."""
    author = arguments.any_of("author", "author1", "authors") or " ".join(
        (arguments.any_of("first", "first1"), arguments.any_of("last", "last1"))
    )
    parts = author.strip(), arguments.any_of("title"), arguments.any_of("year")
    return ", ".join(filter(None, parts)) if parts[1] else ""


_WORDINGS: dict[str, Wording | None] = {
    "nowrap|nobr|nobreak|no wrap|small|smaller|big|larger|large|midsize|huge|em|strong|sub|sup|u"
    "|nobold|noitalic|smallcaps|small caps|sc|center|centre|math|mvar|var|code|mono|kbd|samp|abbr"
    "|tooltip|vanchor|visible anchor|not a typo|sic|unicode|polytonic|flag|flagu|flagcountry|vr"
    "|formatnum:|lc:|uc:|lcfirst:|ucfirst:|#formatdate:|#dateformat:|nts|ntsh|railgauge|track gauge"
    "|ill|interlanguage link|nihongo2|term|taxlink|vern|usex|enpr"
    "|n-g|non-gloss definition": _first(),
    "lang|rtl-lang|langue|transl|transliteration|script|resize|color|colour|font color|font|sort"
    "|w|ux|longitem": _last,
    "l|m|link|mention": _term,
    "t|t+|t-check|t+check": lambda arguments: arguments[1],
    "langx": lambda arguments: ", ".join(filter(None, arguments.values[1:])),
    "convert|cvt": _measure,
    "val": _value,
    "frac|sfrac|fraction": _fraction,
    "birth date|birth date and age|death date|death date and age|start date|start date and age"
    "|end date|dts|film date|bda|dob": _date,
    "as of": _as_of,
    "oldstyledate": _old_style_date,
    "date|date-|unité|nombre|sortname|bibleref|bibleverse|nuclide|nuclide2|harvnb|harvtxt"
    "|ship|music": _joined(" "),
    "coord": _place,
    "nihongo|nihongo3": _glossed,
    "zh": lambda arguments: ", ".join(
        filter(None, [arguments[0], *map(arguments.named.get, "cstp")])
    ),
    "chem|chem2|linktext": _joined(""),
    "respell": _joined("-"),
    "keypress|key press": _joined("+"),
    "hlist|ubl|unbulleted list": _joined(", "),
    "ipac-en": _sounds,
    "ipa|ipaslink|ipablink|ipa link": _transcription,
    "uss|hms|hmas|hmcs|rms|ss|mv|sms": _ship,
    "vol.|p.|pp.|no.": _numbered,
    "circa|c.|ca": _first("c. "),
    "floruit|fl.": _first("fl. "),
    "us$|usd": _first("US$"),
    "e": _first("×10^"),
    "angbr": _first("⟨", "⟩"),
    "gloss|qualifier|sense": _first("(", ")"),
    "quote|blockquote|quotation|cquote|bquote|quote box|poem quote|zitat|цитата": _quotation,
    "plainlist|plain list|flatlist|columns-list|column-list": _list,
    "bulleted list|ordered list": _items,
    "episode list|episode list/sublist|japanese episode list": _episode,
    "episode table": lambda arguments: arguments.any_of("episodes"),
    "cite book|cite journal|cite web|cite news|cite encyclopedia|cite magazine|citation": _work,
    "nbsp|spaces|space|thinsp|sp|br|break|-|clear": _fixed(" "),
    "ndash|en dash|--": _fixed("–"),
    "mdash|mdashb|em dash": _fixed("—"),
    "snd|snds|spnd|sndash|spaced ndash|spaced en dash": _fixed(" – "),
    "dot|·|•|middot|bull": _fixed(" · "),
    "...": _fixed("…"),
    "eqm": _fixed("⇌"),
    "'|`": _fixed("&#39;"),
    "'s": _fixed("&#39;s"),
    "' \"": _fixed('&#39;"'),
    "\" '": _fixed('"&#39;'),
    '-"': _fixed('"'),
    "=": _fixed("&#61;"),
    "pipe": _fixed("&#124;"),
    "!": _fixed(PIPE),
    "!!": _fixed(PIPE * 2),
    # Notes and ornaments, which a guess would take for words. So is an age, which needs a clock.
    "r|rp|ref|refn|note|efn|notetag|cn|fact|citation needed|clarify|dubious|anchor|flagicon|legend"
    "|audio|age|inflation|inflation-fn|etyl|pad|google books|wayback|webarchive": None,
}
_BY_NAME = {name: wording for names, wording in _WORDINGS.items() for name in names.split("|")}
_BY_PREFIX: dict[str, Wording | None] = {
    "lang-": _joined(", "),
    "ipa-": _first("[", "]"),
    "script/": _first(),
    "l/": _first(),
    "quote-": _quotation,
    **dict.fromkeys(("sfn", "harv", "efn", "cite ", "infobox")),
}


def wording_of(name: str) -> Wording | None:
    """None for a template that shows nothing. A parser function's name ends with its colon."""
    if name in _BY_NAME or name.endswith(":"):
        return _BY_NAME.get(name)
    return next((each for start, each in _BY_PREFIX.items() if name.startswith(start)), guess)
