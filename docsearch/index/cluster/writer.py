"""Writes to the cluster, where nothing is atomic. The order makes it safe to stop or repeat at any point.

1. Each file's record is replaced by a stand-in, which tells readers that the answer is incomplete.
2. Its blocks are written over the old ones, and those that are left of the old ones are deleted.
3. Its record is written, or for a file that is gone, deleted.
"""

import hashlib
import json
import os
from dataclasses import dataclass, field, replace
from typing import Any

from filelock import BaseFileLock

from docsearch.errors import UnavailableError
from docsearch.index.cluster.client import RETRYABLE, Client, back_off
from docsearch.index.cluster.snapshot import MARK_TAG
from docsearch.index.entries import Entry, fields_of, pack, stand_in

_BULK_BYTES = 6 << 20
_MOST_UNCOMMITTED = 48 << 20
_FILES_PER_DELETION = 200  # Each takes three of a query's 1,024 clauses.
_PATIENCE_SECONDS = 60


@dataclass
class _File:
    write: str = field(default_factory=lambda: os.urandom(6).hex())
    """Tells this version's blocks from older ones."""
    keep_blocks: int | None = None
    """Set if there may be older ones."""
    blocks: list[bytes] = field(default_factory=list)
    record: bytes | None = None
    is_gone: bool = False


class ClusterWriter:
    def __init__(self, client: Client, index: str, lock: BaseFileLock) -> None:
        self._client = client
        self._index = index
        self._lock = lock
        self._files: dict[str, _File] = {}
        self._marks: dict[str, bytes] = {}
        self._uncommitted = 0

    def remove_file(self, path: str, keep_blocks: int = 0) -> None:
        self._files[path] = _File(keep_blocks=keep_blocks, is_gone=True)
        self._uncommitted += 2_000

    def add(self, entry: Entry) -> None:
        file = self._files.get(entry.path) or self._files.setdefault(entry.path, _File())
        file.is_gone = False
        if entry.block:
            file.blocks.append(_indexing(replace(entry, record=None), file.write))
            self._uncommitted += len(file.blocks[-1])
        if entry.record:
            file.record = _indexing(Entry(entry.path, entry.modified, record=entry.record), file.write)
            self._uncommitted += len(file.record)

    def set_mark(self, name: str, value: object) -> None:
        document = None if value is None else {"tag": [MARK_TAG], "body": json.dumps([name, value])}
        self._marks[name] = _action(f"{MARK_TAG}:{name}", document)

    def is_full(self) -> bool:
        return self._uncommitted > _MOST_UNCOMMITTED

    def commit(self) -> None:
        files = self._files
        touched = {path: file for path, file in files.items() if file.blocks or file.keep_blocks is not None}
        finished = {path: file for path, file in files.items() if file.record or file.is_gone}
        self._send([_indexing(stand_in(Entry(path)), "") for path in touched])
        self._send([block for file in touched.values() for block in file.blocks])
        self._delete_older([(path, file) for path, file in finished.items() if file.keep_blocks is not None])
        self._send([file.record or _action(_id(path, "r"), None) for path, file in finished.items()])
        self._send(list(self._marks.values()))
        self._files = {path: replace(file, blocks=[]) for path, file in files.items() if path not in finished}
        self._marks, self._uncommitted = {}, 0

    def _send(self, actions: list[bytes]) -> None:
        """Returns once searches see them all."""
        bulk: list[bytes] = []
        size = 0
        for number, action in enumerate(actions, 1):
            bulk.append(action)
            if (size := size + len(action)) > _BULK_BYTES or number == len(actions):
                self._bulk(bulk)
                bulk, size = [], 0
        if actions:
            self._refresh()

    def _refresh(self) -> None:
        for _ in back_off(_PATIENCE_SECONDS):
            if not self._client.tell("POST", f"/{self._index}/_refresh")["_shards"]["failed"]:
                return
        raise UnavailableError(f"Shards of the index at {self._client.url} keep failing. Check the cluster's health.")

    def _bulk(self, actions: list[bytes]) -> None:
        for _ in back_off(_PATIENCE_SECONDS):
            # Through its alias, which fails once a rebuild has deleted the index. Its name would create a new one.
            answer = self._client.tell(
                "POST", f"/{self._index}/_bulk", b"".join(actions), require_alias="true", timeout="20s"
            )
            # A bulk request succeeds even if its items fail.
            outcomes = [next(iter(item.values())) for item in answer["items"]] if answer["errors"] else []
            failed = [(action, item) for action, item in zip(actions, outcomes, strict=False) if "error" in item]
            if not failed:
                return
            actions = [action for action, _ in failed]
            if lasting := [pair for pair in failed if pair[1]["status"] not in (*RETRYABLE, 500)]:
                failed = lasting
                break
        error = failed[0][1]["error"]
        raise UnavailableError(
            f"OpenSearch refused to store an entry ({error.get('type')}: {str(error.get('reason'))[:200]})."
        )

    def _delete_older(self, files: list[tuple[str, _File]]) -> None:
        for start in range(0, len(files), _FILES_PER_DELETION):
            older = [
                {
                    "bool": {
                        "filter": [{"term": {"tag": f"path:{path}"}}, {"range": {"number": {"gte": file.keep_blocks}}}],
                        "must_not": [{"term": {"write": file.write}}],
                    }
                }
                for path, file in files[start : start + _FILES_PER_DELETION]
            ]
            query = {"bool": {"should": older, "minimum_should_match": 1, "must_not": [{"term": {"tag": "record"}}]}}
            self._delete_matching(query)

    def _delete_matching(self, query: dict[str, Any]) -> None:
        """Until a search that every shard answers finds none."""
        for _ in back_off(_PATIENCE_SECONDS):
            while True:
                answer = self._client.tell(
                    "POST", f"/{self._index}/_search", {"query": query, "size": 10_000, "_source": False}
                )
                if not (hits := answer["hits"]["hits"]):
                    break
                self._send([_action(hit["_id"], None) for hit in hits])
            if answer["_shards"]["successful"] == answer["_shards"]["total"] and not answer["timed_out"]:
                return
        raise UnavailableError(f"Shards of the index at {self._client.url} keep failing. Check the cluster's health.")

    def finish_batch(self) -> None:
        """The cluster needs nothing more."""

    def is_busy(self) -> bool:
        return False

    def is_wanted(self) -> bool:
        return False

    def close(self, *, tidy: bool) -> None:
        self._lock.release()


def _id(path: str, part: object) -> str:
    return f"{hashlib.blake2b(path.encode(), digest_size=16).hexdigest()}.{part}"


def _indexing(entry: Entry, write: str) -> bytes:
    document = fields_of(entry) | {"body": pack(entry), "write": write}
    return _action(_id(entry.path, entry.block.number if entry.block else "r"), document)


def _action(identity: str, document: dict[str, Any] | None) -> bytes:
    lines = [{"index": {"_id": identity}}, document] if document else [{"delete": {"_id": identity}}]
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()
