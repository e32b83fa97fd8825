import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docsearch.text import tokens
from docsearch.text.fold import fold, is_cjk, is_word_char, normal


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Max_Retry-Count", "max retry count"),
        ("ＨＴ２０２４ résumé Groß", "ht2024 resume gross"),
        ("目錄v2", "目 录 v2"),
        ("⼀™", "一"),
        ("한글", "한 글"),
        ("हिन्दी", "हिन्दी"),
    ],
)
def test_tokens(text, expected):
    assert tokens.tokens(text) == expected.split()


def test_every_character_that_ends_a_word_ends_a_token():
    for char in map(chr, range(0x30000)):
        folded = fold(char)
        if normal(char) == char and not is_word_char(char):
            assert folded[0].isspace() and folded[-1].isspace(), ascii(char)
        assert set(folded) - {" ", "\n"} == set("".join(folded.split())), ascii(char)
        assert all(len(token) == 1 for token in folded.split() if any(map(is_cjk, token))), ascii(char)


def test_case_never_changes_a_token():
    for char in map(chr, range(min(sys.maxunicode, 0x1F000))):
        other = char.upper()
        if len(other) == 1 and other != char and char != "ı" and unicodedata.category(char)[0] == "L":
            assert fold(other) == fold(char), ascii(char)


@given(st.text(), st.data())
def test_part_of_a_line_is_part_of_its_folded_form(line, data):
    whole = normal(line)
    start = data.draw(st.integers(0, len(whole)))
    part = whole[start : data.draw(st.integers(start, len(whole)))]
    if normal(part) in whole:
        assert fold(part) in fold(line)


def test_any_short_part_of_a_long_run_lies_in_one_piece():
    run = "".join(f"{number:x}" for number in range(400))
    pieces = tokens.tokens(run)
    assert max(map(len, pieces)) == tokens.MAX_TOKEN
    for start in range(len(run)):
        assert any(run[start : start + tokens.OVERLAP] in piece for piece in pieces)


def test_identifiers():
    found = tokens.identifiers("getUserName(HTMLParser, maxCount, xPos, utf8Decode) 0xFF CPUs aBcDeFgH")
    assert found == {
        "getusername": "get user name",
        "htmlparser": "html parser",
        "maxcount": "max count",
        "xpos": "x pos",
        "utf8decode": "utf 8 decode",
    }
