import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docsearch import DocsearchError
from docsearch.index.embedded import snapshot
from docsearch.search.cursors import Cursors
from docsearch.search.listing import INDEX_CHANGED
from tests.helpers import listed, write

FILES = {"a-b/x.md": "1", "a/b/c/y.md": "22", "a/z.txt": "333", "a.png": b"\x89PNG\0\0\0\0", "中/é": "55555"}


@pytest.fixture
def workspace(backend, indexed, folder):
    write(folder, FILES)
    (folder / "empty").mkdir()
    for day, name in enumerate(FILES, 1):
        os.utime(folder / name, (1_700_000_000 + day * 86400,) * 2)
    return indexed()


def test_orders_filters_and_pages(workspace, folder):
    assert listed(workspace, limit=2) == sorted(FILES)
    assert listed(workspace, limit=2, sort="modified") == list(reversed(FILES))
    assert listed(workspace, limit=2, sort="size") == ["a.png", "中/é", "a/z.txt", "a/b/c/y.md", "a-b/x.md"]
    assert listed(workspace, folder="a") == ["a/b/c/y.md", "a/z.txt"]
    assert listed(workspace, modified_since="2023-11-18T00:00Z") == ["a.png", "中/é"]
    assert listed(workspace, modified_since="7d") == listed(workspace, modified_since="9999-01-01") == []
    assert listed(workspace, modified_since="0001-01-01") == sorted(FILES)
    first = workspace.list_all_files(sort="size", limit=1)
    write(folder, {"new": ""})
    workspace.reindex()
    assert listed(workspace, modified_since="90m") == ["new"]
    assert workspace.list_all_files(sort="size", cursor=first.cursor).notes == [INDEX_CHANGED]


def test_pages_say_so_when_a_merge_reorders_ties(indexed, state):
    """A merge rearranges segments without a commit. Its moment cannot be chosen, so here they are reversed."""
    with indexed({"a": "tie"}):
        pass
    with indexed({"b": "tie"}) as before:
        by_size, by_rank = before.list_all_files(sort="size", limit=1), before.search_documents("tie", limit=1)
    (meta_file,) = state.glob("*/v*/g*/meta.json")
    meta = json.loads(meta_file.read_bytes())
    meta_file.write_text(json.dumps(meta | {"segments": meta["segments"][::-1]}))
    after = indexed()
    assert after.list_all_files(sort="size", cursor=by_size.cursor).notes == [INDEX_CHANGED]
    assert after.search_documents("tie", cursor=by_rank.cursor).notes == [INDEX_CHANGED]


@pytest.mark.parametrize("most_groups", [2, 30_000])
def test_summary(workspace, monkeypatch, most_groups):
    monkeypatch.setattr(snapshot, "_MOST_GROUPS", most_groups)
    summary = workspace.get_directory_summary()
    assert (summary.files, summary.size, summary.folders) == (5, 19, 6)
    assert (summary.kinds["text"], summary.kinds["binary"]) == (4, 1)
    assert summary.types == {".md": 2, "(none)": 1, ".png": 1, ".txt": 1}
    assert [(row.path, row.depth, row.files) for row in summary.tree] == [
        ("a", 1, 2),
        ("a/b", 2, 1),
        ("a-b", 1, 1),
        ("中", 1, 1),
    ]
    assert summary.newest[0].path == "中/é"
    inner = workspace.get_directory_summary("a", depth=1)
    assert (inner.files, inner.folders, [row.path for row in inner.tree]) == (2, 2, ["a/b"])


@given(st.text(), st.lists(st.integers(0, 1 << 31), min_size=2, max_size=2), st.text())
def test_a_cursor_reads_back_and_nothing_else_passes_for_one(path, numbers, junk):
    cursors = Cursors(("list",))
    cursor = cursors.make(*numbers, path=path)
    assert cursors.read(cursor, 2) == (numbers, path)
    with pytest.raises(DocsearchError, match="cursor"):
        cursors.read(junk + "." + cursor, 2)
