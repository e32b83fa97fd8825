"""Marks in the index that tell every reader, in any process or on any machine, whether it is whole."""

import time
from typing import Any

from docsearch.calls import Progress
from docsearch.index import query as q
from docsearch.index.protocol import Snapshot, Writer
from docsearch.sync.compare import Partition
from docsearch.text.shorten import counted


def mark_under_way(writer: Writer, partition: Partition, progress: Progress) -> None:
    writer.set_mark(str(partition), {"of": partition.of, "progress": str(progress), "time": time.time()})


def mark_done(writer: Writer, snapshot: Snapshot, partition: Partition, *, was_marked: bool) -> None:
    marks = snapshot.marks()
    if partition.of == 1:
        for name in marks.keys() - {str(partition)}:
            writer.set_mark(name, None)
    # A pass that changed nothing commits nothing, unless other machines have only this mark to go by.
    if was_marked or partition.of > 1 or marks.get(str(partition), {"progress": "none"})["progress"]:
        writer.set_mark(str(partition), {"of": partition.of, "progress": None, "time": time.time()})


def _latest_round(snapshot: Snapshot) -> dict[str, Any]:
    """Each partition's mark, or None, for the division that was used last."""
    marks = snapshot.marks()
    count = max(marks.values(), key=lambda mark: mark["time"])["of"] if marks else 1
    return {name: marks.get(name) for name in (str(Partition(number, count)) for number in range(1, count + 1))}


def built_at(snapshot: Snapshot) -> float | None:
    marks = _latest_round(snapshot).values()
    return min(mark["time"] for mark in marks) if all(mark and not mark["progress"] for mark in marks) else None


def unfinished_work(snapshot: Snapshot) -> str | None:
    marks = _latest_round(snapshot)
    for name, mark in marks.items():
        subject = "the index" if len(marks) == 1 else f"partition {name}"
        if mark is None:
            return f"{subject} has not been built yet; run reindex"
        if mark["progress"]:
            return f"the build of {subject} has not finished ({mark['progress']})"
    if count := snapshot.count(q.PENDING):
        return f"{counted(count, 'document')} not yet extracted"
    return half_written(snapshot)


def half_written(snapshot: Snapshot) -> str | None:
    count = snapshot.count(q.tag("unfinished"))
    return f"{counted(count, 'file')} not yet fully indexed" if count else None
