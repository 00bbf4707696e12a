"""Words that change the number before them, and so can never be dropped as its unit."""

from functools import cache
from unicodedata import normalize

import regex

from studio.scoring import units

# These are applied. Every other scale word leaves the number unparsed.
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6}
SCALES |= {"billion": 10**9, "bn": 10**9, "trillion": 10**12}

# These are also units, but they are scales more often: always, or beside a currency.
_SHORT_SCALES = {"k", "b", "B", "mn", "Mn", "MM", "T"}
_SHORT_SCALES_OF_MONEY = {"k", "m", "mm", "t"}
# As in financial reports: TEUR is a thousand euros, and MUSD a million dollars.
_SCALED_CURRENCY = regex.compile(r"(?:[kKmMTB]|Mio|Mrd|Md|[bm]n)[A-Z]{3}")
# CLDR, which scale_words.txt comes from, has one system of powers of ten for each language.
_MORE_SCALES = """
    grand gross score thou lakhs lac lacs crores myriad quadrillion quintillion sextillion zillion
    tens hundert honderd hundra hundre hundrede cien ciento cientos cem centos cento centaine sata
    sto set setek száz yüz ratus puluh belas trăm chục ngàn vạn tỉ wan yi oku сто сот сотни сотен
    сотня тысяч тисяч सौ مائة مئة מאה מאות ร้อย สิบ 十 百 佰 仟 拾 십 백
    मिलियन बिलियन ट्रिलियन মিলিয়ন বিলিয়ন ملین بلین ミリオン 밀리언 hazar hazaar milyun miljun biliun
    trn trln tln mds mdr mia லட்சம் இலட்சம் கோடி లక్ష కోటి కోట్ల ಲಕ್ಷ ಕೋಟಿ ലക്ഷം കോടി
    dutzend douzaine docena dozzin dúzia dozijn dussin tuzin дюжин lusin düzine 打 ダース"""
_OPERATORS = """
    or and to not no nor plus minus negative below zero pi squared cubed factorial half halves
    quarter quarters third thirds fourth fourths fifth fifths sixth sixths seventh sevenths eighth
    eighths ninth ninths tenth tenths root sqrt power point one two three four five six seven eight
    nine ten is isn was wrong incorrect maybe perhaps probably possibly approximately approx roughly
    about least most ish oder und bis nicht ou et ni non oppure veya atau или не до
    drittel viertel fünftel zehntel hundertstel dixièmes centièmes tercios terços décimos décimas
    centésimos centésimas decimi десятых трети cero zéro null нуля negativo negativ négatif
    分之 分の 분의 或 至 到 半 多 余 餘 成 割 以上 以下 以内 左右 未満 이상 이하"""
_UNSPACED_SCRIPT = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
)
_VARIABLE = regex.compile(r"[\p{Latin}\p{Greek}](?:\^.*)?")


def modifies_number(word: str, is_beside_money: bool) -> bool:
    """Return whether `word` scales the number before it, negates it or makes it one of several."""
    folded = word.casefold()
    if word in _SHORT_SCALES or (is_beside_money and folded in _SHORT_SCALES_OF_MONEY):
        return True
    if _SCALED_CURRENCY.fullmatch(word) and units.is_currency(word[-3:]):
        return True
    if units.get_meanings(word) or units.is_connective(word):
        return False
    scale_words, all_words = _load_modifiers()
    if folded in all_words or _VARIABLE.fullmatch(word):
        return True
    if _UNSPACED_SCRIPT.match(word):
        return any(other in folded for other in all_words if _UNSPACED_SCRIPT.match(other))
    # An inflected form starts with the dictionary form. Short Latin ones start other words too.
    shortest = 5 if regex.match(r"\p{Latin}", word) else 3
    return any(folded[:length] in scale_words for length in range(shortest, len(folded)))


@cache
def _load_modifiers() -> tuple[set[str], set[str]]:
    scale_words = {
        *units.load_word_table("scale_words.txt"),
        *SCALES,
        *normalize("NFKC", _MORE_SCALES).split(),
    }
    return scale_words, scale_words | set(_OPERATORS.split())
