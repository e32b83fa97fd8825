import gc
import random
import shutil
import signal
import subprocess
import weakref

import psutil
import pytest

from docsearch import Workspace, limits
from docsearch.index.embedded import store, writer
from docsearch.index.entries import Entry, Record
from docsearch.sync.ingest import Ingest
from tests import samples
from tests.helpers import (
    COMMAND,
    WINDOWS,
    RawServer,
    grep,
    holding,
    listed,
    needs_linux,
    needs_posix,
    run,
    soon,
    until,
    write,
)

FILES = {f"{number}.txt": f"prefix{number}suffix word" for number in range(3)}


def slow_to_index(folder, count=300):
    """Takes a few seconds, since Chinese is folded a character at a time."""
    line = "".join(map(chr, range(0x4E00, 0x4E00 + 90))) + "\n"
    write(folder, {f"{number:03}.log": f"word{number}.\n" + line * 700 for number in range(count)})


def count_of(call, keyword):
    reply = call("search_by_keyword", keyword=keyword, files_only=True, limit=1000)
    return None if "Incomplete" in reply else reply.count(".log") + reply.count(".txt")


def test_two_servers_a_rebuild_and_a_kill(folder):
    write(folder, FILES)
    with RawServer(folder) as first, RawServer(folder) as second:
        for number in range(4, 9):
            write(folder, {f"new{number}.txt": "word"})
            if number == 6:
                run("reindex", "--full", folder)
            for call in (first, second):
                soon(lambda: count_of(call, "word"), number)  # noqa: B023
        first.process.kill()
        write(folder, {"last.txt": "word"})
        soon(lambda: count_of(second, "word"), 9)


def test_a_rebuild_that_lands_during_a_call_is_not_trusted(indexed, folder, monkeypatch):
    workspace = indexed({"a.txt": "word"})
    session = workspace._session
    keeper, staged = session.start(), session.index.stage()
    catch_up = keeper.catch_up

    def catch_up_then_publish(*given):
        monkeypatch.setattr(keeper, "catch_up", catch_up)
        catch_up(*given)
        staged.publish()  # It has none of the files.

    monkeypatch.setattr(keeper, "catch_up", catch_up_then_publish)
    assert holding(workspace, "word") == ["a.txt"]


def test_kills_lose_nothing_and_the_build_resumes(folder):
    slow_to_index(folder)

    def indexed_so_far():
        return int(run("status", folder).stdout.split()[0])

    with subprocess.Popen([*COMMAND, "reindex", folder], stdout=subprocess.DEVNULL) as process:
        before = until(indexed_so_far, 90)
        process.kill()
    assert indexed_so_far() >= before
    assert indexed_so_far() == 300 or "Incomplete" in run("ls", "--no-refresh", folder).stdout
    assert int(run("reindex", folder).stdout.split()[0]) <= 300 - before
    assert len(run("grep", "-l", "ord", folder).stdout.split()) == 300


@pytest.mark.parametrize("how", ["input", pytest.param("signal", marks=needs_posix)])
def test_a_server_and_its_workers_end_during_the_first_build(folder, how):
    pdf = samples.pdf(*[["some words"] * 50] * 300)
    write(folder, {f"{number}.pdf": pdf for number in range(150)})
    with RawServer(folder) as call:
        workers = until(lambda: psutil.Process(call.process.pid).children(recursive=True), 60)
        call.start("reindex")
        if how == "input":
            call.process.stdin.close()
            call.process.stdin = None
        else:
            call.process.send_signal(signal.SIGTERM)
        call.process.wait(30)
        until(lambda: not any(worker.is_running() and worker.status() != "zombie" for worker in workers))
    status = run("status", folder).stdout
    assert "not yet extracted" in status and "skipped" not in status


def test_a_rebuild_reports_progress_and_can_be_cancelled(folder, state):
    with RawServer(folder, "--no-watch") as call:
        call("reindex")
        slow_to_index(folder)
        rebuild = call.start("reindex", full=True)
        until(lambda: "indexing files" in call.receive()["params"]["message"])
        assert call("list_all_files").startswith("0 files"), "one slow call holds up no other"
        call.send("notifications/cancelled", {"requestId": rebuild})
        until(lambda: len(list(state.glob("*/v*/g*"))) == 1)
        assert call("list_all_files").startswith("0 files")


