"""Checks an index's files against their checksums. Tantivy does not, and answers wrongly from a garbled one.

A file is read once: a ledger keeps the status that it had then, and any later change shows in its status.
"""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from docsearch.errors import DamagedIndexError
from docsearch.index.state import read_json, write_atomically

_SEGMENT_PARTS = ("idx", "pos", "term", "store", "fast", "fieldnorm")
_WORTH_RECORDING = 1 << 20  # Smaller files are checked faster than the ledger is written.


def segment_files(meta: dict[str, Any]) -> list[str]:
    names = []
    for segment in meta["segments"]:
        stem = segment["segment_id"].replace("-", "")
        names += [f"{stem}.{part}" for part in _SEGMENT_PARTS]
        if segment["deletes"]:
            names.append(f"{stem}.{segment['deletes']['opstamp']}.del")
    return names


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._prefix = os.path.join(folder, "")
        self._verified = read_json(folder / "verified.json")
        self._in_use: dict[str, list[int]] = {}
        self._unrecorded = 0

    def _status(self, name: str) -> list[int]:
        status = os.stat(self._prefix + name)
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]

    def is_unchanged(self) -> bool:
        try:
            return bool(self._in_use) and all(self._status(name) == status for name, status in self._in_use.items())
        except OSError:
            return False

    def forget(self) -> None:
        self._in_use = {}

    def verify_segments(self) -> dict[str, Any]:
        """Returns Tantivy's description of the index."""
        self._in_use = {"meta.json": self._status("meta.json")}
        try:
            meta: dict[str, Any] = json.loads((self._folder / "meta.json").read_bytes())
            names = segment_files(meta)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise DamagedIndexError("meta.json is garbled") from None
        for name in names:
            self.verify(name)
        return meta

    def verify(self, name: str, checksum: int | None = None) -> None:
        """Without a checksum, uses the one in Tantivy's footer."""
        status = self._status(name)
        if self._verified.get(name) != status:
            if not _matches(self._folder / name, status[0], checksum):
                raise DamagedIndexError(f"{name} is garbled")
            self._verified[name] = status
            self._unrecorded += status[0]
        self._in_use[name] = status

    def record(self) -> None:
        self._verified = dict(self._in_use)
        if self._unrecorded > _WORTH_RECORDING:
            with suppress(OSError):
                write_atomically(self._folder / "verified.json", json.dumps(self._verified))
            self._unrecorded = 0


def _matches(path: Path, size: int, expected: int | None) -> bool:
    with path.open("rb") as file:
        if expected is None:
            # The footer is JSON, then its length and a magic number in four bytes each.
            file.seek(max(0, size - 1024))
            tail = file.read()
            length = int.from_bytes(tail[-8:-4], "little")
            try:
                expected = json.loads(tail[-8 - length : -8])["crc"]
            except (ValueError, KeyError, TypeError):
                return False
            size -= length + 8
            file.seek(0)
        checksum = 0
        while size > 0 and (data := file.read(min(size, 1 << 20))):
            checksum = zlib.crc32(data, checksum)
            size -= len(data)
    return checksum == expected
