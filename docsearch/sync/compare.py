"""Finds where the disk and the index differ. Start-up, events, the sweep and `reindex` all ask here."""

import heapq
import os
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from hashlib import blake2b

from docsearch.calls import Call
from docsearch.extract.formats import FORMATS
from docsearch.files import names
from docsearch.files.walk import FolderListing, Found, Role, Walker
from docsearch.index import query as q
from docsearch.index.entries import LISTED_KINDS, file_id
from docsearch.index.protocol import Snapshot

_RECORD = q.tag("record")
_MANY_SIBLINGS = 300  # One listing of their folder is quicker than asking about each.
_IDS_AT_ONCE = 10_000
_STATUS = struct.Struct("<4Q")
_WORD = (1 << 64) - 1


@dataclass(frozen=True)
class Partition:
    number: int = 1
    of: int = 1

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"

    def owns(self, path: str) -> bool:
        return self.of == 1 or file_id(path) % self.of == self.number - 1


@dataclass(slots=True)
class Change:
    path: str
    role: Role | None
    """None if it is gone."""
    is_known: bool = True
    stamp: int = 0
    size: int = 0
    modified: int = 0
    changed: int = 0
    """When it last changed in any way, by the file system's clock."""
    reason: str | None = None
    encoding: str | None = None
    was_listed: bool = False
    inode: int = 0

    def is_outdated_by(self, opened: os.stat_result) -> bool:
        """Whether the file that was opened is not the one that was compared. Windows' listings cannot tell."""
        return os.name != "nt" and (opened.st_ctime_ns != self.changed or self.inode not in (0, opened.st_ino))


@dataclass
class Comparison:
    snapshot: Snapshot
    walker: Walker
    call: Call
    partition: Partition
    trust_inodes: bool
    """Not on Windows, whose listings lack them, nor where machines share an index."""

    def differences(self, paths: Collection[str], forced: Collection[str] = ()) -> Iterator[Change]:
        """At and below these paths. A forced file is taken to differ whatever its stamp says."""
        tops = _outermost(paths)
        for path in [*tops, *(path for path in forced if path not in tops)]:
            self.call.check()
            changes = self._at(path, path in forced, path in tops) if path else self._below("")
            yield from (change for change in changes if self.partition.owns(change.path))

    def _at(self, path: str, forced: bool, descend: bool) -> Iterator[Change]:
        found = self.walker.look(path)
        stored = list(self.snapshot.stamps(q.all_of(q.at_path(path), _RECORD)).values())
        is_folder = found is not None and found.role == "folder"
        if found and not is_folder:
            differs = stored != [self._stamp(found)]
            # Below a path that is compared too, that comparison reports a file whose stamp differs.
            if (differs or forced) if descend else not differs:
                yield self._change(found, bool(stored))
        elif stored and descend:
            yield from self._gone(q.all_of(q.at_path(path), _RECORD))
        if descend and (is_folder or self.snapshot.count(q.below(path))):
            yield from self._below(path)

    def _below(self, top: str) -> Iterator[Change]:
        # A count and a sum of stamps for each folder spare loading the records of those that have not changed.
        digests = self.snapshot.groups(q.all_of(q.below(top), _RECORD), "folder", "stamp")
        # In path order, which the embedded index pages through fastest. A folder's later files wait for its subfolders.
        waiting: list[tuple[str, Change]] = []
        for listing in self.walker.walk(top):
            self.call.check()
            while waiting and waiting[0][0] < listing.path + "/":
                yield heapq.heappop(waiting)[1]
            digest = digests.pop(listing.path + "/", None)
            if digest is None or digest != (len(listing.entries), sum(map(self._stamp, listing.entries))):
                changes = (
                    self._in_folder(listing) if digest else (self._change(found, False) for found in listing.entries)
                )
                for change in changes:
                    heapq.heappush(waiting, (change.path, change))
        yield from (change for _, change in sorted(waiting))
        for folder in digests:
            yield from self._gone(q.children_of(folder[:-1]))

    def _in_folder(self, listing: FolderListing) -> Iterator[Change]:
        children = q.children_of(listing.path)
        stored = self.snapshot.stamps(children)
        for found in listing.entries:
            if (stamp := stored.pop(file_id(found.path), None)) != self._stamp(found):
                yield self._change(found, stamp is not None)
        gone = list(stored)
        for start in range(0, len(gone), _IDS_AT_ONCE):
            yield from self._gone(q.all_of(children, q.InFiles(frozenset(gone[start : start + _IDS_AT_ONCE]))))

    def _gone(self, records: q.Query) -> Iterator[Change]:
        for entry in self.snapshot.scan(records, None, 1_000):
            yield Change(entry.path, None, was_listed=entry.record is not None and entry.record.kind in LISTED_KINDS)

    def _stamp(self, found: Found) -> int:
        path, status = found.path, found.status
        # With its format, so that a release which reads a new one takes up those files by itself.
        text = f"{path}\0{found.role}{found.reason or ''}{found.encoding or ''}"
        data = (text + FORMATS.get(path[path.rfind(".") :].lower(), "")).encode()
        if status:
            inode = status.st_ino if self.trust_inodes else 0
            data += _STATUS.pack(status.st_size, status.st_mtime_ns & _WORD, status.st_ctime_ns & _WORD, inode & _WORD)
        # Four bytes, since back ends sum in floating point. A CRC's differences can cancel in a sum.
        return int.from_bytes(blake2b(data, digest_size=4).digest()) or 1

    def _change(self, found: Found, is_known: bool) -> Change:
        change = Change(found.path, found.role, is_known, self._stamp(found), reason=found.reason)
        if status := found.status:
            change.size, change.encoding = status.st_size, found.encoding
            change.modified, change.inode = modified_time(status), status.st_ino if self.trust_inodes else 0
            change.changed = status.st_mtime_ns if os.name == "nt" else status.st_ctime_ns
        return change


def modified_time(status: os.stat_result) -> int:
    return max(-(1 << 62), min(status.st_mtime_ns, 1 << 62))


def _outermost(paths: Collection[str]) -> dict[str, None]:
    siblings = Counter(map(names.parent, paths))
    wanted = {*paths, *(folder for folder, count in siblings.items() if count > _MANY_SIBLINGS)}

    def is_covered(path: str) -> bool:
        while path:
            if (path := names.parent(path)) in wanted:
                return True
        return False

    return dict.fromkeys(sorted(path for path in wanted if not is_covered(path)))
