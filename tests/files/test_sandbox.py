import ctypes
import os
import stat
from types import SimpleNamespace

import pytest

from docsearch import DocsearchError, Workspace
from docsearch.files import system, walk
from tests.helpers import holding, listed, needs_links, needs_linux, needs_posix, needs_windows, ranked, run, write


@pytest.fixture
def outside(tmp_path):
    write(tmp_path, {"docs-old/a.txt": "forbidden"})
    return tmp_path / "docs-old"


def test_paths_that_lead_outside_are_refused(indexed, folder, outside):
    workspace = indexed({"sub/a.txt": "allowed"})
    for path in (
        "../docs-old/a.txt",
        "sub/../../docs-old/a.txt",
        "..\\docs-old\\a.txt",
        str(outside / "a.txt"),
        "../no",
    ):
        with pytest.raises(DocsearchError, match="outside"):
            workspace.read_file_content(path)
        with pytest.raises(DocsearchError, match="outside"):
            workspace.list_all_files(folder=path)
    for path in ("sub/a.txt", "sub\\a.txt", "./sub/../sub//a.txt", str(folder / "sub" / "a.txt")):
        assert workspace.read_file_content(path).path == "sub/a.txt"
    for path in ("a\0b", "%00", "x" * 300, "x" * 40_000, "sub", "", "sub/a.txt/b", "\ud800"):
        with pytest.raises(DocsearchError):
            workspace.read_file_content(path)


@needs_links
def test_links(indexed, folder, outside):
    write(folder, {"real/a.txt": "allowed"})
    links = {"out": outside, "out.txt": outside / "a.txt", "in": "real", "in.txt": "real/a.txt"}
    for name, target in (links | {"loop": "loop", "real/up": "..", "dangling": "nothing"}).items():
        (folder / name).symlink_to(target)
    workspace = indexed()
    assert listed(workspace) == ["in", "in.txt", "real/a.txt"]
    assert workspace.get_directory_summary().files == 3
    assert holding(workspace, "forbidden") == ranked(workspace, "forbidden") == []
    assert holding(workspace, "allowed") == holding(workspace, "allowed", folder="in") == ["real/a.txt"]
    assert workspace.read_file_content("in.txt").lines == workspace.read_file_content("in/a.txt").lines
    for path in ("out.txt", "out/a.txt", "out/missing.txt"):
        with pytest.raises(DocsearchError, match="outside"):
            workspace.read_file_content(path)
    reasons = {file.path: file.reason for file in workspace.get_index_status().skipped}
    assert reasons["loop"] == reasons["real/up"] == "a link loop"
    assert "outside" in reasons["out"] and "nothing" in reasons["dangling"]


@needs_links
def test_a_folder_swapped_for_a_link_between_the_check_and_the_open(folder, outside, monkeypatch):
    write(folder, {"sub/a.txt": "allowed"})
    real_open = system.open_file

    def swap_then_open(root, names):
        if not (folder / "sub").is_symlink():
            (folder / "sub").rename(folder.parent / "moved")
            (folder / "sub").symlink_to(outside)
        return real_open(root, names)

    monkeypatch.setattr(system, "open_file", swap_then_open)
    with Workspace(folder) as workspace:
        with pytest.raises(DocsearchError):
            workspace.read_file_content("sub/a.txt")
        (folder / "sub").unlink()
        (folder.parent / "moved").rename(folder / "sub")
        workspace.reindex()
        assert (folder / "sub").is_symlink()
        assert holding(workspace, "forbidden") == []


@needs_posix
def test_a_fifo_is_reported_and_never_opened(indexed, folder):
    os.mkfifo(folder / "pipe")
    os.mkfifo(folder / ".docsearchignore")
    workspace = indexed({"a.txt": "a"})
    assert [file.path for file in workspace.get_index_status().skipped] == [".docsearchignore", "pipe"]
    with pytest.raises(DocsearchError, match="special file"):
        workspace.read_file_content("pipe")


