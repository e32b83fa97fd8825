import pytest
from hypothesis import given
from hypothesis import strategies as st

from docsearch.extract.document import count_lines
from docsearch.extract.outline import outlined

CASES = {
    "a.md": (
        "---\ntitle: x\n---\n# Guide #\n```sh\n# comment\n```\n## `Install`\n    # code\n\nUse\n---\n#hashtag\n",
        [("Guide", 4, 13), ("Guide > Install", 8, 10), ("Guide > Use", 11, 13)],
    ),
    "a.RST": (
        "====\nTop\n====\n\n:mod:`os` use\n-------------\n\n.. function:: walk(top)\n\n   Walks.\n\nAfter.\n\n----\n",
        [("Top", 1, 14), ("Top > os use", 5, 14), ("Top > os use > walk", 8, 10)],
    ),
    "a.txt": (
        "1 Scope\n\ntext\n1. first\n2. Second\n3. Third\n\n2 Terms\n2.1 Title\n3.5 times as much.\n",
        [("1 Scope", 1, 7), ("2 Terms", 8, 10), ("2 Terms > 2.1 Title", 9, 10)],
    ),
    "章.txt": (
        "第三章 总则\n一、目的\n第三章规定了这些内容。\n第四章 附则\n",
        [("第三章 总则", 1, 3), ("第三章 总则 > 一、目的", 2, 3), ("第四章 附则", 4, 4)],
    ),
    "book.txt": (
        "1.1. Contents\n1.2. More\n\n第 1 章 教程\n\n1.1.\xa0Basics\n\n7. An item of a list\n\n",
        [("第 1 章 教程", 4, 9), ("第 1 章 教程 > 1.1. Basics", 6, 9)],
    ),
    "stack.rst": (".. data:: A\n.. data:: B\n\n   Both.\n\n.. data:: C\n", [("A", 1, 4), ("B", 2, 4), ("C", 6, 6)]),
    "api.html": (
        "<h1>os</h1><dl>\n<dt id=a>Entry(x)</dt>\n<dd><dl><dt id=b>stat()</dt>\n<dd></dd></dl>\n</dd>\n<dt>Term</dt></dl>",
        [("os", 1, 6), ("os > Entry", 2, 5), ("os > Entry > stat", 3, 4)],
    ),
    "ls.1": ('.TH LS\n.SH "NAME"\nls\n', [("NAME", 2, 3)]),
    "a.html": (
        "<script>\n'<h1>no</h1>'</script>\n<h1>A <b>b</b></h1>\n<h2>\nC</h2>",
        [("A b", 3, 5), ("A b > C", 4, 5)],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_outlines(name):
    text, expected = CASES[name]
    assert [(s.title, s.start_line, s.end_line) for s in outlined(name, text).sections] == expected


PIECES = [
    *("\n", "\n", "# ", "===", "---", "```", "a", " ", "2.1 T", "第一章", ".. class:: C", ".SH x"),
    *("<h1>", "</h1>", "<![", "&#10;", "<", "<dl>", "<dt id=a>", "</dt>", "</dd>", "</dl>"),
]


@given(st.sampled_from(list(CASES)), st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_sections_are_in_order_and_within_the_file(name, text):
    document = outlined(name, text)
    assert count_lines(document.text) == count_lines(text)
    assert all(1 <= s.start_line <= s.end_line <= count_lines(text) for s in document.sections)
    assert [s.start_line for s in document.sections] == sorted(s.start_line for s in document.sections)
