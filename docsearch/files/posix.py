"""Opens a path below a root one name at a time without following links, so no swap can lead outside."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

assert sys.platform != "win32"

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_NETWORK_SYSTEMS = ("nfs", "cifs", "smb", "9p", "drvfs", "virtiofs", "vboxsf", "ceph", "afs", "lustre", "fuse.")


@contextmanager
def open_folder(root: str, names: Sequence[str]) -> Iterator[int | str]:
    """Yields what `os.scandir` takes."""
    folder = os.open(root, _FOLDER)
    try:
        for name in names:
            folder, outer = os.open(name, _FOLDER, dir_fd=folder), folder
            os.close(outer)
        yield folder
    finally:
        os.close(folder)


def open_file(root: str, names: Sequence[str]) -> int:
    with open_folder(root, names[:-1]) as folder:
        # Should the file turn into a FIFO after it was looked at, O_NONBLOCK keeps this from hanging.
        return os.open(names[-1], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=int(folder))


def lstat(root: str, names: Sequence[str]) -> os.stat_result:
    with open_folder(root, names[:-1]) as folder:
        return os.stat(names[-1] if names else ".", dir_fd=int(folder), follow_symlinks=False)


def real_path(path: str) -> str:
    return os.path.realpath(path)


def native(path: str) -> str:
    return path


def plain(path: str) -> str:
    return path


def refusal(path: str) -> str | None:
    return "it holds a NUL character" if "\0" in path else None


def is_remote(root: str) -> bool:
    try:
        with open("/proc/self/mounts", errors="surrogateescape") as table:
            systems = {point.replace("\\040", " "): system for _, point, system, *_ in map(str.split, table)}
    except OSError:
        return False
    points = [point for point in systems if (root + "/").startswith(point.rstrip("/") + "/")]
    return bool(points) and systems[max(points, key=len)].startswith(_NETWORK_SYSTEMS)