@needs_linux
def test_what_is_unreadable_is_reported(folder):
    def without_privileges():
        for capability in (1, 2):  # Those that let root ignore a file's mode.
            ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)

    write(folder, {"a.txt": "tapir", "shut/b.txt": "tapir"})
    (folder / "a.txt").chmod(0)
    (folder / "shut").chmod(0)
    report = run("reindex", folder, preexec_fn=without_privileges).stdout
    assert "a.txt: unreadable (Permission denied)" in report and "shut/: unreadable" in report
    assert "permissions" in run("read", "a.txt", folder, preexec_fn=without_privileges, status=2).stderr
    (folder / "a.txt").chmod(0o600)
    (folder / "shut").chmod(0o700)
    assert run("grep", "-l", "tapir", folder, preexec_fn=without_privileges).stdout == "a.txt\nshut/b.txt\n"


def test_a_cloud_placeholder_is_listed_but_never_downloaded(indexed, monkeypatch):
    def in_the_cloud(status):
        if stat.S_ISDIR(status.st_mode):
            return status
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        return SimpleNamespace(**fields | {"st_file_attributes": 0x400000, "st_flags": 0x40000000})

    statuses, lstat = walk._statuses, system.lstat
    monkeypatch.setattr(
        walk, "_statuses", lambda at: {name: in_the_cloud(found) for name, found in statuses(at).items()}
    )
    monkeypatch.setattr(system, "lstat", lambda *place: in_the_cloud(lstat(*place)))
    opened = []
    monkeypatch.setattr(system, "open_file", lambda *place: opened.append(place))
    workspace = indexed({"a.txt": "remote"})
    assert listed(workspace) == ["a.txt"]
    assert "cloud placeholder" in workspace.get_index_status().skipped[0].reason
    with pytest.raises(DocsearchError, match="cloud placeholder"):
        workspace.read_file_content("a.txt")
    assert opened == []


def test_several_folders(backend, tmp_path, folder):
    write(tmp_path, {"docs/a.txt": "both", "notes/b/c.txt": "both", "other/docs/d.txt": ""})
    with Workspace(tmp_path / "notes", folder) as workspace:
        workspace.reindex()
        assert holding(workspace, "both") == ["docs/a.txt", "notes/b/c.txt"]
        assert listed(workspace, folder="notes") == ["notes/b/c.txt"]
        assert workspace.read_file_content(str(tmp_path / "notes/b/c.txt")).path == "notes/b/c.txt"
        with pytest.raises(DocsearchError, match="starts with a folder's name"):
            workspace.read_file_content("a.txt")
    with pytest.raises(DocsearchError, match="Two folders are named docs"):
        Workspace(folder, tmp_path / "other/docs")


def test_a_read_keeps_no_file_open(indexed, folder):
    import psutil

    workspace = indexed({"a.txt": "line\n" * 400_000})
    workspace.read_file_content("a.txt")
    (folder / "a.txt").rename(folder / "b.txt")
    workspace.reindex()
    if os.name != "nt":  # Wine cannot list a process's handles.
        assert not [file for file in psutil.Process().open_files() if str(folder) in file.path]
    (folder / "b.txt").unlink()
    assert os.listdir(folder) == []


@needs_windows
def test_windows_paths(indexed, folder):
    long = "/".join(["d" * 60] * 5) + "/a.txt"
    write(type(folder)("\\\\?\\" + str(folder)), {long: "deep", "a.txt": "near"})
    workspace = indexed()
    assert holding(workspace, "deep") == [long]
    assert workspace.read_file_content(long).lines[0].text == "deep"
    for path in (
        str(folder / "a.txt").lower().replace("\\", "/"),
        str(folder / "a.txt").upper(),
        f"\\\\?\\{folder}\\a.txt",
    ):
        assert workspace.read_file_content(path).lines[0].text == "near"
    for path in ("a.txt:stream", "NUL", "sub/con", "C:a.txt", "\\\\.\\C:\\a.txt", "\\\\localhost\\share\\a.txt"):
        with pytest.raises(DocsearchError, match="Refused"):
            workspace.read_file_content(path)
    with Workspace(str(folder)[0].swapcase() + str(folder)[1:]) as same:
        assert same.get_index_status().location == workspace.get_index_status().location


@needs_windows
def test_a_junction_that_leads_outside_is_refused(indexed, folder, outside):
    import _winapi

    try:
        _winapi.CreateJunction(str(outside), str(folder / "out"))
    except OSError:
        pytest.skip("Wine makes no junctions")
    workspace = indexed()
    assert holding(workspace, "forbidden") == []
    with pytest.raises(DocsearchError, match="outside"):
        workspace.read_file_content("out/a.txt")
