"""The two forms in which text is compared.

`normal` defines a keyword match. `fold` turns text into the index's tokens, with white space between them. It maps
the normal form one character at a time, so whatever is part of a line is part of the folded line too. Exactness rests
on that: never let a fold look at its neighbours.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import stringzilla

CJK_RANGES = (
    "\u1100-\u11ff\u3005-\u3007\u3021-\u3029\u3038-\u303c\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff"
    "\u3105-\u312f\u3131-\u318e\u31a0-\u31bf\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\ua960-\ua97f\uac00-\ud7ff"
    "\uf900-\ufaff\uff66-\uffdc\U00020000-\U0003ffff"
)
# Marks that readers take as accents. Those of Indic scripts and Thai are letters of the word and stay.
_ACCENT_RANGES = (
    (0x0300, 0x036F),
    (0x0591, 0x05C7),
    (0x064B, 0x065F),
    (0x1AB0, 0x1AFF),
    (0x1DC0, 0x1DFF),
    (0x20D0, 0x20FF),
    (0xFE00, 0xFE2F),
    (0xE0100, 0xE01EF),
)
_ASCII_LOWER = bytes(range(256)).lower()
_ASCII_FOLD = bytes(
    ord(chr(byte).lower()) if byte < 128 and (chr(byte).isalnum() or byte == 10) else 32 for byte in range(256)
)


def normal(text: str) -> str:
    if not text.isascii():
        return unicodedata.normalize("NFC", text.lower()).replace("ς", "σ")
    lower: str = stringzilla.translate(text, _ASCII_LOWER)  # Ten times as fast as str.lower on a block.
    return lower


def fold(text: str) -> str:
    """Lower-case words without accents, and each CJK character on its own. Line ends stay."""
    if text.isascii():
        folded: str = stringzilla.translate(text, _ASCII_FOLD)
        return folded
    return normal(text).translate(_FOLDS)


def is_cjk(token: str) -> bool:
    return token >= "\u1100" and _cjk_pattern().match(token) is not None


def is_word_char(char: str) -> bool:
    return char == "_" or (unicodedata.category(char)[0] in "LNM" and not is_cjk(char))


@cache
def _cjk_pattern() -> re.Pattern[str]:
    return re.compile(f"[{CJK_RANGES}]")


@cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert


def _fold_char(char: str) -> str:
    if char.isascii():
        return chr(_ASCII_FOLD[ord(char)])
    parts = char if "\uac00" <= char <= "\ud7a3" else unicodedata.normalize("NFKD", char)
    # Some symbols are CJK characters in disguise: PDFs often hold radicals in their place.
    if unicodedata.category(char)[0] not in "LNM" and not all(map(is_cjk, parts)):
        return " "
    if not is_cjk(parts):
        parts = unicodedata.normalize("NFKD", parts.casefold())
    return "".join(map(_fold_part, parts))


def _fold_part(part: str) -> str:
    if is_cjk(part):
        return f" {_simplifier()(part)} "
    if unicodedata.category(part)[0] not in "LNM":
        return " "
    return "" if any(low <= ord(part) <= high for low, high in _ACCENT_RANGES) else part


class _Folds(dict[int, str]):
    """Filled as characters are met: the whole table would take seconds at each start."""

    def __missing__(self, code: int) -> str:
        self[code] = folded = _fold_char(chr(code))
        return folded


_FOLDS = _Folds()
