import os

import pytest

from docsearch import DocsearchError
from tests.helpers import holding, listed, needs_links, needs_posix, soon, write

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nword\n"


@pytest.mark.parametrize("rules", ["out/*\n!out/keep\n", "out/**\r\n!out/keep\r\n", "\ufeff\\\nout/*\n!out/keep"])
def test_a_rule_can_take_a_file_back(indexed, rules):
    workspace = indexed({".docsearchignore": rules, "out/keep": "word", "out/drop": "word", "out/sub/keep": "word"})
    assert holding(workspace, "word") == ["out/keep"]
    assert workspace.read_file_content("out/drop").lines[0].text == "word"
    assert "Ignore or secret rules hid" in workspace.search_by_keyword("absent").notes[-1]


@pytest.mark.parametrize("codec", ["gbk", "utf-16", "utf-8-sig"])
def test_an_ignore_file_in_another_encoding(indexed, codec):
    rules = "# 不需要搜索的临时文件和目录\r\n草稿/\r\n".encode(codec)
    assert holding(indexed({".docsearchignore": rules, "草稿/a.txt": "word", "正文/a.txt": "word"}), "word") == [
        "正文/a.txt"
    ]


def test_gitignore_applies_only_in_a_repository(indexed, folder):
    workspace = indexed({".gitignore": "/*\n", "a.txt": "word"})
    assert holding(workspace, "word") == ["a.txt"]
    write(folder, {".git/HEAD": "word"})
    soon(lambda: holding(workspace, "word"), [])


def test_built_in_rules_and_their_switch(indexed):
    hidden = ["node_modules/a", "x/__pycache__/a", "env/lib/a", "cache/a", ".hg/a", "~$lock.docx"]
    files = dict.fromkeys([*hidden, "a"], "word") | {"env/pyvenv.cfg": "", "cache/CACHEDIR.TAG": ""}
    workspace = indexed(files)
    assert listed(workspace) == ["a"]
    assert holding(indexed(no_ignore=True), "word") == sorted([*hidden, "a"])
    assert listed(workspace) == ["a"]


def test_editing_rules_takes_effect_at_once(indexed, folder):
    workspace = indexed({"a/b/c.log": "word", "a/d.txt": "word"})
    write(folder, {"a/.docsearchignore": "b/\n"})
    soon(lambda: holding(workspace, "word"), ["a/d.txt"])
    write(folder, {".docsearch.toml": 'exclude = ["*.TXT"]'})
    soon(lambda: holding(workspace, "word"), [])
    (folder / "a/.docsearchignore").unlink()
    soon(lambda: holding(workspace, "word"), ["a/b/c.log"])
    write(folder, {"a/b/e.log": "word"})
    soon(lambda: holding(workspace, "word"), ["a/b/c.log", "a/b/e.log"])


def test_a_flag_beats_a_variable_which_beats_the_file(indexed, monkeypatch):
    files = dict.fromkeys(["a/1", "b/1", "c/1"], "word") | {".docsearch.toml": 'exclude = ["a"]'.encode("utf-16")}
    assert holding(indexed(files), "word") == ["b/1", "c/1"]
    monkeypatch.setenv("DOCSEARCH_EXCLUDE", "b/**")
    assert holding(indexed(), "word") == ["a/1", "c/1"]
    assert holding(indexed(exclude=["c/"]), "word") == ["a/1", "b/1"]


@pytest.mark.parametrize("text", ["allow_secrets = true", "exclude = [", "exclude = 3", 'encoding = {"*" = "nope"}'])
def test_a_bad_settings_file_is_named(indexed, text):
    with pytest.raises(DocsearchError, match=r"\.docsearch\.toml"):
        indexed({".docsearch.toml": text})


def test_secrets(indexed, folder):
    secret = {
        ".env": "word",
        "a/.ENV.local": "word",
        ".aws/credentials": "word",
        "k.pem": KEY,
        "u.pem": KEY.encode("utf-16"),
    }
    ordinary = dict.fromkeys([".env.example", "credentials.rst", "talk.key", "b/.env/file"], "word")
    workspace = indexed(secret | ordinary)
    write(folder, {"later/.env": "word"})
    workspace.reindex()
    assert holding(workspace, "word") == listed(workspace) == sorted(ordinary)
    for path in [*secret, "later/.env"]:
        with pytest.raises(DocsearchError, match="--allow-secrets"):
            workspace.read_file_content(path)
    assert len(holding(indexed(allow_secrets=True), "word")) == len(secret | ordinary) + 1
    assert holding(workspace, "word") == sorted(ordinary)


@needs_links
def test_a_link_to_a_secret(indexed, folder):
    (folder / "innocent").symlink_to(".env")
    (folder / "harmless").symlink_to("key")
    workspace = indexed({".env": "word", "key": KEY})
    assert listed(workspace) == []
    for path in ("innocent", "harmless"):
        with pytest.raises(DocsearchError, match="secrets"):
            workspace.read_file_content(path)


def test_a_state_folder_inside_the_served_one_is_invisible(indexed, folder):
    workspace = indexed({"a.txt": "word"}, state_dir=folder / "state")
    workspace.reindex()
    assert listed(workspace) == ["a.txt"]
    with pytest.raises(DocsearchError, match="state folder"):
        workspace.read_file_content(str(next((folder / "state").glob("*/about.json"))))


@needs_posix
def test_only_its_owner_can_read_the_index_and_the_folder_stays_untouched(indexed, folder, state):
    write(folder, {"a.txt": "word"})
    before = folder.stat().st_mtime_ns
    indexed().search_documents("word")
    assert [path.stat().st_mode & 0o077 for path in (state, *state.iterdir())] == [0, 0]
    assert (os.listdir(folder), folder.stat().st_mtime_ns) == (["a.txt"], before)


def test_a_file_over_the_size_limit(indexed):
    workspace = indexed({"big.txt": "filler\n" * 200 + "tapir\n", "fits.txt": "x" * 1024}, max_file_size="1KB")
    assert listed(workspace) == ["big.txt", "fits.txt"]
    for result in (workspace.search_by_keyword("tapir"), workspace.search_documents("tapir")):
        assert not result.files
        assert "1 file skipped" in " ".join(result.notes)
    assert workspace.read_file_content("big.txt", start_line=-1).lines[0].text == "tapir"
