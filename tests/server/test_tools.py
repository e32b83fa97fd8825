"""The tools as an agent meets them: a server subprocess, and the text of its replies."""

import json
import os
import re

import pytest

from docsearch import limits
from tests import samples
from tests.helpers import serve, until, write

INSTALL = "# Install\n\nSet the timeout first.\nA context line.\n\n## Windows\ntimeout = 30 😀\n"


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    write(folder, {"guide/install.md": INSTALL, "报告/三月.pdf": samples.pdf(["cover"], ["超时设置", "timeout"])})
    write(
        folder,
        {"logo.png": b"\x89PNG\r\n\x1a\n" + bytes(2040), "long.txt": "x " * 250_000 + "kestrel" + " y" * 250_000},
    )
    write(
        folder,
        {f"many/{'名' * 40}{n}/{'f' * 30}.md": f"# {'h' * 90}\n{'common words ' * 60}\n" * 9 for n in range(130)},
    )
    write(folder, {"outline.md": "".join(f"# Heading {number}\n" for number in range(2000))})
    os.utime(folder / "logo.png", (1_767_951_000, 1_767_951_000))
    state = tmp_path_factory.mktemp("state")
    with serve(folder, "--state-dir", state, env={"PYTHONIOENCODING": "gbk", "TZ": "UTC0"}) as connection:
        connection("reindex")
        yield connection


def test_the_list_of_tools_is_small_flat_and_described(call):
    listing = call.ask("list_tools")
    text = json.dumps(listing.model_dump(by_alias=True, exclude_none=True), ensure_ascii=False)
    assert len(text) < 8_000 and "$ref" not in text and "anyOf" not in text
    assert len(listing.tools) == 8 and call.client.instructions
    for tool in listing.tools:
        assert tool.title and tool.annotations.read_only_hint == (tool.name != "reindex")
        assert all(argument["description"] for argument in tool.input_schema["properties"].values())


def test_keyword_reply(call):
    assert call("search_by_keyword", keyword="timeout") == (
        "3 matching lines in 2 files\nguide/install.md\n  3: Set the timeout first.\n  7: timeout = 30 😀\n"
        "报告/三月.pdf\n  § page 2\n  3: timeout"
    )
    assert call("search_by_keyword", keyword="first", context=1).endswith(
        "  2- \n  3: Set the timeout first.\n  4- A context line."
    )
    first, second = call.pages("search_by_keyword", keyword="timeout", limit="2")
    assert first.startswith("at least 2 matching lines in 1 file, showing 1-2\n")
    assert second.startswith("3 matching lines in 2 files, showing 3-3\n")
    assert (
        call("search_by_keyword", keyword="timeout", files_only=True)
        == "2 files with matches\nguide/install.md\n报告/三月.pdf"
    )


def test_search_outline_and_read_replies(call):
    assert call("search_documents", query="超时") == (
        "1 file matches, showing 1-1\n1. 报告/三月.pdf\n  § page 2 (lines 2-3)\n  2: 超时设置\n  3: timeout"
    )
    assert call("get_outline", relative_path="guide/install.md") == (
        "guide/install.md: 2 sections, 7 lines\nInstall (lines 1-7)\n  Windows (lines 6-7)"
    )
    assert re.fullmatch(
        r'guide/install.md: lines 1-2 of 7, utf-8\n1: # Install\n2: \n\nMore: call again with cursor="[^"]+"',
        call("read_file_content", relative_path="guide/install.md", max_lines=2, section=None),
    )


def test_list_summary_and_status_replies(call):
    assert call("list_all_files", pattern="logo") == "1 file\nlogo.png\t2.0 KB\t2026-01-09 09:30\tbinary"
    summary = call("get_directory_summary")
    assert (
        summary.startswith("135 files, ")
        and "133 text, 1 document, 1 binary" in summary
        and "\n  many/ 130\n" in summary
    )
    assert "Set folder to look into one, or lower depth" in summary
    assert call("get_index_status").startswith("135 files indexed")


