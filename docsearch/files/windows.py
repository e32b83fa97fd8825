"""Opens a path below a root, then asks the open handle where it really is, so no swap can lead outside."""

import ctypes
import errno
import msvcrt
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes.wintypes import DWORD, HANDLE, LPCWSTR, LPVOID, LPWSTR

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateFileW.argtypes = (LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE)
_kernel.CreateFileW.restype = HANDLE
_kernel.GetFinalPathNameByHandleW.argtypes = (HANDLE, LPWSTR, DWORD, DWORD)
_kernel.CloseHandle.argtypes = (HANDLE,)

_GENERIC_READ = 0x80000000
_SHARE_ALL = 7  # Read, write and delete: the user can save, rename or delete a file while it is being read.
_OPEN_EXISTING = 3
_BACKUP_SEMANTICS = 0x02000000
_OPEN_NO_RECALL = 0x00100000
_DRIVE_REMOTE = 4
_LONGEST_PATH = 32_768
_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[1-9¹²³])[ .]*", re.IGNORECASE)


def _open_anywhere(path: str, access: int) -> tuple[int, str]:
    """The handle, and where it really is. Some virtual drives cannot say, but they have no links either."""
    flags = _BACKUP_SEMANTICS | _OPEN_NO_RECALL
    handle: int = _kernel.CreateFileW(native(path), access, _SHARE_ALL, None, _OPEN_EXISTING, flags, None)
    if handle == HANDLE(-1).value:
        raise ctypes.WinError(ctypes.get_last_error())
    final = ctypes.create_unicode_buffer(_LONGEST_PATH)
    return handle, plain(final.value) if _kernel.GetFinalPathNameByHandleW(handle, final, len(final), 0) else path


def _open(root: str, names: Sequence[str], access: int) -> int:
    path = os.path.join(root, *names)
    handle, final = _open_anywhere(path, access)
    if os.path.normcase(final).rstrip("\\") != os.path.normcase(path).rstrip("\\"):
        _kernel.CloseHandle(handle)
        raise OSError(errno.ELOOP, "It was replaced by a link")
    return handle


@contextmanager
def open_folder(root: str, names: Sequence[str]) -> Iterator[int | str]:
    """Yields what `os.scandir` takes. That is a path, so the folder is checked both before and after."""
    _kernel.CloseHandle(_open(root, names, 0))
    yield native(os.path.join(root, *names))
    _kernel.CloseHandle(_open(root, names, 0))


def open_file(root: str, names: Sequence[str]) -> int:
    return msvcrt.open_osfhandle(_open(root, names, _GENERIC_READ), os.O_RDONLY | os.O_NOINHERIT)


def lstat(root: str, names: Sequence[str]) -> os.stat_result:
    with open_folder(root, names[:-1]):
        return os.lstat(native(os.path.join(root, *names)))


def real_path(path: str) -> str:
    path = os.path.abspath(path)
    try:
        handle, real = _open_anywhere(path, 0)
        _kernel.CloseHandle(handle)
    except OSError:  # It is missing, and then as much of it is resolved as there is.
        real = plain(os.path.realpath(native(path)))
    return real[0].upper() + real[1:]


def native(path: str) -> str:
    """The form that lifts the limit of 260 characters."""
    if path.startswith("\\\\?\\"):
        return path
    return "\\\\?\\UNC" + path[1:] if path.startswith("\\\\") else "\\\\?\\" + path


def plain(path: str) -> str:
    return "\\" + path[7:] if path.startswith("\\\\?\\UNC\\") else path.removeprefix("\\\\?\\")


def refusal(path: str) -> str | None:
    drive, rest = os.path.splitdrive(plain(path.replace("/", "\\")))
    if "\0" in path:
        return "it holds a NUL character"
    if drive.startswith("\\\\.") or any(map(_DEVICE.fullmatch, rest.split("\\"))):
        return "it names a device"
    if drive.endswith(":") and not rest.startswith("\\"):
        return "it is relative to a drive"
    return "it names a stream" if ":" in rest else None


def is_remote(root: str) -> bool:
    return root.startswith("\\\\") or _kernel.GetDriveTypeW(root[:3]) == _DRIVE_REMOTE
