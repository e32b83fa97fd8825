import pytest

from docsearch import DocsearchError, limits
from docsearch.search.literals import Either, required_by
from tests.helpers import grep, holding, pages, soon, write

HASH = "3f786850e387550fdab836ed7e6dc881de23001b"
RUN = "".join(chr(97 + (number * number // 7) % 26) for number in range(100_000)) + "needle" + "z" * 300


def test_parts_of_words_and_punctuation(backend, indexed):
    cases = {
        "本季度采购合同已经归档": ["合同", "档"],
        f"commit {HASH}": [HASH, HASH[3:38]],
        "reconfigure": ["config"],
        "getUserName": ["tusern"],
        "ΟΔΟΣΑ": ["ΟΔΟΣ"],
        "हिन्दी": ["न्द"],
        "สวัสดีครับ": ["ัสดี"],
        RUN: ["needle", RUN[99_500:100_100]],
        "a->b": ["->"],
    }
    workspace = indexed({"a.txt": "\n".join(cases)})
    for number, (line, keywords) in enumerate(cases.items(), 1):
        for keyword in keywords:
            assert grep(workspace, keyword) == [("a.txt", number, line)]
    assert [number for _, number, _ in grep(workspace, "e")] == [2, 3, 4, 8]


def test_whole_words(indexed):
    workspace = indexed({"a": "cat\ncats\ncat_1\nécat\n小cat们\n(cat)\nbobcat cat\n合同书"})
    for options in ({}, {"regex": True}):
        assert [hit[1] for hit in grep(workspace, "cat", whole_word=True, **options)] == [1, 5, 6, 7]
        assert [hit[1] for hit in grep(workspace, "同", whole_word=True, **options)] == [8]
    assert [hit[1] for hit in grep(workspace, "c|cats", whole_word=True, regex=True)] == [2]


@pytest.mark.parametrize(
    ("pattern", "required"),
    [
        (r"foo.*bar", ("foo", "bar")),
        (r"colou?r", ("colo", "r")),
        (r"ab+c", ("ab", "bc")),
        (r"a\.b\d{2}", ("a.b",)),
        (r"(get|set)Name", (Either((("get",), ("set",))), "Name")),
        (r"x(abc)*y[)|]", ("x", "y")),
        (r"\Qa|b\E", ()),
    ],
)
def test_what_a_regex_requires(pattern, required):
    assert required_by(pattern) == required


def test_counts_run_on_across_pages(backend, indexed):
    workspace = indexed({"a": "x\nx\nx", "b": "x", "c": "x\nx"})
    found = [
        (page.offset, page.line_count, page.file_count) for page in pages(workspace.search_by_keyword, "x", limit=2)
    ]
    assert found == [(0, 2, 1), (2, 4, 2), (4, 6, 3)]
    assert holding(workspace, "x", limit=1) == ["a", "b", "c"]


def test_a_cursor_resumes_after_its_line_whatever_else_changes(indexed, folder):
    workspace = indexed({"b": "x", "c": "x\nx", "d": "x"})
    first = workspace.search_by_keyword("x", limit=2)
    write(folder, {"a": "x"})
    (folder / "b").unlink()
    soon(lambda: holding(workspace, "x"), ["a", "c", "d"])
    rest = workspace.search_by_keyword("x", cursor=first.cursor)
    assert [(file.path, file.lines[0].number) for file in rest.files] == [("c", 2), ("d", 1)]
    with pytest.raises(DocsearchError, match="cursor"):
        workspace.search_by_keyword("y", cursor=first.cursor)


def test_a_call_that_runs_out_of_time_gives_a_cursor(small_blocks, indexed, monkeypatch):
    workspace = indexed({"a": "filler line\n" * 30 + "->\n", "b": "->"})
    monkeypatch.setattr(limits, "WORK_SECONDS", -1)
    assert "Stopped after" in workspace.search_by_keyword("->").notes[0]
    assert grep(workspace, "->") == [("a", 31, "->"), ("b", 1, "->")]


@pytest.mark.parametrize(
    ("arguments", "note"),
    [
        ({"keyword": "alpha zebra"}, "'zebra' occurs nowhere"),
        ({"keyword": "beta alpha"}, "No line holds this exact text"),
        ({"keyword": "alpha", "file_pattern": "*.txt"}, "pattern '*.txt' removed every match"),
        ({"keyword": "alpha", "file_pattern": "*.py"}, "pattern '*.py' matches no file"),
        ({"keyword": "alpha\nbeta"}, "within one line"),
        ({"keyword": "al.*a"}, "Set regex"),
    ],
)
def test_an_empty_result_says_why(indexed, arguments, note):
    assert note in " ".join(indexed({"a.md": "alpha\nbeta", "b.txt": ""}).search_by_keyword(**arguments).notes)


@pytest.mark.parametrize("line", ["İ" * 1000 + " Osprey " + "e\u0301" * 1000, "İé e\u0301" * 3000 + " Osprey x"])
def test_a_match_is_placed_where_normalising_changes_lengths(indexed, line):
    ((start, end),) = indexed({"a.txt": line}).search_by_keyword("osprey").files[0].lines[0].highlights
    assert line[start:end] == "Osprey"


@pytest.mark.parametrize("pattern", ["(?i-sm)^foo", r"\\Qx|foo", r"\Qfoo", r"\Qf\E\Qoo"])
def test_regex_flags_and_quotes(indexed, pattern):
    assert grep(indexed({"a.txt": "x\nfoo\n"}), pattern, regex=True, whole_word=True) == [("a.txt", 2, "foo")]


def test_an_empty_result_names_binary_files_and_an_ignored_folder(indexed):
    workspace = indexed({"data.bin": b"\0\1\2" * 30 + b"word", "node_modules/p/i.js": "word"})
    assert "1 file not searched, being binary." in workspace.search_by_keyword("word").notes
    assert "hid this folder" in workspace.search_by_keyword("word", folder="node_modules").notes[-1]
