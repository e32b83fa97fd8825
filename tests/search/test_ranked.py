import os
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import pages, ranked

FILLER = "".join(f"Line {number} says nothing much at all about anything.\n" for number in range(400))


def test_languages_fold_and_results_show_the_original(backend, indexed):
    cases = {
        "本季度采购合同已经归档": ["合同", "档"],
        "目錄": ["目录"],
        "ＨＴ２０２４": ["HT2024"],
        "résumé": ["resume"],
        "groß": ["gross"],
    }
    cases |= {
        "東京タワーへ行く": ["タワー"],
        "데이터베이스를 연결": ["베이스"],
        "getUserName()": ["user name"],
        "max_retry_count": ["retries"],
    }
    workspace = indexed({f"{number}.txt": text for number, text in enumerate(cases)} | {"apart.txt": "合作 相同"})
    for text, queries in cases.items():
        for query in queries:
            (file,) = workspace.search_documents(query).files
            (line,) = file.passages[0].lines
            assert line.text == text and line.highlights


def test_syntax(backend, small_blocks, indexed):
    workspace = indexed(
        {
            "draft": "上海仓库\n" + "filler words\n" * 30 + "draft",
            "final": "上海仓库 final",
            "order": "order INV-0731",
            "room": "INV list, room 0731 INV",
            "wrap": "padding " * 6 + "the quick\nbrown fox\n" + "filler words\n" * 30 + "omega",
            "rm": "rm -rf build",
        }
    )
    assert ranked(workspace, "仓库 -draft") == ranked(workspace, "仓库 +final") == ["final"]
    assert ranked(workspace, "INV-0731") == ["order", "room"]
    assert ranked(workspace, '"INV-0731"') == ranked(workspace, 'inv -"room 0731"') == ["order"]
    assert ranked(workspace, '"quick brown"') == ranked(workspace, "“quick brown” +omega") == ["wrap"]
    assert ranked(workspace, '"brown quick"') == ranked(workspace, "+quick +final") == []
    assert ranked(workspace, "omeg*") == ranked(workspace, "omega unknownword") == ["wrap"]
    result = workspace.search_documents("rm -rf")
    assert not result.files and '-rf removed 1 file. To search for that text, quote it: "-rf"' in result.notes[0]
    assert ranked(workspace, 'rm "-rf"') == ["rm"]


LITERALS = ["C++", "3.12.7", "max_retry_count", "std::vector", "--force", "https://example.org/a?b=1"]


def test_the_very_text_comes_first(backend, indexed):
    files = {}
    for number, literal in enumerate(LITERALS):
        loose = "".join(char if char.isalnum() else " " for char in literal)
        files[f"right{number}"] = f"Some other words stand here, then {literal} once, then more of them."
        files |= {f"wrong{number}-{copy}": f"{loose} {loose}" for copy in range(30)}
    workspace = indexed(files)
    for number, literal in enumerate(LITERALS):
        assert ranked(workspace, literal)[0] == f"right{number}"


def test_no_input_is_an_error(indexed):
    workspace = indexed({"a.md": "# todo: foo(bar) 合同\n>>> x\n", "b.txt": "a b c"})
    for query in ("todo:", '"todo', "foo("):
        assert ranked(workspace, query) == ["a.md"]
    for query in (">>>", "(" * 1000, "-a", '""', "*", "a " * 999, "合同" * 1000, "\ud800"):
        result = workspace.search_documents(query)
        assert result.files or result.notes

    @settings(max_examples=400)
    @given(st.lists(st.sampled_from([*'"“”+-* ():\\/ab合同é\u0301½', "todo", "the", "AND"]), min_size=1).map("".join))
    def check(query):
        result = workspace.search_documents(query + "b" * (not query.strip()))
        assert result.total >= len(result.files)

    check()


def test_spelling(backend, indexed):
    workspace = indexed({"a": "the subprocess module 12345 合同"})
    result = workspace.search_documents("subproccess")
    assert [file.path for file in result.files] == ["a"]
    assert result.notes == ["'subproccess' occurs nowhere, so this searched for 'subprocess'."]
    for query in ("12346", "合问"):
        result = workspace.search_documents(query)
        assert (result.files, result.notes) == ([], [f"{query!r} occurs nowhere."])


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [
        ("studies", {"a": "a study of owls"}, {"b": "a student of owls"}),
        ("backup", {"backup.md": "how to do it"}, {"b.md": "how to backup it"}),
        ("backup", {"z.md": "intro\n## Backup\nhow to"}, {"b.md": "intro\n## Other\nbackup to"}),
        ("cache size", {"z": "cache size one two three"}, {"b": "cache one two three size"}),
        ("owl heron", {"z": f"owl\n{FILLER}heron"}, {"b": "owl owl owl owl"}),
        ("owl", {"z": "owl facts"}, {"b": f"owl\n{FILLER}" * 5}),
        ("如何设置时区", {"z": "可以设置时区"}, {"b": "如何设置时间？如何设置日期？"}),
        ("How do I rotate the logs?", {"z": "Log rotation is weekly"}, {"b": "How do I do the thing?"}),
    ],
)
def test_order(indexed, query, better, worse):
    assert ranked(indexed(better | worse | {"other": "unrelated text"}), query)[0] == next(iter(better))


def test_filters_apply_before_the_limit(backend, indexed, folder):
    files = {f"big/{number}.md": "owl owl owl" for number in range(500)} | {
        "small/a.txt": FILLER + "owl",
        "smaller/b": "owl",
    }
    workspace = indexed(files)
    assert ranked(workspace, "owl", folder="small") == ranked(workspace, "owl", file_pattern="*.txt") == ["small/a.txt"]
    os.utime(folder / "smaller/b", (time.time() + 9000,) * 2)
    workspace.reindex()
    assert ranked(
        workspace, "owl", modified_since=time.strftime("%Y-%m-%dT%H:%M", time.localtime(time.time() + 4000))
    ) == ["smaller/b"]
    assert "removed every match" in workspace.search_documents("nothing", folder="big").notes[0]
    found = list(pages(workspace.search_documents, "owl", limit=90))
    assert sorted(file.path for page in found for file in page.files) == sorted(files)
    assert {(page.total, page.total_is_exact) for page in found} == {(502, True)}


def test_a_result_names_the_section_to_read(indexed):
    text = f"# Guide\n{FILLER}## Timeouts\n\nSet the retry timeout to 30.\n## Other\nA timeout is mentioned.\n"
    workspace = indexed({"a.md": text})
    passage = workspace.search_documents("retry timeout").files[0].passages[0]
    assert (passage.section.title, passage.section.start_line, passage.section.end_line) == (
        "Guide > Timeouts",
        402,
        404,
    )
    assert (404, "Set the retry timeout to 30.") in [(line.number, line.text) for line in passage.lines]
    assert [line.number for line in workspace.read_file_content("a.md", section=passage.section.title).lines] == [
        402,
        403,
        404,
    ]


def test_a_query_that_is_cut_says_so(indexed):
    words = [f"word{number}" for number in range(100)]
    workspace = indexed({"a.txt": " ".join(words)})
    assert not workspace.search_documents(" ".join(words[:50])).notes
    assert "The query is long" in workspace.search_documents(" ".join(words)).notes[0]
