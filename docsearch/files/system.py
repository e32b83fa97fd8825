"""What differs between operating systems, and what a file's status says."""

import os
import stat
import sys

if sys.platform == "win32":
    from docsearch.files.windows import is_remote, lstat, native, open_file, open_folder, plain, real_path, refusal
else:
    from docsearch.files.posix import is_remote, lstat, native, open_file, open_folder, plain, real_path, refusal

__all__ = [
    "is_link",
    "is_remote",
    "lstat",
    "native",
    "obstacle",
    "open_file",
    "open_folder",
    "plain",
    "real_path",
    "refusal",
]

_JUNCTION = 0xA0000003
# On macOS: dataless. On Windows: offline, recall on open, recall on data access.
_FLAGS, _IN_THE_CLOUD = ("st_flags", 0x40000000) if sys.platform == "darwin" else ("st_file_attributes", 0x441000)


def is_link(status: os.stat_result) -> bool:
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def obstacle(status: os.stat_result) -> str | None:
    """Why a file must not be opened."""
    if not stat.S_ISREG(status.st_mode):
        return "a special file (a FIFO, socket or device)"
    if getattr(status, _FLAGS, 0) & _IN_THE_CLOUD:
        return "a cloud placeholder; make it available offline to search it"
    return None
