"""The words that only make a question of a query.

Answers seldom have them, so BM25 takes them for rare and telling. Lucene's stop words lack these.
"""

import re
from collections.abc import Sequence

from indexer.document.languages import UNKNOWN

_WORDS = {
    "ar": "متى أين اين كم كيف ماذا لماذا ماهو ماهي هل",
    "cs": "kolik jaký jaká jaké kým čím",
    "de": "wann warum wer wem wen wessen wieso weshalb wieviel wieviele wofür womit wodurch woher",
    "el": "πότε πόσο πόσοι πόσες πόσα ποιον ποιου πού πώς γιατί",
    # WHO is a name, and so only the usual spellings of a word count.
    "en": "what which who whom whose when where why how do does did",
    "es": "cuál cuáles quién quiénes cuándo dónde cómo cuánto cuánta cuántos cuántas",
    "fr": "quoi où quand comment pourquoi combien lequel laquelle est-ce qu'est-ce",
    "hi": "क्या कौन कब कहाँ कहां क्यों कैसे कितना कितने कितनी किस किन किसने किसके किसका किसकी किसे",
    "it": "quale quali quando cosa",
    "ko": "무엇 무엇인가요 무엇입니까 어떻게 어떤 언제 어디 어디에 어디서 누가 누구 왜",
    "nl": "welk welke waar wanneer waarom hoeveel",
    "pl": "co kto kiedy gdzie dlaczego jak jaki jaka jakie ile czy czym",
    "pt": "quais onde quanto quanta quantos quantas porquê",
    "ro": "cine când unde cum câți câte cât câtă",
    "ru": "каков какова каково каковы какое какие каким каком какого какую каких сколько почему",
    "tr": "nedir neydi nelerdir kimdir kimdi hangisi hangisidir kaç kaçtır neyi neye neresi",
    "uk": "що хто коли де чому як який яка яке які скільки чи",
    UNKNOWN: "gì nào đâu nhiêu",  # Vietnamese.
}
_WITHIN_WORDS = {
    "ja": "ですか ますか でしょうか どのように どうやって なぜ どこ いつ",
    "th": "อะไร ใคร เมื่อไร เมื่อไหร่ เมื่อใด ที่ไหน ที่ใด อย่างไร ทำไม เท่าไร เท่าไหร่ เท่าใด",
    "zh": "为什么 為什麼 什么 什麼 如何 怎么 怎麼 怎样 哪些 哪个 哪里 哪 谁 誰 多少 吗 嗎",
}
_MARKS = ("?", "؟", ";")
_LEAST_WORDS, _LEAST_WORDS_UNMARKED = 4, 6
_PATTERNS = {
    **{
        suffix: re.compile(
            rf"^[¿(]?(?:{'|'.join((*words.split(), *map(str.capitalize, words.split())))})[?؟;,]*$"
        )
        for suffix, words in _WORDS.items()
    },
    **{suffix: re.compile("|".join(words.split())) for suffix, words in _WITHIN_WORDS.items()},
}


def without_question_words(words: Sequence[str], suffix: str) -> Sequence[str]:
    """Of the language with this suffix. In `SQL where clause`, such a word is the subject."""
    if not (pattern := _PATTERNS.get(suffix)):
        return words
    opens_as_one = len(words) >= _LEAST_WORDS_UNMARKED and pattern.match(words[0])
    ends_as_one = len(words) >= _LEAST_WORDS and words[-1].endswith(_MARKS)
    if not (opens_as_one or ends_as_one or suffix in _WITHIN_WORDS):
        return words
    return [part for word in words for part in pattern.split(word) if part] or words