@needs_linux
def test_a_full_disk(folder):
    import resource

    write(folder, FILES)
    with RawServer(folder) as call:
        call("reindex")
        resource.prlimit(call.process.pid, resource.RLIMIT_FSIZE, (50, resource.RLIM_INFINITY))
        write(folder, {"0.txt": "word again", "new.txt": "word"})
        reply = call("search_by_keyword", keyword="word")
        assert reply.startswith("3 matching lines") and "Incomplete: the index could not be updated" in reply
        resource.prlimit(call.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert (count_of(call, "word"), count_of(call, "agai")) == (4, 1)


@pytest.fixture
def no_collection():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("no_collection")
def test_a_refused_commit_is_written_again(indexed, folder, monkeypatch):
    workspace = indexed(FILES)
    workspace.close()
    refusals, start, sessions = [1, 1], writer._Session.__init__, weakref.WeakSet()

    class Refusing:
        def __init__(self, real):
            self._real = real

        def __getattr__(self, name):
            if name == "commit" and refusals and refusals.pop():
                raise ValueError(f"An IO error occurred: 'Access is denied. (os error 5)' in {len(refusals)}.idx")
            return getattr(self._real, name)

    def start_refusing(session, place):
        start(session, place)
        sessions.add(session)
        session.writer = Refusing(session.writer)

    monkeypatch.setattr(writer._Session, "__init__", start_refusing)
    write(folder, {"0.txt": "word again"})
    workspace = indexed()
    assert (holding(workspace, "word"), holding(workspace, "agai"), refusals) == (list(FILES), ["0.txt"], [])
    workspace.close()
    assert not sessions, "A session keeps the index mapped, and Windows cannot delete it."


def garble(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 4] = random.Random(0).randbytes(4)
    path.write_bytes(data)


HARMS = {
    "garbled": garble,
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-5]),
    "deleted": lambda path: path.unlink(),
}


@pytest.mark.parametrize("harm", HARMS)
def test_any_file_of_the_state_folder_can_be_harmed(folder, state, tmp_path, caplog, harm):
    write(folder, FILES)
    run("reindex", folder)
    shutil.copytree(state, tmp_path / "sound")
    kinds = {
        path.suffix or path.name[:5]: path for path in state.rglob("*") if path.is_file() and path.suffix != ".json"
    }
    for path in [*kinds.values(), *state.rglob("*.json")]:
        shutil.rmtree(state)
        shutil.copytree(tmp_path / "sound", state)
        HARMS[harm](path)
        caplog.clear()
        with Workspace(folder) as workspace:
            result = workspace.search_by_keyword("fix1suf")
            assert ([file.path for file in result.files], result.incomplete) == (["1.txt"], None), path.name
            write(folder, {"new.txt": path.name})
            soon(lambda: holding(workspace, path.name), ["new.txt"])  # noqa: B023
        if path.suffix in (".idx", ".store", ".term") or path.name in ("meta.json", "current") or "words" in path.name:
            assert "damaged" in caplog.text, path.name


@pytest.mark.skipif(WINDOWS, reason="Windows lets nobody cut or delete a file that is mapped")
def test_harm_to_a_running_server(folder, state):
    write(folder, FILES)
    with RawServer(folder) as call:
        call("reindex")
        for harm in HARMS.values():
            assert count_of(call, "fix1suf") == 1
            until(lambda: list(state.rglob("words-*")))
            harm(max(state.rglob("*.store"), key=lambda path: path.stat().st_size))
            reply = call("search_by_keyword", keyword="word")
            assert reply.startswith("3 matching lines") and "Note: The index was damaged" in reply
        shutil.rmtree(state, ignore_errors=True)
        until(lambda: count_of(call, "word") == 3)


def test_other_formats(indexed, state, monkeypatch, caplog):
    def built_with(number):
        monkeypatch.setattr(store, "FORMAT", number)
        workspace = indexed(FILES)
        assert holding(workspace, "word") == list(FILES)
        workspace.close()
        return sorted(path.name.partition("-")[0] for path in state.glob("*/v*"))

    assert built_with(1) == ["v1"]
    assert built_with(2) == ["v2"] and "older format" in caplog.text
    assert built_with(1) == ["v1", "v2"] and "newer" in caplog.text


@needs_posix
def test_a_folder_that_is_swapped_only_while_it_is_read(indexed, folder, tmp_path, monkeypatch):
    write(tmp_path, {"docs/sub/a.txt": "real", "other/a.txt": "fake"})
    apply, swaps = Ingest.apply, [(folder / "sub", tmp_path / "away"), (tmp_path / "other", folder / "sub")]

    def swapping(ingest, change):
        moves = [swaps.pop(0) for _ in range(len(swaps) if change.path == "sub/a.txt" else 0)]
        for old, new in moves:
            old.rename(new)
        record = apply(ingest, change)
        for old, new in reversed(moves):
            new.rename(old)
        return record

    monkeypatch.setattr(Ingest, "apply", swapping)
    workspace = indexed()
    workspace.reindex()
    assert not swaps and grep(workspace, "real") == [("sub/a.txt", 1, "real")]


def test_another_writer_commits_a_file_that_has_gone_meanwhile(indexed, folder, monkeypatch):
    monkeypatch.setattr(limits, "WAIT_SECONDS", 0.5)
    workspace = indexed({"a.txt": "word"})
    writer = until(lambda: workspace._session.index.try_writer("1/1"))
    try:
        write(folder, {"ghost.txt": "word"})
        (folder / "ghost.txt").unlink()
        workspace.reindex()
        writer.add(Entry("ghost.txt", record=Record("text", 1)))
        writer.commit()
        assert workspace.list_all_files().incomplete
    finally:
        writer.close(tidy=True)
    workspace.reindex()
    assert listed(workspace) == ["a.txt"]
