"""Turns what a user typed into a file inside the served folders, and opens it. Nothing outside is ever read."""

import errno
import os
import re
import stat
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from docsearch import limits
from docsearch.errors import BadInputError, NotFoundError, NotPermittedError, UnreadableError
from docsearch.files import names, secrets, system
from docsearch.files.roots import Root, Roots
from docsearch.settings import Settings
from docsearch.text.shorten import abridge

_PREFETCHED_BYTES = 256 << 10
SECRET = "it may hold secrets; start docsearch with --allow-secrets to allow it"


class Sandbox:
    def __init__(self, roots: Roots, settings: Settings) -> None:
        self.roots = roots
        self._allow_secrets = settings.allow_secrets
        self.state_path = roots.shown(system.real_path(str(settings.state_dir)), real_only=True)
        if self.state_path in [root.prefix for root in roots.all]:
            raise BadInputError("The state folder is the served folder itself. Choose another --state-dir.")

    def spell(self, typed: str) -> str:
        """The shown form of a typed path, by its text alone."""
        if len(typed) > limits.PATH_CHARS:
            raise BadInputError(f"The path is longer than the limit of {limits.PATH_CHARS} characters.")
        if problem := system.refusal(typed):
            raise NotPermittedError(f"Refused {typed!r}: {problem}. Give a path as a listing shows it.")
        try:
            parts = [names.show(names.on_disk(part)) for part in re.split(r"[/\\]", typed) if part not in ("", ".")]
        except UnicodeError:
            raise _not_found(typed) from None
        path: str | None = "/".join(parts)
        if typed.startswith(("/", "\\")) or os.path.isabs(typed):
            lead = typed[: len(typed) - len(typed.lstrip("/\\"))].replace("\\", "/")
            absolute = os.path.normpath(lead + "/".join(map(names.on_disk, parts)))
            path = self.roots.shown(system.plain(absolute))
            # Resolving a stranger's network path would make Windows log in there.
            if path is None and not absolute.startswith("\\\\") and "\0" not in absolute:
                path = self.roots.shown(system.real_path(absolute), real_only=True)
        elif ".." in parts:
            path = os.path.normpath("/".join(parts)).replace(os.sep, "/")
            path = "" if path == "." else None if path.split("/")[0] == ".." else path
        if path is None:
            raise _outside(typed)
        return path

    def resolve(self, typed: str) -> str:
        """The shown path of what a typed path leads to, with no link left in it."""
        path = self.spell(typed)
        if not path and self.roots.all[0].prefix:
            return ""
        root, parts = self.roots.place(path)
        self.roots.identity(root)
        self._refuse_hidden(path, typed)
        try:
            place = os.path.join(root.real, *parts)
            if not os.path.lexists(system.native(place)):
                place = self._respell(root, parts, typed)
            target = self.roots.shown(system.real_path(place), real_only=True)
        except (OSError, ValueError):
            raise _not_found(typed) from None
        if target is None:
            raise _outside(typed)
        self._refuse_hidden(target, typed)
        return target

    def _respell(self, root: Root, parts: list[str], typed: str) -> str:
        """Finds a name that is stored with its accents composed otherwise, or that was typed without escapes."""
        place = root.real
        for part in parts:
            if not os.path.lexists(system.native(os.path.join(place, part))):
                if self.roots.shown(system.real_path(place), real_only=True) is None:
                    raise _outside(typed)
                spellings = {unicodedata.normalize("NFC", spelling) for spelling in (part, names.show(part))}
                listed = os.listdir(system.native(place))
                part = next((name for name in listed if unicodedata.normalize("NFC", name) in spellings), "")
                if not part:
                    raise _not_found(typed)
            place = os.path.join(place, part)
        return place

    def _refuse_hidden(self, path: str, typed: str) -> None:
        # Compared without case, as the disks of Windows and macOS do.
        if self.state_path is not None and names.is_within(path.lower(), self.state_path.lower()):
            raise NotPermittedError(f"Refused {typed}: it lies in docsearch's own state folder.")
        if self.has_secret_name(path):
            raise NotPermittedError(f"Refused {typed}: {SECRET}.")

    def has_secret_name(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if self._allow_secrets or name.lower() not in secrets.SUSPECT_NAMES:
            return False
        root, parts = self.roots.place(path)
        folder_name = folder.rpartition("/")[2] if len(parts) > 1 else os.path.basename(root.real)
        is_folder = os.path.isdir(system.native(os.path.join(root.real, *parts)))
        return secrets.is_secret_name(folder_name, name) and not is_folder

    def status(self, path: str) -> os.stat_result:
        root, parts = self.roots.place(path)
        return system.lstat(root.real, parts)

    def open(self, path: str) -> BinaryIO:
        """Opens a regular file by its resolved path. Raises NotPermittedError for a private key."""
        root, parts = self.roots.place(path)
        descriptor = system.open_file(root.real, parts)
        try:
            if problem := system.obstacle(os.fstat(descriptor)):
                raise UnreadableError(problem)
            if not self._allow_secrets and secrets.starts_as_private_key(os.read(descriptor, 400)):
                raise NotPermittedError(f"Refused {path}: {SECRET}.")
            os.lseek(descriptor, 0, os.SEEK_SET)
        except BaseException:
            os.close(descriptor)
            raise
        return open(descriptor, "rb")

    def prefetch(self, path: str) -> None:
        """Has the system start reading a file that will be opened soon."""
        if sys.platform == "linux":
            root, parts = self.roots.place(path)
            with suppress(OSError):
                descriptor = system.open_file(root.real, parts)
                try:
                    os.posix_fadvise(descriptor, 0, _PREFETCHED_BYTES, os.POSIX_FADV_WILLNEED)
                finally:
                    os.close(descriptor)

    @contextmanager
    def reading(self, typed: str) -> Iterator[tuple[str, BinaryIO]]:
        """Opens a file for a user. Yields its resolved path too, and words each failure."""
        path = self.resolve(typed)
        with explaining(typed):
            status = self.status(path) if path else None
            if status is None or stat.S_ISDIR(status.st_mode):
                raise BadInputError(f"{typed or '.'} is a folder, not a file. List it to see its files.")
            if problem := "a link loop" if system.is_link(status) else system.obstacle(status):
                raise UnreadableError(problem)
            with self.open(path) as file:
                yield path, file


@contextmanager
def explaining(typed: str) -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise BadInputError(f"Cannot read {typed}: {error}.") from None
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG):
            raise _not_found(typed) from None
        raise NotPermittedError(f"Cannot read {typed}: {error.strerror}. Check its permissions.") from None


def _outside(typed: str) -> NotPermittedError:
    return NotPermittedError(
        f"Refused {abridge(typed, 300)}: it lies outside the served folder. Give a path inside it."
    )


def _not_found(typed: str) -> NotFoundError:
    return NotFoundError(f"No such file or folder: {abridge(typed, 300)}. List the files by pattern to find its path.")
