"""Plain looks at the disk that need no index, for programs written for smaller file servers."""

import stat
from dataclasses import replace

from docsearch import limits
from docsearch.errors import BadInputError, NotPermittedError
from docsearch.extract import formats, plain
from docsearch.files.sandbox import Sandbox, explaining
from docsearch.files.walk import Found, Walker
from docsearch.search.opened import Opener
from docsearch.settings import Settings


def list_directory(sandbox: Sandbox, settings: Settings, typed: str) -> list[tuple[str, bool]]:
    """Each name, and whether it is a folder."""
    path = sandbox.resolve(typed)
    if not path and sandbox.roots.all[0].prefix:
        return sorted((root.prefix, True) for root in sandbox.roots.all)
    with explaining(typed):
        if not stat.S_ISDIR(sandbox.status(path).st_mode):
            raise BadInputError(f"{typed} is a file, not a folder. Read it instead.")
    listing = Walker(sandbox, settings, plain.decode).list_once(path)
    if listing is None or listing.entries[0].role == "hidden":  # Like an ignored file, it is open to who names it.
        listing = Walker(sandbox, replace(settings, no_ignore=True, exclude=()), plain.decode).list_once(path)
    if listing is None or listing.entries[0].reason:
        raise NotPermittedError(f"Cannot list {typed}. Check its permissions.")

    def is_folder(found: Found) -> bool:
        return found.role == "link" and stat.S_ISDIR(sandbox.status(sandbox.resolve(found.path)).st_mode)

    with explaining(typed):
        entries = [(found.path, is_folder(found)) for found in listing.entries if found.role in ("file", "link")]
    entries += [(subfolder, True) for subfolder in listing.subfolders]
    return sorted((entry.rpartition("/")[2], is_a_folder) for entry, is_a_folder in entries)


def whole_text(opener: Opener, typed: str, most: int, advice: str) -> str:
    with opener.open(typed) as file:
        text = file.known.map.read(file.text, 1, 0, most + 1)
    if len(text) > most:
        raise BadInputError(f"{typed} is longer than the limit of {most} characters. {advice}")
    return text


def whole_bytes(sandbox: Sandbox, typed: str, most: int) -> bytes:
    with sandbox.reading(typed) as (_, file):
        data = file.read(most + 1)
    if len(data) > most:
        raise BadInputError(f"{typed} is larger than the limit of {most >> 20} MiB.")
    return data


def is_binary(sandbox: Sandbox, typed: str) -> bool:
    with sandbox.reading(typed) as (path, file):
        return not formats.document_format(path, file.read(plain.HEAD)) and not plain.detect(file, head_only=True)


def count_lines(opener: Opener, typed: str) -> int:
    with opener.open(typed) as file:
        if not file.known.map.is_whole:
            raise BadInputError(f"{typed} was not counted within the limit of {limits.WORK_SECONDS:.0f} s. Ask again.")
        return file.known.map.lines
