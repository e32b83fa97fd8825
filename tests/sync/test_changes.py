import ctypes
import errno
import os
import shutil
import signal
import threading

import pytest

from docsearch import DocsearchError, Workspace, limits
from docsearch.index.embedded import vocabulary
from docsearch.sync import blocks, ingest, lookout, updater
from docsearch.sync.observer import ObserverWatcher
from tests.helpers import LINUX, RawServer, grep, holding, listed, needs_links, needs_linux, soon, until, write


def test_an_edit_of_the_same_size_is_seen_at_once(backend, indexed, folder):
    workspace = indexed({"a.txt": "maple"})
    for word in ("birch", "maple") * 5:
        write(folder, {"a.txt": word})
        soon(
            lambda: (holding(workspace, "birch"), holding(workspace, "maple")),
            (["a.txt"], []) if word == "birch" else ([], ["a.txt"]),
        )
    workspace.close()
    before = (folder / "a.txt").stat()
    write(folder, {"a.txt": "birch"})
    if os.name != "nt":  # Only a change time gives this away, and Windows has none.
        os.utime(folder / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    with Workspace(folder) as restarted:
        assert (holding(restarted, "birch"), holding(restarted, "maple")) == (["a.txt"], [])


def test_moves(backend, moving_folders, indexed, folder, tmp_path):
    workspace = indexed({"a/b/c.txt": "word", "d.txt": "old"})
    write(folder, {"d.tmp": "word"})
    (folder / "d.tmp").replace(folder / "d.txt")
    (folder / "a").rename(folder / "e")
    soon(lambda: holding(workspace, "word"), ["d.txt", "e/b/c.txt"])
    (folder / "e").rename(tmp_path / "away")
    (tmp_path / "away").rename(folder / "f")
    soon(lambda: listed(workspace), ["d.txt", "f/b/c.txt"])
    write(folder, {"f/b/c.txt": "later"})
    soon(lambda: holding(workspace, "later"), ["f/b/c.txt"])
    (folder / "d.txt").rename(folder / "d.tmp").rename(folder / "D.txt")  # Wine ignores a rename of the case alone.
    shutil.rmtree(folder / "f")
    write(folder, {"f": "a file now"})
    soon(lambda: listed(workspace), ["D.txt", "f"])
    assert workspace.get_directory_summary().folders == 0


def test_a_root_that_goes_missing_and_is_replaced(indexed, folder, tmp_path):
    workspace = indexed({"a.txt": "word"})
    folder.rename(tmp_path / "away")
    with pytest.raises(DocsearchError, match="missing"):
        workspace.search_by_keyword("word")
    with pytest.raises(DocsearchError, match="missing"):
        workspace.reindex(full=True)
    (tmp_path / "away").rename(folder)
    assert (workspace.reindex().added, holding(workspace, "word")) == (0, ["a.txt"])
    folder.rename(tmp_path / "away")
    write(folder, {"b.txt": "word"})
    soon(lambda: holding(workspace, "word"), ["b.txt"])
    write(folder, {"c.txt": "word"})
    soon(lambda: holding(workspace, "word"), ["b.txt", "c.txt"])


def test_an_unplugged_drive_leaves_an_empty_mount_point(indexed, folder, tmp_path, monkeypatch):
    workspace = indexed({"a.txt": "word"})
    roots = workspace._session.sandbox.roots
    with monkeypatch.context() as unplugged:
        unplugged.setattr(roots, "identity", lambda root: (-1, -1))
        folder.rename(tmp_path / "drive")
        folder.mkdir()
        with pytest.raises(DocsearchError, match="index is kept"):
            workspace.search_by_keyword("word")
        folder.rmdir()
        (tmp_path / "drive").rename(folder)
    assert (workspace.reindex().added, holding(workspace, "word")) == (0, ["a.txt"])


@needs_links
def test_a_root_that_is_a_link(tmp_path):
    write(tmp_path, {"one/a.txt": "word", "two/b.txt": "word"})
    (tmp_path / "current").symlink_to("one")
    with Workspace(tmp_path / "current") as workspace:
        workspace.reindex()
        write(tmp_path, {"one/top.txt": "word"})
        soon(lambda: holding(workspace, "word"), ["a.txt", "top.txt"])
        (tmp_path / "current").unlink()
        (tmp_path / "current").symlink_to("two")
        assert holding(workspace, "word") == ["b.txt"]


def test_a_burst_that_overflows_the_queue(folder):
    count = 40_000 if LINUX else 2_000
    with RawServer(folder) as call:
        call("reindex")
        if LINUX:
            call.process.send_signal(signal.SIGSTOP)
        for number in range(count):
            (folder / f"{number}.txt").write_bytes(b"word%d." % number)
        if LINUX:
            call.process.send_signal(signal.SIGCONT)
            assert (reply := call("list_all_files", limit=1)).startswith(f"{count} files") or "Incomplete" in reply
        until(lambda: call("list_all_files", limit=1).startswith(f"{count} files"), 120)
        assert f"{count - 1}.txt" in call("search_by_keyword", keyword=f"ord{count - 1}.")


@needs_linux
def test_a_dropped_watch_is_placed_again(indexed, folder):
    from docsearch.sync import inotify

    workspace = indexed({"sub/a.txt": ""})
    watcher = workspace._session.start().lookout._watcher
    for watch in list(watcher._paths):
        inotify.inotify_rm_watch(watcher._queue, watch)
    for word in ("maple", "birch"):
        write(folder, {"sub/a.txt": word})
        assert holding(workspace, word) == ["sub/a.txt"]


@needs_linux
def test_at_the_watch_limit_it_says_so_and_sweeps(indexed, folder, monkeypatch):
    from docsearch.sync import inotify

    monkeypatch.setattr(inotify, "inotify_add_watch", lambda *_: (ctypes.set_errno(errno.ENOSPC), -1)[1])
    workspace = indexed()
    write(folder, {"a.txt": "word"})
    note = workspace.search_by_keyword("word").notes[-1]
    assert "max_user_watches" in note and "last checked" in note
    until(lambda: holding(workspace, "word"))


def test_a_dead_observer_is_replaced(indexed, folder, monkeypatch):
    monkeypatch.setattr(lookout, "system_watcher", ObserverWatcher)
    workspace = indexed()
    observer = workspace._session.start().lookout._watcher._observer
    observer.stop()
    observer.join()
    write(folder, {"a.txt": "word"})
    assert holding(workspace, "word") == ["a.txt"]
    write(folder, {"b.txt": "word"})
    until(lambda: holding(workspace, "word") == ["a.txt", "b.txt"])


@needs_linux
def test_the_sweep_finds_what_raises_no_event(indexed, folder, tmp_path, monkeypatch):
    write(folder, {"a.txt": "maple"})
    os.link(folder / "a.txt", tmp_path / "other name")
    monkeypatch.setattr(lookout, "SWEEP_SECONDS", 0.1)
    workspace = indexed()
    write(tmp_path, {"other name": "birch"})
    until(lambda: holding(workspace, "birch"))


def test_polling(indexed, folder):
    workspace = indexed(poll=0.1)
    write(folder, {"a.txt": "word"})
    until(lambda: holding(workspace, "word"))
    assert "polled every 0.1 s" in workspace.search_by_keyword("word").notes[0]


def test_of_a_growing_log_only_the_end_is_indexed_again(backend, indexed, folder, monkeypatch):
    text = "".join(f"entry {number} of the day\n" for number in range(20_000))
    write(folder, {"a.log": text})
    os.utime(folder / "a.log", (1e9, 1e9))
    workspace = indexed()
    made, entry_of = [], blocks.entry_of
    monkeypatch.setattr(blocks, "entry_of", lambda *given: made.append(1) or entry_of(*given))
    for addition in ("half a li", "ne\n", "more\n" * 3000):
        with (folder / "a.log").open("ab") as log:
            log.write(addition.encode())
        workspace.reindex()
    assert len(made) < 40
    assert grep(workspace, "half a line") == [("a.log", 20_001, "half a line")]
    assert len(grep(workspace, "entry 1999")) == 11 and len(grep(workspace, "more", limit=1000)) == 3000
    assert workspace.search_documents('"entry 5 of"', modified_since="1d").total == 1
    write(folder, {"a.log": text.replace("entry 7 ", "other 7 ")})
    workspace.reindex()
    assert (len(grep(workspace, "other 7")), grep(workspace, "entry 7 "), grep(workspace, "more")) == (1, [], [])


def test_replies_during_a_build_say_how_far_it_is(backend, folder, monkeypatch):
    write(folder, {f"{number}.txt": "word" for number in range(5)})
    gate, apply = threading.Event(), ingest.Ingest.apply

    def slow_apply(self, change):
        if change.path == "3.txt":
            gate.wait(60)
        return apply(self, change)

    monkeypatch.setattr(ingest.Ingest, "apply", slow_apply)
    monkeypatch.setattr(updater, "_FIRST_COMMIT_SECONDS", -1)
    monkeypatch.setattr(limits, "WAIT_SECONDS", 0.1)
    with Workspace(folder) as workspace:
        until(lambda: holding(workspace, "wor") == ["0.txt", "1.txt", "2.txt"])
        assert " of 6" in workspace.search_by_keyword("word").incomplete
        gate.set()
        until(lambda: workspace.search_by_keyword("word").incomplete is None)
        assert len(holding(workspace, "word")) == 5


def test_the_vocabulary_is_never_behind(indexed, folder, monkeypatch):
    monkeypatch.setattr(vocabulary, "_MAX_TAIL", 40)
    monkeypatch.setattr(vocabulary, "_MAX_COLLECTED", 400)
    monkeypatch.setattr(vocabulary, "_MAX_DICTIONARY", 0)
    workspace = indexed({"keep": "filler", "a": "sleeping привет é"})
    for number in range(30):
        # A large edit makes a new dump while `sleeping` is in a deleted block only. Then it comes back.
        words = [f"pre{number}word{n}post" for n in range(60 if number % 7 == 0 else 3)] + ["sleeping привет"] * (
            number % 2
        )
        write(folder, {"a": " ".join(words)})
        workspace.reindex()
        assert holding(workspace, f"e{number}word2p") == ["a"]
        assert holding(workspace, "leepin") == holding(workspace, "риве") == ["a"] * (number % 2)


def test_reindex_counts_what_changed(backend, folder, monkeypatch):
    monkeypatch.setattr(updater, "_MOST_HELD", 2)
    write(folder, {"a": "1", "b": "1", "sub/c": "1", "key": "-----BEGIN PRIVATE KEY-----"})

    def reindex(**options):
        with Workspace(folder) as workspace:
            result = workspace.reindex(**options)
        return result.added, result.updated, result.removed, result.files

    assert reindex() == (3, 0, 0, 3)
    assert reindex() == (0, 0, 0, 3)
    write(folder, {"a": "2", "d": "1"})
    shutil.rmtree(folder / "sub")
    (folder / "key").unlink()
    assert reindex() == (1, 1, 1, 3)
    assert reindex(full=True) == (3, 0, 0, 3)
