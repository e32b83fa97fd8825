"""Lists what is in the served folders. The walk, single events and listings all decide visibility here."""

import errno
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from docsearch.errors import DocsearchError, NotFoundError, NotPermittedError, UnavailableError
from docsearch.files import names, system
from docsearch.files.roots import Root
from docsearch.files.rules import RULE_FILES, SETTINGS_FILE, Rules
from docsearch.files.sandbox import Sandbox
from docsearch.files.secrets import SUSPECT_NAMES
from docsearch.settings import Settings

Role = Literal["file", "link", "folder", "hidden", "barred"]
GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
_MAX_RULE_FILE = 1 << 20


@dataclass(slots=True)
class Found:
    path: str
    """A folder stands for itself as `path/`."""
    role: Role
    status: os.stat_result | None = None
    reason: str | None = None
    """Why it must not be opened."""
    encoding: str | None = None
    """The encoding that a setting names for it."""


@dataclass(slots=True)
class FolderListing:
    path: str
    entries: list[Found]
    subfolders: list[str]


class Walker:
    """Remembers the rules that it has read, so make a new one for each pass."""

    def __init__(
        self,
        sandbox: Sandbox,
        settings: Settings,
        decode: Callable[[bytes], str],
        before_listing: Callable[[str, int | str], None] = lambda path, handle: None,
    ) -> None:
        self._sandbox = sandbox
        self._roots = sandbox.roots
        self._settings = settings
        self._decode = decode
        self._before_listing = before_listing
        self._known_rules: dict[str, Rules | None] = {}
        self._known_names: dict[str, set[str]] = {}

    def walk(self, path: str) -> Iterator[FolderListing]:
        """The visible folders at and below a path, in path order, each with all but its subfolders as entries."""
        tops = [path] if path else sorted((root.prefix for root in self._roots.all), key=_as_folder, reverse=True)
        waiting = [(top, rules) for top in tops if (rules := self._rules_around(top))]
        while waiting:
            folder, outer = waiting.pop()
            listing, rules = self._list(folder, outer)
            if listing:
                yield listing
                waiting += [
                    (subfolder, rules)
                    for subfolder in sorted(listing.subfolders, key=_as_folder, reverse=True)
                    if rules
                ]

    def look(self, path: str) -> Found | None:
        """What the listing of its folder would say of one path."""
        root, parts = self._roots.place(path)
        if not parts:
            return Found(path, "folder")
        rules = self._rules_in(names.parent(path))
        if rules is None or path == self._sandbox.state_path:
            return None
        try:
            status = system.lstat(root.real, parts)
        except OSError as error:
            if error.errno in GONE:
                return None
            return Found(path, "barred", reason=_unreadable(error))
        if sys.platform != "linux" and parts[-1] not in self._names_in(names.parent(path)):
            return None  # A disk that ignores case still answers to the old name after a rename that changed only that.
        return self._classify(path, "/".join(parts[:-1]), parts[-1], status, rules)

    def list_once(self, folder: str) -> FolderListing | None:
        return next(self.walk(folder), None)

    def encoding_of(self, path: str) -> str | None:
        root, parts = self._roots.place(path)
        return self._root_rules(root).encoding_of("/".join(parts))

    def _list(self, folder: str, outer: Rules) -> tuple[FolderListing | None, Rules | None]:
        root, parts = self._roots.place(folder)
        relative = "/".join(parts)
        try:
            with system.open_folder(root.real, parts) as handle:
                self._before_listing(folder, handle)
                statuses = _statuses(handle)
        except OSError as error:
            if parts and error.errno in GONE:
                return None, None
            if parts and isinstance(error, PermissionError):
                return FolderListing(folder, [Found(folder + "/", "barred", reason=_unreadable(error))], []), None
            # A failing disk or network must not be taken for an empty folder.
            raise UnavailableError(f"Cannot list {folder or root.given}: {error.strerror}.") from None
        rule_files = {name.lower(): name for name in statuses if name.lower() in RULE_FILES}
        rules = self._entering(outer, folder, relative, rule_files)
        if rules is None:
            return FolderListing(folder, [Found(folder + "/", "hidden")], []), None
        listing = FolderListing(folder, [Found(folder + "/", "folder")], [])
        start = folder + "/" if folder else ""
        for name, status in statuses.items():
            path = start + names.show(name)
            if path == self._sandbox.state_path:
                continue
            if isinstance(status, OSError):
                listing.entries.append(Found(path, "barred", reason=_unreadable(status)))
            elif (found := self._classify(path, relative, name, status, rules)).role == "folder":
                listing.subfolders.append(path)
            else:
                listing.entries.append(found)
        return listing, rules

    def _classify(self, path: str, folder: str, name: str, status: os.stat_result, rules: Rules) -> Found:
        is_file = stat.S_ISREG(status.st_mode)
        is_link = not is_file and system.is_link(status)
        is_folder = not is_file and not is_link and stat.S_ISDIR(status.st_mode)
        if rules.hides(folder, name, is_folder):
            return Found(path, "hidden")
        if is_folder:
            return Found(path, "folder")
        if name.lower() in SUSPECT_NAMES and self._sandbox.has_secret_name(path):
            return Found(path, "hidden")
        if is_link:
            return self._link(path, status)
        encoding = rules.encoding_of(names.join(folder, name)) if rules.encodings else None
        return Found(path, "file" if is_file else "barred", status, system.obstacle(status), encoding)

    def _link(self, path: str, status: os.stat_result) -> Found:
        root, parts = self._roots.place(path)
        target = self._roots.shown(system.real_path(os.path.join(root.real, *parts)), real_only=True)
        if target is None:
            return Found(path, "barred", reason="a link that leads outside the folder")
        try:
            target_status = self._sandbox.status(self._sandbox.resolve(path))
            if system.is_link(target_status) or (names.is_within(path, target) and target != path):
                return Found(path, "barred", reason="a link loop")
            if not system.obstacle(target_status):
                self._sandbox.open(target).close()
        except NotPermittedError:
            return Found(path, "hidden")
        except (NotFoundError, FileNotFoundError, NotADirectoryError):
            return Found(path, "barred", reason="a link to nothing")
        except OSError as error:
            return Found(path, "barred", reason="a link loop" if error.errno == errno.ELOOP else _unreadable(error))
        return Found(path, "link", status)

    def _rules_around(self, folder: str) -> Rules | None:
        """The rules that reach a folder from above, or None if it is no visible folder."""
        root, parts = self._roots.place(folder)
        if not parts:
            return self._root_rules(root)
        found = self.look(folder)
        return self._rules_in(names.parent(folder)) if found and found.role == "folder" else None

    def _rules_in(self, folder: str) -> Rules | None:
        # A loop from the top, since folders can be nested deeper than Python can recurse.
        depth = len(self._roots.place(folder)[1])
        chain = [folder]
        while len(chain) <= depth and chain[-1] not in self._known_rules:
            chain.append(names.parent(chain[-1]))
        for path in reversed(chain):
            if path not in self._known_rules:
                outer = self._rules_around(path)
                relative = "/".join(self._roots.place(path)[1])
                self._known_rules[path] = outer and self._entering(outer, path, relative, self._rule_files(path))
        return self._known_rules[folder]

    def _rule_files(self, folder: str) -> dict[str, str]:
        return {name.lower(): name for name in self._names_in(folder) if name.lower() in RULE_FILES}

    def _names_in(self, folder: str) -> set[str]:
        if folder not in self._known_names:
            root, parts = self._roots.place(folder)
            self._known_names[folder] = set()
            with suppress(OSError), system.open_folder(root.real, parts) as handle:
                self._known_names[folder] = set(os.listdir(handle))
        return self._known_names[folder]

    def _entering(self, outer: Rules, folder: str, relative: str, rule_files: dict[str, str]) -> Rules | None:
        return outer.entering(relative, set(rule_files), lambda name: self._read(folder, rule_files[name]))

    def _root_rules(self, root: Root) -> Rules:
        name = self._rule_files(root.prefix).get(SETTINGS_FILE)
        return Rules.of_root(root, self._settings, self._read(root.prefix, name) if name else "")

    def _read(self, folder: str, name: str) -> str:
        with suppress(DocsearchError), self._sandbox.reading(names.join(folder, name)) as (_, file):
            return self._decode(file.read(_MAX_RULE_FILE))
        return ""


def _as_folder(path: str) -> str:
    return path + "/"


def _statuses(handle: int | str) -> dict[str, os.stat_result | OSError]:
    statuses: dict[str, os.stat_result | OSError] = {}
    with os.scandir(handle) as entries:
        for entry in entries:
            try:
                statuses[entry.name] = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            except PermissionError as error:
                statuses[entry.name] = error
    return statuses


def _unreadable(error: OSError) -> str:
    return f"unreadable ({error.strerror})"