def test_a_huge_line(call):
    (hit,) = call("search_by_keyword", keyword="kestrel").split("\n")[2:]
    assert re.fullmatch(r"  1: …[x ]+kestrel[y ]+…", hit) and len(hit) <= 305
    assert "kestrel" in call("search_documents", query="kestrel")
    replies = list(call.pages("read_file_content", relative_path="long.txt"))
    assert max(map(len, replies)) <= limits.READ_CHARS
    assert "".join(reply.split("\n")[1][3:] for reply in replies) == "x " * 250_000 + "kestrel" + " y" * 250_000


@pytest.mark.parametrize(
    ("tool", "arguments", "row", "count"),
    [
        ("search_by_keyword", {"keyword": "common", "limit": 1000}, r"^  \d+: ", 1170),
        ("search_by_keyword", {"keyword": "common", "limit": 1000, "files_only": True}, "^many/", 130),
        ("search_by_keyword", {"keyword": "Heading 1000", "context": 1000}, r"^  \d+: ", 1),
        ("search_documents", {"query": "common", "limit": 1000}, r"^\d+\. many/", 130),
        ("list_all_files", {"limit": 1000}, "\t.*\t", 135),
        ("list_all_files", {"limit": 1000, "sort": "size"}, "\t.*\t", 135),
        ("get_outline", {"relative_path": "outline.md"}, "^Heading", 2000),
        ("get_directory_summary", {"depth": 1000}, "^Kinds", 1),
    ],
)
def test_replies_are_bounded_and_cursors_reach_everything(call, tool, arguments, row, count):
    replies = list(call.pages(tool, **arguments))
    assert max(map(len, replies)) <= limits.REPLY_CHARS
    assert sum(len(re.findall(row, reply, re.MULTILINE)) for reply in replies) == count


def test_a_default_ranked_reply_is_short(call):
    reply = call("search_documents", query="common words")
    assert len(reply) < 3_600 and "\n8. " in reply


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("search_by_keyword", {}, "needs keyword"),
        ("search_by_keyword", {"keyword": ""}, "empty"),
        ("search_by_keyword", {"keyword": "a" * 2001}, "2000"),
        ("search_by_keyword", {"keyword": "a", "regexp": True}, "Did you mean regex"),
        ("search_by_keyword", {"keyword": "(?<=a)", "regex": True}, "Bad regex"),
        ("search_by_keyword", {"keyword": "a", "limit": 1001}, "1000"),
        ("search_by_keyword", {"keyword": "a", "limit": "many"}, "integer"),
        ("search_by_keyword", {"keyword": "a", "context": -1}, "context"),
        ("search_by_keyword", {"keyword": "a", "cursor": "junk"}, "cursor"),
        ("search_documents", {"query": "a", "file_pattern": "[a"}, "pattern"),
        ("search_documents", {"query": "a", "folder": "nowhere"}, "No such file or folder"),
        ("search_documents", {"query": "a", "limit": 0}, "limit"),
        ("list_all_files", {"modified_since": "lately"}, "7d"),
        ("list_all_files", {"sort": "colour"}, "sort"),
        ("read_file_content", {"relative_path": "logo.png"}, "binary"),
        ("read_file_content", {"relative_path": "guide"}, "is a folder"),
        ("read_file_content", {"relative_path": "../x"}, "outside"),
        ("reindex", {"folder": "nowhere"}, "No such"),
        ("read_file", {"path": "a"}, "Unknown tool"),
    ],
)
def test_bad_input_names_its_cause_and_the_server_goes_on(call, tool, arguments, cause):
    assert cause in call.refusal(tool, **arguments)
    assert call("search_by_keyword", keyword="z" * 2000).startswith("0 matching lines")


def test_a_folder_that_appears_after_the_start(tmp_path):
    with serve(tmp_path / "later") as call:
        assert "is missing" in call.refusal("search_by_keyword", keyword="word")
        assert "is missing" in call.refusal("read_file_content", relative_path="a.txt")
        write(tmp_path, {"later/a.txt": "word"})
        until(lambda: "a.txt" in call("search_by_keyword", keyword="word"))
