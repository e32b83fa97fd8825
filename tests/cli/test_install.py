import json
import os
import shlex
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import StdioServerParameters

from docsearch.cli import hosts, jsonc
from tests.helpers import WINDOWS, connect, run, write

PLACES = {
    "claude-desktop": ("claude_desktop_config.json", "mcpServers"),
    "claude-code": (".mcp.json", "mcpServers"),
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".vscode/mcp.json", "servers"),
    "trae": (".trae/mcp.json", "mcpServers"),
    "codex": (".codex/config.toml", "mcp_servers"),
}


@pytest.mark.parametrize("host", [*PLACES, "perplexity"])
def test_each_entry_starts_a_server(tmp_path, state, host):
    name = "my \"docs' 文档".replace('"', "" if WINDOWS else '"')
    write(
        tmp_path,
        {f"{name}/a.txt": "word", f"{name}/b.log": "word", "elsewhere/docsearch/__init__.py": "raise SystemExit(9)"},
    )
    home = dict.fromkeys(["HOME", "USERPROFILE", "XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_APPDATA"], str(tmp_path)) | {
        "CODEX_HOME": ""
    }
    out = run("install", host, name, "--exclude", "*.log", cwd=tmp_path, env=home).stdout
    if host == "perplexity":
        command, *arguments = shlex.split(" ".join(line.partition(": ")[2] for line in out.splitlines()[2:]))
    else:
        (path,) = tmp_path.rglob(PLACES[host][0])
        text = path.read_text("utf-8")
        entry = (tomllib if host == "codex" else json).loads(text)[PLACES[host][1]]["docsearch"]
        command, arguments = entry["command"], entry["args"]
        assert entry.get("type") == ("stdio" if host == "vscode" else None)
        assert "already" in run("install", host, name, "--exclude", "*.log", cwd=tmp_path, env=home).stdout
        assert (path.read_text("utf-8"), list(tmp_path.rglob("*.bak*"))) == (text, [])
    wine = {name: value for name, value in os.environ.items() if name.startswith("WINE")}
    with connect(StdioServerParameters(command=command, args=arguments, cwd=tmp_path / "elsewhere", env=wine)) as call:
        assert call("search_by_keyword", keyword="word", files_only=True) == "1 file with matches\na.txt"
    assert state.exists()


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    ("host", "old"),
    [
        (
            "vscode",
            '// 这是我自己的服务器配置文件\r\n{\r\n\t"servers": {\r\n\t\t"a": {"url": "http://x/*y*/"} // 留着\r\n\t},\r\n}\r\n',
        ),
        ("codex", '# 这是我自己的服务器配置文件\r\nmodel = "x"\r\n\r\n[mcp_servers.a]\r\ncommand = "y" # 留着\r\n'),
    ],
)
def test_everything_else_in_the_file_stays(tmp_path, host, old, codec):
    path = tmp_path / "config"
    path.write_bytes(old.encode(codec))
    hosts.install(host, ["python", "serve"], path)
    assert (tmp_path / "config.bak").read_bytes() == old.encode(codec)
    new = path.read_bytes().decode(codec)
    assert new.encode(codec) == path.read_bytes() and "docsearch" in new and "\n" not in new.replace("\r\n", "")
    remaining = iter(new)
    assert all(char in remaining for char in old), "the old text is still there, in order"
    assert "already" in hosts.install(host, ["python", "serve"], path)


@pytest.mark.parametrize(("host", "text"), [("cursor", '{"a": '), ("cursor", '{"mcpServers": []}'), ("codex", "a = ")])
def test_a_file_that_cannot_be_parsed_is_left_alone(tmp_path, folder, host, text):
    write(tmp_path, {"config": text})
    assert "Cannot parse" in run("install", host, folder, "--config", tmp_path / "config", status=2).stderr
    assert (tmp_path / "config").read_text() == text


def test_print_changes_nothing(folder):
    assert json.loads(run("install", "cursor", "--print", cwd=folder).stdout)["mcpServers"]["docsearch"]["args"][
        3:5
    ] == ["serve", str(folder)]
    assert os.listdir(folder) == []


VALUES = st.recursive(
    st.text('a/*,}"\\') | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("xy}"), inner),
    max_leaves=4,
)


@given(
    st.dictionaries(st.text("xy"), VALUES, max_size=3),
    st.dictionaries(st.text("xk"), VALUES, max_size=3),
    st.sampled_from([None, 2]),
    VALUES,
)
def test_setting_a_value_changes_only_that(outer, inner, indent, value):
    text = jsonc.with_value(json.dumps(outer | {"s": inner}, indent=indent), ["s", "k"], value)
    assert json.loads(text) == outer | {"s": inner | {"k": value}}


def test_replacing_the_folder_is_said(folder, tmp_path):
    (tmp_path / "other").mkdir()
    config = ["--config", tmp_path / "host.json"]
    assert run("install", "cursor", folder, *config).stdout.startswith("Added")
    assert run("install", "cursor", tmp_path / "other", *config).stdout.startswith("Replaced")
