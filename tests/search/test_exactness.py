"""`search_by_keyword` against a plain scan."""

import random
import re
import unicodedata

import pytest
import re2

from docsearch.index.embedded import ordered, translate
from docsearch.search import keyword as keyword_search
from docsearch.search import stored_lines
from docsearch.text.fold import is_cjk
from tests.helpers import WINE, grep, lines_of, normal, write

ALPHABETS = [
    "abcABC",
    "abc012_",
    "  -.>(:;=\u037e\u0338",
    "ΟΔΣσςΑάΐ",
    "合同档目錄录库存",
    "éeÉ\u0301\u0323İıßẞſﬁKÅ",
    "हिन्दीกิน้ำ",
    "がかカｶﾞー\u3099한글\u1112\u1161\u11ab",
    "ＡＢ１½²™㈱⼀\u200d\xad😀\t\f\xa0𐐀𠀀",
]


def random_text(rng):
    pieces = []
    for _ in range(rng.randint(0, 120)):
        roll = rng.random()
        if roll < 0.2:
            pieces.append(rng.choice(["\n", "\n", "\r\n", "\r"]))
        elif roll < 0.21:
            pieces.append("".join(rng.choices(rng.choice(["ab1", "aé合 "]), k=rng.randint(200, 1200))))
        elif roll < 0.26:
            pieces.append(chr(rng.choice([rng.randint(0x20, 0xD7FF), rng.randint(0xE000, 0x2FFFF)])))
        else:
            pieces.append("".join(rng.choices(rng.choice(ALPHABETS), k=rng.randint(1, 6))))
    return "".join(pieces).replace("\ufeff", "")


def random_keyword(rng, lines):
    line = rng.choice(lines)
    start = rng.randrange(len(line))
    part = line[start : start + rng.choice([1, 2, 3, 5, 8, 20, 40, 300, 900])]
    return rng.choice([str, str, str.upper, normal, lambda text: unicodedata.normalize("NFD", text)])(part)


def stands_alone(needle, line):
    def joins(outer, inner):
        return (
            outer
            and not is_cjk(outer)
            and not is_cjk(inner)
            and (outer == "_" or unicodedata.category(outer)[0] in "LNM")
        )

    starts = [at for at in range(len(line)) if line.startswith(needle, at)]
    return any(
        not joins(line[:at][-1:], needle[0]) and not joins(line[at + len(needle) :][:1], needle[-1]) for at in starts
    )


def scan(files, matches):
    numbered = ((path, n, line) for path in sorted(files) for n, line in enumerate(lines_of(files[path]), 1))
    return [hit for hit in numbered if matches(hit[2])]


@pytest.fixture(params=[0, 1])
def corpus(request, backend, small_blocks, indexed, folder, monkeypatch):
    """Seed 1 also takes the costlier plans at once, and an index that edits have left with deleted blocks."""
    rng = random.Random(request.param)
    names = [f"{rng.choice(['', 'a/', 'a-b/', 'a/é/', '合/'])}{number}.log" for number in range(24)]
    files = {name: random_text(rng) for name in names}
    monkeypatch.setattr(translate, "_FEW_BLOCKS", 0)
    workspace = indexed(files, encoding=["*=utf-8"])
    if request.param:
        monkeypatch.setattr(keyword_search, "_PATIENCE", (-1, 3))
        monkeypatch.setattr(translate, "_MOST_ALTERNATIVES", 2)
        monkeypatch.setattr(ordered, "_WINDOW_PER_HIT", 1)
        for name in rng.sample(names, 6):
            files[name] = rng.choice([random_text(rng), files[rng.choice(names)]])
            write(folder, {name: files[name]})
            workspace.reindex()
    lines = [line for text in files.values() for line in lines_of(text) if line]
    return rng, files, lines, workspace, 400 if backend == "embedded" and not WINE else 50


def test_keywords(corpus):
    rng, files, lines, workspace, rounds = corpus
    for _ in range(rounds):
        keyword = random_keyword(rng, lines)[:2000]
        exact_case, whole = rng.random() < 0.2, rng.random() < 0.2
        prepare = (lambda text: unicodedata.normalize("NFC", text)) if exact_case else normal
        holds = stands_alone if whole else (lambda needle, line: needle in line)
        expected = scan(files, lambda line: holds(prepare(keyword), prepare(line)))  # noqa: B023
        limit = max(rng.choice([1, 3, 50]), len(expected) // 4)
        assert grep(workspace, keyword, case_sensitive=exact_case, whole_word=whole, limit=limit) == expected, ascii(
            keyword
        )


def test_regexes(corpus):
    rng, files, lines, workspace, rounds = corpus
    shapes = [
        "{0}",
        "{0}|{1}",
        "^{0}",
        "{0}$",
        "({0})?{1}",
        "{0}.*{1}",
        "(?:{0}|{1})+{2}?",
        "{0}+{1}",
        "{0}[^a]",
        "\\A(?:{0})",
    ]
    shapes += [
        "{0}{{0,2}}{1}",
        "(?i){0}\\s*",
        "{0}\\w\\pL",
        "({0}|)",
        "[]a]{0}",
        "^$",
        "{0}{{2}}",
        "\\x61{0}",
        "(?s){0}..",
    ]
    for _ in range(rounds):
        parts = [
            re.sub(r"[!-/:-@\[-^`{-~]", r"\\\g<0>", random_keyword(rng, lines)[:4].replace("\u0338", "a"))
            for _ in range(3)
        ]
        pattern = unicodedata.normalize("NFC", rng.choice(shapes).format(*parts))
        compiled = re2.compile("(?i)" + pattern)
        expected = scan(files, lambda line: compiled.search(unicodedata.normalize("NFC", line)))  # noqa: B023
        assert grep(workspace, pattern, regex=True, limit=max(7, len(expected) // 2)) == expected, ascii(pattern)


def test_context(corpus):
    rng, files, lines, workspace, rounds = corpus
    for _ in range(rounds // 10):
        keyword, around = random_keyword(rng, lines)[:8], rng.randint(1, 4)
        hits = [hit[:2] for hit in scan(files, lambda line: normal(keyword) in normal(line))]  # noqa: B023
        near = [
            hit[:2]
            for hit in scan(files, lambda _: True)
            if any(hit[0] == p and abs(hit[1] - n) <= around for p, n in hits)
        ]
        assert [hit[:2] for hit in grep(workspace, keyword, context=around, limit=1000)] == near


def test_a_line_longer_than_the_window(small_blocks, indexed, monkeypatch):
    monkeypatch.setattr(stored_lines, "WINDOW_PIECES", 3)
    line = " ".join(f"w{number}x" for number in range(1500))
    workspace = indexed({"a": line})
    for number in range(0, 1499, 7):
        assert [hit[:2] for hit in grep(workspace, f"w{number}x w{number + 1}")] == [("a", 1)]
    assert len(grep(workspace, "^w0x", regex=True)) == len(grep(workspace, "w1499x$", regex=True)) == 1
    assert grep(workspace, "^[^w]|^w[1-9]|[^x]$", regex=True) == []
