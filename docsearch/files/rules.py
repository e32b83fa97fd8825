"""Which entries of a folder are left out, and which encodings are named for its files."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from docsearch.errors import BadInputError
from docsearch.files.roots import Root
from docsearch.settings import Settings, parse_setting
from docsearch.text.globs import Glob, compile_glob

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

SETTINGS_FILE = ".docsearch.toml"
IGNORED_FOLDERS = frozenset({".git", ".hg", ".svn", "node_modules", "__pycache__"})
FOLDER_MARKERS = frozenset({"pyvenv.cfg", "cachedir.tag"})
RULE_FILES = frozenset({".git", ".gitignore", ".docsearchignore", SETTINGS_FILE}) | FOLDER_MARKERS
"""In lower case. A change to one of these changes what its folder shows."""

_Patterns = tuple[tuple[int, "GitIgnoreSpec"], ...]
"""Ignore files, innermost first, each with the length of its folder's path."""


@dataclass(frozen=True)
class Rules:
    """The rules in force in one folder. Paths are relative to the root, with names as they are on disk."""

    use_ignore: bool
    excluded: tuple[Glob, ...]
    encodings: tuple[tuple[Glob, str], ...]
    in_repository: bool
    own_patterns: _Patterns = ()
    git_patterns: _Patterns = ()

    @classmethod
    def of_root(cls, root: Root, settings: Settings, settings_text: str) -> "Rules":
        stored = _parse_settings_file(settings_text, os.path.join(root.given, SETTINGS_FILE))
        exclude = stored.exclude if settings.exclude is None else settings.exclude
        encoding = stored.encoding if settings.encoding is None else settings.encoding
        # As in an ignore file, `build/` names that folder at any depth.
        globs = [f"**/{glob}" if glob.find("/") == len(glob) - 1 else glob for glob in exclude or ()]
        return cls(
            use_ignore=not settings.no_ignore,
            excluded=tuple(map(compile_glob, globs)),
            encodings=tuple((compile_glob(glob), codec) for glob, codec in encoding or ()),
            in_repository=_in_repository(root.real),
        )

    def entering(self, folder: str, present: set[str], read: Callable[[str], str]) -> "Rules | None":
        """The rules inside a folder that holds these rule files, or None if the whole folder is left out."""
        if not self.use_ignore or not present:
            return self
        if folder and present & FOLDER_MARKERS:
            return None
        rules = replace(self, in_repository=True, git_patterns=()) if ".git" in present else self
        start = len(folder) + bool(folder)
        if ".gitignore" in present and rules.in_repository:
            rules = replace(rules, git_patterns=((start, _patterns(read(".gitignore"))), *rules.git_patterns))
        if ".docsearchignore" in present:
            rules = replace(rules, own_patterns=((start, _patterns(read(".docsearchignore"))), *rules.own_patterns))
        return rules

    def hides(self, folder: str, name: str, is_folder: bool) -> bool:
        if self.use_ignore and (name in IGNORED_FOLDERS if is_folder else name.startswith("~$") or name == ".git"):
            return True
        if not (self.excluded or self.own_patterns or self.git_patterns):
            return False
        path = _matchable(f"{folder}/{name}" if folder else name)
        if any(glob.matches(path) or (is_folder and _covers(glob, path)) for glob in self.excluded):
            return True
        for start, patterns in self.own_patterns + self.git_patterns:
            verdict = patterns.check_file(path[start:] + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False

    def encoding_of(self, path: str) -> str | None:
        return next((codec for glob, codec in self.encodings if glob.matches(_matchable(path))), None)


def _covers(glob: Glob, folder: str) -> bool:
    """Whether a pattern such as `build/**` matches all that a folder could hold, so that it need not be walked."""
    return glob.matches(folder + "/\1") and glob.matches(folder + "/\1\1/\1\1")


def _matchable(path: str) -> str:
    """Without lone surrogates, which RE2 refuses, and without case where the disk has none."""
    path = path.encode(errors="replace").decode()
    return path.lower() if os.name == "nt" else path


def _in_repository(folder: str) -> bool:
    while not os.path.lexists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return False
    return True


@lru_cache(maxsize=1024)
def _patterns(text: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line], backend="simple")
        except Exception:  # Git passes over a line that it cannot read, too.
            return False
        return True

    # pathspec takes `a/**` to match the folder itself, which would defeat a later `!a/keep`.
    lines = [line + "/*" if line.endswith("/**") else line for line in _matchable(text).split("\n")]
    return GitIgnoreSpec.from_lines(filter(is_valid, lines))


@dataclass(frozen=True)
class _StoredSettings:
    exclude: tuple[str, ...] = ()
    encoding: tuple[tuple[str, str], ...] = ()


def _parse_settings_file(text: str, source: str) -> _StoredSettings:
    if not text:
        return _StoredSettings()
    import tomllib

    try:
        table = {key.lower(): value for key, value in tomllib.loads(text).items()}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInputError(f"{source} is not valid TOML: {error}. Correct or remove it.") from None
    if unknown := sorted(set(table) - {"exclude", "encoding"}):
        raise BadInputError(f"{source} sets {unknown[0]}, but takes only exclude and encoding. Use a flag for it.")
    return _StoredSettings(**{key: parse_setting(key, value, f"{key} in {source}") for key, value in table.items()})
