"""The served folders, and the mapping between shown paths and places on disk."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from docsearch.errors import BadInputError, NotFoundError, UnavailableError
from docsearch.files import names, system


@dataclass(frozen=True)
class Root:
    given: str
    real: str
    prefix: str
    """What its shown paths start with: its name if there are several roots, else nothing."""


class Roots:
    def __init__(self, folders: Sequence[str]) -> None:
        self.given = [os.path.abspath(os.path.expanduser(folder)) for folder in folders]
        self.all: list[Root] = []
        for given in self.given:
            name = names.show(os.path.basename(given) or given.strip(":\\/") or "root")
            root = Root(given, system.real_path(given), name if len(folders) > 1 else "")
            for other in self.all:
                if os.path.normcase(other.prefix) == os.path.normcase(root.prefix):
                    raise BadInputError(f"Two folders are named {name}. Serve their parent, or link to one.")
                if _below(root.real, other.real) is not None or _below(other.real, root.real) is not None:
                    raise BadInputError(f"{given} and {other.given} overlap. Serve only the outer one.")
            self.all.append(root)
        self._by_prefix = {root.prefix: root for root in self.all}

    def moved(self) -> bool:
        """Whether a link on the way to a root now leads elsewhere."""
        return any(system.real_path(root.given) != root.real for root in self.all)

    def identities(self) -> list[tuple[int, int]]:
        """Each root's device and inode. Raises if one is missing."""
        return [self.identity(root) for root in self.all]

    def identity(self, root: Root) -> tuple[int, int]:
        try:
            status = os.stat(system.native(os.path.join(root.real, "")))
        except OSError as error:
            problem = "is not a folder" if os.path.isfile(root.real) else f"is missing ({error.strerror})"
            raise UnavailableError(f"{root.given} {problem}. Check the path, or connect its drive.") from None
        return status.st_dev, status.st_ino

    def is_empty(self, root: Root) -> bool:
        with os.scandir(system.native(root.real)) as entries:
            return next(entries, None) is None

    def place(self, path: str) -> tuple[Root, list[str]]:
        """A shown path's root, and the names on disk below it."""
        parts = path.split("/") if path else []
        prefix = parts.pop(0) if parts and "" not in self._by_prefix else ""
        if prefix not in self._by_prefix:
            starts = ", ".join(self._by_prefix)
            raise NotFoundError(f"No such file or folder: {path}. Every path starts with a folder's name: {starts}.")
        return self._by_prefix[prefix], [names.on_disk(part) for part in parts] if "%" in path else parts

    def shown(self, absolute: str, *, real_only: bool = False) -> str | None:
        """The shown form of an absolute path, or None if it lies outside."""
        for root in self.all:
            for base in (root.real,) if real_only else (root.real, root.given):
                if (parts := _below(absolute, base)) is not None:
                    return names.join(root.prefix, "/".join(map(names.show, parts)))
        return None


def _below(path: str, folder: str) -> list[str] | None:
    parts, base = [part for part in path.split(os.sep) if part], _comparable(folder)
    return parts[len(base) :] if [os.path.normcase(part) for part in parts[: len(base)]] == base else None


@lru_cache(maxsize=64)
def _comparable(folder: str) -> list[str]:
    return [part for part in os.path.normcase(folder).split(os.sep) if part]
