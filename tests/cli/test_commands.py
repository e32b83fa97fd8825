import json
import os
import shutil
import subprocess

import pytest

from tests.helpers import COMMAND, needs_posix, run, write


def test_grep(folder):
    write(folder, {"a.txt": "one\nTwo\nthree\nfour\nfive\ntwos\n", "b/c.txt": "two\n", "many": "hit\n" * 2500})
    assert run("grep", "-n", "-i", "two", folder).stdout == "a.txt:2:Two\na.txt:6:twos\nb/c.txt:1:two\n"
    assert run("grep", "-wl", "--case-sensitive", "two", cwd=folder).stdout == "b/c.txt\n"
    assert (
        run("grep", "-E", "^one|twos", "-C1", folder).stdout
        == "a.txt:1:one\na.txt-2-Two\n--\na.txt-5-five\na.txt:6:twos\n"
    )
    assert run("grep", "-F", "t.o", folder, status=1).stdout == ""
    assert "Bad regex" in run("grep", "-E", "(", folder, status=2).stderr
    assert run("grep", "-C2", "hit", folder).stdout == "".join(f"many:{number}:hit\n" for number in range(1, 2501))
    result = json.loads(run("grep", "--json", "hit", folder).stdout)
    assert (result["line_count"], len(result["files"][0]["lines"]), result["cursor"]) == (2500, 2500, None)


def test_search_ls_summary_and_read(folder):
    write(folder, {"报告.md": "# Stock\n本季度库存盘点已经完成，请各部门提交单据。😀\n".encode("gb18030")})
    out = run("search", "盘点", "docs", cwd=folder.parent, env={"PYTHONIOENCODING": "gbk"}).stdout
    assert f"{os.path.join('docs', '报告.md')}:2  § Stock (lines 1-2)\n  2: 本季度" in out and "😀" in out
    assert json.loads(run("search", "盘点", folder, "--json").stdout)["files"][0]["passages"][0]["lines"][0][
        "highlights"
    ] == [[5, 7]]
    assert run("ls", folder).stdout.startswith("1 file\n报告.md\t")
    assert json.loads(run("ls", folder, "--json").stdout)["files"][0]["kind"] == "text"
    assert json.loads(run("summary", folder, "--json").stdout)["types"] == {".md": 1}
    assert run("read", "报告.md", folder, "--start-line", "-1").stdout.startswith(
        "报告.md: lines 2-2 of 2, gb18030\n2: 本"
    )


def test_status_never_builds_and_clean_deletes_every_index(folder, state, tmp_path):
    write(tmp_path, {"docs/a.txt": "word", "docs/old.doc": b"\xd0\xcf\x11\xe0", "gone/b.txt": ""})
    assert "no index" in run("status", folder).stdout and not state.exists()
    assert "docsearch reindex" in run("grep", "word", folder, "--no-refresh", status=2).stderr
    assert (
        "2 added, 0 updated, 0 removed" in (report := run("reindex", folder).stdout)
        and "old.doc: the .doc format" in report
    )
    run("reindex", folder, "--no-ignore")
    run("reindex", tmp_path / "gone")
    write(folder, {"new.txt": "word"})
    stale = run("grep", "-l", "word", folder, "--no-refresh")
    assert stale.stdout == "a.txt\n" and "last checked" in stale.stderr
    assert len(json.loads(run("status", folder, "--json").stdout)["indexes"]) == 2
    shutil.rmtree(tmp_path / "gone")
    assert run("clean", "--stale").stdout.count("Deleted") == 1
    assert run("clean", folder).stdout.count("Deleted") == 2
    assert list(state.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ls", "nowhere"], "is missing"),
        (["ls", "a.txt"], "is not a folder"),
        (["ls", "--max-file-size", "big"], "--max-file-size"),
        (["ls", "--encoding", "gbk"], "GLOB=CODEC"),
        (["ls", "--poll", "0"], "--poll"),
        (["ls", "--state-dir", "a.txt/state"], "--state-dir"),
        (["ls", "--index-name", "x"], "--opensearch"),
        (["reindex", "--partition", "1/2"], "--opensearch"),
        (["read", "none"], "No such file"),
        (["serve"], "Missing argument"),
        (["serve", ".", "--toolsets", "nope"], "--toolsets"),
    ],
)
def test_bad_input(folder, arguments, cause):
    write(folder, {"a.txt": ""})
    assert cause in run(*arguments, cwd=folder, status=2).stderr


@needs_posix
def test_a_terminal_gets_colour_but_no_file_can_send_it_escapes(folder):
    import pty

    write(folder, {"[bold]\x1b[2J.txt": "word \x1b]0;title\x07 \x9b2J [bold]"})

    def on_terminal(*arguments):
        ours, theirs = pty.openpty()
        subprocess.run([*COMMAND, *arguments, folder], stdout=theirs, check=True)
        shown = os.read(ours, 1 << 16).decode()
        os.close(ours), os.close(theirs)
        return shown

    for arguments in (
        ["grep", "word"],
        ["search", "word"],
        ["ls"],
        ["read", "[bold]%1B[2J.txt"],
        ["grep", "--json", "word"],
    ):
        shown = on_terminal(*arguments)
        assert "[bold]%1B[2J.txt" in shown and not any(raw in shown for raw in ("\x1b]", "\x1b[2J", "\x07", "\x9b"))
    assert "\x1b[31m\x1b[1mword" in on_terminal("search", "word")
    assert run("grep", "word", folder).stdout == "[bold]%1B[2J.txt:1:word \\x1b]0;title\\x07 \\x9b2J [bold]\n"


def test_read_takes_the_path_that_search_prints(folder):
    write(folder, {"a.txt": "word"})
    path = run("search", "word", "docs", cwd=folder.parent).stdout.split("\n")[2].removesuffix(":1")
    assert run("read", path, "docs", cwd=folder.parent).stdout.endswith("1: word\n")


@needs_posix
def test_an_ascii_locale(folder):
    write(folder, {"报告.txt": "库存盘点已经完成"})
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert run("grep", "-l", "盘点", folder, env=locale).stdout == "报告.txt\n"
