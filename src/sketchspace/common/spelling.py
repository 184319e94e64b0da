"""One spelling for the many ways in which a shopper and a shop write the same word."""

import re
import unicodedata

_AMERICAN = {
    "aluminium": "aluminum",
    "colour": "color",
    "cosy": "cozy",
    "fibre": "fiber",
    "grey": "gray",
    "jewellery": "jewelry",
    "litre": "liter",
    "metre": "meter",
    "pyjama": "pajama",
    "woollen": "woolen",
}
_BRITISH = re.compile("|".join(_AMERICAN))
_TRADEMARKS = re.compile("[™℠]")  # They would turn into letters.
# Accents, but for that of Russian's й; Hebrew's and Arabic's vowels; what nobody can see.
_MARKS = re.compile(
    "(?!(?<=и)\u0306)[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u00ad\u200b-\u200d]"
)
_SAME_LETTERS = (
    {hiragana: hiragana + 0x60 for hiragana in range(ord("ぁ"), ord("ゖ") + 1)}
    | {ord(a): ord(b) for a, b in ("ىي", "یي", "کك", "ةه")}
    | {ord(zero) + digit: ord("0") + digit for zero in "٠۰०" for digit in range(10)}
)
POINT, OVER = "\u066b", "\u2215"
"""What joins the parts of a decimal number, and of a fraction, into one word."""
_BEFORE_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_TIMES = re.compile(r"(?<=\d)\s?[×*]\s?(?=\d)")
_NUMBER = re.compile(r"\d+(?:[.,/⁄]\d+)+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DENOMINATORS = {"2", "3", "4", "8", "16", "32", "64"}
_POSSESSIVE = re.compile(r"['’ʼ`]s\b")


def american(text: str) -> str:
    """Of a text in lower case."""
    return _BRITISH.sub(lambda word: _AMERICAN[word[0]], text)


def either_spelling(word: str) -> list[str]:
    """For stored words, which are as their owner spelled them.

    >>> either_spelling("gray"), either_spelling("red")
    (['gray', 'grey'], ['red'])
    """
    british = [word.replace(ours, theirs) for theirs, ours in _AMERICAN.items() if ours in word]
    return list(dict.fromkeys([word, american(word), *british]))


def plain(text: str) -> str:
    """Without what is written in several ways, or left out: case, accents, width, apostrophes.

    >>> plain("Men’s GREY Ｔ-Shirt™, weiße Crème")
    'mens gray t-shirt , weisse creme'
    """
    if not text.isascii():
        text = _BEFORE_FRACTION.sub(" ", text)
        apart = unicodedata.normalize("NFKD", _TRADEMARKS.sub(" ", text.replace("´", "'")))
        text = unicodedata.normalize("NFC", _MARKS.sub("", apart.casefold()))
        text = text.translate(_SAME_LETTERS)
    return _with_numbers(american(_POSSESSIVE.sub("s", text.lower())))


def accented(text: str) -> str:
    """In lower case, with its accents.

    >>> accented("DORÉE")
    'dorée'
    """
    return _with_numbers(american(_POSSESSIVE.sub("s", unicodedata.normalize("NFC", text).lower())))


def _with_numbers(text: str) -> str:
    return _NUMBER.sub(_number, _TIMES.sub(" x ", text))


def _number(found: re.Match[str]) -> str:
    """1.5 and 1,5 are one number, and so is 1/2; but 38/40 and 8,10,12 are lists."""
    if "/" in found[0] and not (parts := found[0].split("/"))[2:] and parts[1] in _DENOMINATORS:
        is_fraction = len(parts[0]) < 3 and parts[0].isdecimal() and int(parts[0]) % 2 == 1
        if (is_fraction or parts == ["2", "3"]) and int(parts[0]) < int(parts[1]):
            return OVER.join(parts)
    return "/".join(map(_decimal, found[0].replace("⁄", OVER).split("/")))


def _decimal(text: str) -> str:
    parts = re.split("[.,]", text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
    return POINT.join(parts) if len(parts) <= 2 else text
