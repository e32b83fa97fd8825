"""Where each MCP host keeps its servers, and how to add this one without disturbing the rest."""

import codecs
import io
import os
import re
import shlex
import shutil
from collections.abc import MutableMapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import platformdirs
import tomlkit

from docsearch.cli import jsonc
from docsearch.errors import BadInputError
from docsearch.extract import plain
from docsearch.settings import PARSERS, Settings

_ENTRY_ARGUMENTS = re.compile(r'"docsearch",\s*"serve"')
NAME = "docsearch"
_PROJECT_FILES = {
    "claude-code": ".mcp.json",
    "cursor": ".cursor/mcp.json",
    "trae": ".trae/mcp.json",
    "vscode": ".vscode/mcp.json",
}


def config_path(host: str) -> Path:
    if host == "claude-desktop":
        return platformdirs.user_config_path("Claude", appauthor=False, roaming=True) / "claude_desktop_config.json"
    if host == "codex":
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    return Path(_PROJECT_FILES[host]).absolute()


def flags_of(settings: Settings, *, with_state_dir: bool) -> list[str]:
    """As flags, since hosts start servers with a trimmed environment."""
    flags = []
    for name in PARSERS:
        value, flag = getattr(settings, name), "--" + name.replace("_", "-")
        if not with_state_dir if name == "state_dir" else value == getattr(Settings, name):
            continue
        for item in value if isinstance(value, tuple) else [value]:
            flags += [flag] if item is True else [flag, "=".join(item) if isinstance(item, tuple) else str(item)]
    return flags


def entry_text(host: str, command: list[str]) -> str:
    if host == "perplexity":
        fields = f"Name: {NAME}\nCommand: {shlex.quote(command[0])}\nArguments: {shlex.join(command[1:])}"
        return f"In Perplexity, add a local connector with these fields.\n{fields}"
    return _with_entry(host, "", command).rstrip()


def _with_entry(host: str, text: str, command: list[str]) -> str:
    entry: dict[str, Any] = {"command": command[0], "args": command[1:]}
    if host == "codex":
        return _with_toml_entry(text, entry)
    if host == "vscode":
        entry = {"type": "stdio", **entry}
    # Key by key, so that what the user added to the entry, such as `env`, stays.
    for key, value in entry.items():
        text = jsonc.with_value(text, ["servers" if host == "vscode" else "mcpServers", NAME, key], value)
    return text


def _with_toml_entry(text: str, entry: dict[str, Any]) -> str:
    document = tomlkit.parse(text)
    servers = document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
    if not isinstance(servers, MutableMapping) or not isinstance(servers.setdefault(NAME, {}), MutableMapping):
        raise ValueError(f"mcp_servers.{NAME} is not a table")
    for key, value in entry.items():
        if servers[NAME].get(key) != value:
            servers[NAME][key] = value
    return tomlkit.dumps(document)


def install(host: str, command: list[str], config: Path | None) -> str:
    """Returns what was done."""
    path = Path(os.path.realpath(config or config_path(host)))  # A link to a file among one's dotfiles stays a link.
    try:
        old = path.read_bytes() if path.exists() else b""
        new = _edited(host, old, command)
        if new == old:
            return f"{path} already has this entry."
        path.parent.mkdir(parents=True, exist_ok=True)
        backup = _back_up(path) if path.exists() else None
        _replace(path, new)
    except OSError as error:
        raise BadInputError(
            f"Cannot update {path}: {error.strerror}. Use --print, and add the entry by hand."
        ) from None
    except (ValueError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
        raise BadInputError(
            f"Cannot parse {path}, so it was left alone: {error}. Correct it, or use --print."
        ) from None
    done = f"Added docsearch to {path}."
    if _ENTRY_ARGUMENTS.search(plain.decode(old)):
        done = f"Replaced docsearch's folders and settings in {path}. To serve several folders, name them all at once."
    return f"{done} Restart the host to load it." + (f"\nThe old file is at {backup}." if backup else "")


def _edited(host: str, old: bytes, command: list[str]) -> bytes:
    """In the file's own encoding, with its byte order mark and its line ends."""
    if (encoding := plain.detect(io.BytesIO(old))) is None:
        raise ValueError("it is not text")
    codec = (
        "utf-16-be"
        if old.startswith(codecs.BOM_UTF16_BE)
        else "utf-16-le"
        if encoding.codec == "utf-16"
        else encoding.codec
    )
    text = old.decode(codec)
    mark, text = ("\ufeff", text[1:]) if text.startswith("\ufeff") else ("", text)
    line_end = "\r\n" if "\r\n" in text else "\r" if "\r" in text else "\n"
    before = text.replace(line_end, "\n")
    after = _with_entry(host, before, command)
    return old if after == before else (mark + after.replace("\n", line_end)).encode(codec)


def _back_up(path: Path) -> Path:
    backups = (path.with_name(f"{path.name}.bak{number or ''}") for number in count())
    return Path(shutil.copy2(path, next(backup for backup in backups if not os.path.lexists(backup))))


def _replace(path: Path, data: bytes) -> None:
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, temporary)  # Before writing: other entries may hold keys.
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
