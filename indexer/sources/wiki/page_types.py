"""A page's type: by its namespace's number, which all wikis share, and for lists by the title."""

import re
from functools import cache

from indexer.document.wiki import PageType

_BY_NAMESPACE = {
    4: PageType.PROJECT,
    6: PageType.FILE,
    10: PageType.TEMPLATE,
    14: PageType.CATEGORY,
    118: PageType.DRAFT,
}
# Where the word may begin a name, as of a party's list, what follows it is part of the rule.
_LIST_TITLES = {
    "en": r"Lists? of ",
    "af": r"Lys(?:te)? van ",
    "ar arz": r"(?:قائمة|قوائم|ليسته) ",
    "az": r".* siyahısı(?: \(.*\))?$",
    "be": r"Сь?піс ",
    "bg": r"Списъ[кц]и? ",
    "bn": r".* তালিকা(?: \(.*\))?$",
    "bs hr sh sr": r"(?:Popis|Spisak|Списак) ",
    "ca": r"Llist(?:a|es) d",
    "cs": r"Seznamy? ",
    "cy": r"Rhestr ",
    "da nb nn no": r"Lister? over ",
    "de": r"Listen? ",
    "el": r"Κατάλογος ",
    "eo": r"Listo de ",
    "es gl pt": r"Listas? d",
    "et": r".* loend(?: \(.*\))?$",
    "eu": r"Zerrenda:|.* zerrenda$",
    "fa": r"فهرست[ \u200c]",
    "fi": r"Luettelo ",
    "fr": r"Listes? ",
    "he": r"רשימת ",
    "hi": r".* सूची(?: \(.*\))?$",
    "hu": r".* listája(?: \(.*\))?$",
    "hy": r".* ցանկ(?: \(.*\))?$",
    "id": r"Daftar ",
    "it": r"(?:List[ae]|Elenco) d",
    "ja": r".+一覧(?: \(.*\))?$",
    "ko": r".+ 목록(?: \(.*\))?$",
    "lt": r"Sąrašas:|.* sąrašas$",
    "lv": r".* (?:uzskaitījums|saraksts)$",
    "mk ru uk": r"Спис(?:ок|ки) ",
    "ms": r"Senarai ",
    "nl": r"Lijst(?:en)? (?:van|met|der) ",
    "pl": r"Lista ",
    "ro": r"List[aăe] ",
    "sk": r"Zoznam ",
    "sl": r"Seznam ",
    "sv": r"List(?:a|or) över ",
    "th": r"รายชื่อ|รายการ",
    "tr": r".* listesi(?: \(.*\))?$",
    "ur": r"فہرست |.* فہرست$",
    "vi": r"Danh sách ",
    "yue zh": r".+(?:列表|一覽|一览|名单|名單)(?: \(.*\))?$",
}


def page_type_of(title: str, namespace: int, redirects: bool, language: str) -> PageType:
    if redirects:
        return PageType.REDIRECT
    if namespace:
        return _BY_NAMESPACE.get(namespace, PageType.OTHER)
    return PageType.LIST if _list_title(language).match(title) else PageType.ARTICLE


@cache
def _list_title(language: str) -> re.Pattern[str]:
    """A wiki in a language without a rule may follow a neighbour's."""
    code = language.partition("-")[0]
    own = [rule for codes, rule in _LIST_TITLES.items() if code in codes.split()]
    return re.compile("|".join([*own, _LIST_TITLES["en"]] if own else _LIST_TITLES.values()))
