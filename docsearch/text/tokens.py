"""The tokens that a text puts into the index, the same for every back end."""

import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate

import stringzilla

from docsearch.text.fold import CJK_RANGES, fold, normal

MAX_TOKEN = 255  # Back ends drop or cut very long tokens without a word.
OVERLAP = 32
"""The pieces of a longer run overlap by this much, so any part of the run of this length lies within one piece."""

_TOKEN = re.compile(r"\S+")
_LONG_RUN = re.compile(rf"(?<!\S)\S{{{MAX_TOKEN + 1},}}")
_RUNS = bytes(32 if byte in b" \n" else 97 for byte in range(256))
# `x` has a class of its own, or each hexadecimal number such as 0xFF would look like an identifier.
_SHAPES = bytes(
    ord("x" if char == "x" else "a" if char.islower() else "A" if char.isupper() else "0" if char.isdigit() else " ")
    for char in (chr(byte) if byte < 128 else " " for byte in range(256))
)
_PUNCTUATION = bytes(byte if chr(byte) in string.punctuation.replace("_", "") else 32 for byte in range(256))
_HUMPS = (b"aA", b"axA", b" xA", b"AAaa", b"a0Aa", b"a00Aa")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_MAX_IDENTIFIER = 64
_MAX_HUMPS = 2000  # Of one shape in one block. Only encoded data has more.
_fold_one = lru_cache(maxsize=20_000)(fold)


def words(folded: str) -> str:
    """Folded text with its over-long runs in pieces."""
    if stringzilla.find(stringzilla.translate(folded.encode(), _RUNS), b"a" * (MAX_TOKEN + 1)) < 0:
        return folded
    return _LONG_RUN.sub(lambda run: " ".join(pieces(run[0])), folded)


def pieces(token: str) -> list[str]:
    step = MAX_TOKEN - OVERLAP
    return [token[start : start + MAX_TOKEN] for start in range(0, max(1, len(token) - OVERLAP), step)]


def tokens(text: str) -> list[str]:
    return words(fold(text)).split()


def token_spans(line: str) -> list[tuple[str, int, int]]:
    """Each token with its start and end in the line."""
    if line.isascii():
        return [(token[0], *token.span()) for token in _TOKEN.finditer(fold(line))]
    folded = list(map(_fold_one, line))
    ends = list(accumulate(map(len, folded)))
    return [
        (token[0], bisect_right(ends, token.start()), bisect_right(ends, token.end() - 1) + 1)
        for token in _TOKEN.finditer("".join(folded))
    ]


def cjk_runs(folded: str) -> list[str]:
    """Runs of two or more CJK characters, joined across white space and line wraps. Their pairs are indexed."""
    return [] if folded.isascii() else ["".join(run.split()) for run in _cjk_run_pattern().findall(folded)]


def punctuation_runs(text: str) -> list[str]:
    """The distinct runs such as `->` and `(;;)`. Their pairs are indexed too, since no word holds them."""
    data = (text if text.isascii() else normal(text)).encode()
    return [run.decode() for run in set(stringzilla.translate(data, _PUNCTUATION).split()) if len(run) > 1]


def pairs(runs: list[str]) -> list[str]:
    return [run[start : start + 2] for run in runs for start in range(len(run) - 1)]


@cache
def _cjk_run_pattern() -> re.Pattern[str]:
    return re.compile(f"[{CJK_RANGES}](?:\\s+[{CJK_RANGES}])+")


def identifiers(text: str) -> dict[str, str]:
    """Maps each word such as `getUserName`, in lower case, to its parts: `get user name`."""
    found = {}
    for word in dict.fromkeys(_humped_words(text.encode())):
        parts = _PART.findall(word)
        # Random letters, as in base64, make many short parts.
        if len(word) <= _MAX_IDENTIFIER and len(parts) <= max(3, len(word) / 2.5):
            found[word.lower()] = " ".join(parts).lower()
    return found


def _humped_words(data: bytes) -> Iterator[str]:
    # A regular expression for this doubled the time of a build.
    shapes = b" " + stringzilla.translate(data, _SHAPES) + b" "
    for hump in _HUMPS:
        at = stringzilla.find(shapes, hump)
        for _ in range(_MAX_HUMPS):
            if at < 0:
                break
            start, end = shapes.rfind(b" ", 0, at + 1), shapes.find(b" ", at + 1)
            yield data[start : end - 1].decode()
            at = stringzilla.find(shapes, hump, end)


def rejoined(text: str) -> str:
    """Moves the end of a word that a line wrap hyphenated back to its start. Line numbers stay."""
    return re.sub(r"-\n(?<=[^\W\d_]-\n)([a-zß-öø-ž]+)", "\\1\n", text) if "-\n" in text else text


def both_ways(text: str) -> str:
    """Like `rejoined`, but keeps the halves too, since the hyphen may be the word's own."""
    return re.sub(r"\b([^\W\d_]{1,40}+)-\n([a-zß-öø-ž]+)", "\\1 \\2 \\1\\2\n", text) if "-\n" in text else text
