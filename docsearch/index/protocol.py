"""All that the rest of docsearch knows of a back end."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from docsearch.index.entries import Entry
from docsearch.index.query import Field, Query

Grouping = Literal["folder", "extension", "kind"]


class Hit(NamedTuple):
    score: float
    file: int
    address: Any


class Group(NamedTuple):
    entries: int
    total: int


class Snapshot(Protocol):
    """The index as it was last committed. Any method may raise DamagedIndexError or UnavailableError."""

    failure: str | None
    """Set once part of the index has failed to answer."""

    @property
    def version(self) -> str:
        """Changes whenever the content does."""

    def count(self, query: Query) -> int: ...

    def scan(self, query: Query, after: str | None, expected: int) -> Iterator[Entry]:
        """Every match whose key follows `after`, in key order. The caller expects to take about that many."""

    def largest(self, query: Query, by: Literal["modified", "size"], offset: int, limit: int) -> list[Entry]: ...

    def best(self, query: Query, limit: int) -> list[Hit]: ...

    def load(self, hits: Sequence[Hit]) -> list[Entry]: ...

    def files(self, query: Query) -> set[int]:
        """The ids of the files with a match."""

    def stamps(self, query: Query) -> dict[int, int]:
        """The stamps of the matching records, by file id."""

    def groups(self, query: Query, by: Grouping, summing: Literal["size", "stamp"] | None) -> dict[str, Group]:
        """Counts matching records. Folders are named with a final `/`."""

    def words_starting(self, prefix: str) -> list[str]:
        """Up to a thousand indexed words."""

    def frequencies(self, field: Field, terms: Sequence[str]) -> list[int]:
        """How many blocks hold each term: zero exactly, more only roughly."""

    def marks(self) -> dict[str, Any]: ...


class Writer(Protocol):
    """Holds the lock until it is closed. Use it from one thread, and after any failure only close it."""

    def remove_file(self, path: str, keep_blocks: int = 0) -> None: ...

    def add(self, entry: Entry) -> None:
        """Remove a known file first, then give its entries in order, the one with its record last."""

    def set_mark(self, name: str, value: object) -> None:
        """Keeps a small JSON value beside the entries. None removes it."""

    def is_full(self) -> bool:
        """Whether so much awaits a commit that more would cost too much memory."""

    def commit(self) -> None: ...

    def finish_batch(self) -> None:
        """After the last commit of a batch, does what only makes later queries faster."""

    def is_busy(self) -> bool:
        """Whether closing would have to wait for housekeeping."""

    def is_wanted(self) -> bool:
        """Whether another process has asked for the lock since the last look."""

    def close(self, *, tidy: bool) -> None:
        """Drops what was not committed. With `tidy`, first finishes the housekeeping."""


class Index(Protocol):
    location: str

    def generation(self) -> str | None:
        """Changes when the index is replaced as a whole. None if there is no index."""

    def snapshot(self) -> Snapshot:
        """Creates an empty index if there is none."""

    def try_writer(self, partition: str) -> Writer | None:
        """None while another process of this machine writes that part."""

    def stage(self) -> "Index":
        """A new, empty index that takes this one's place when it is published."""

    def publish(self) -> None: ...

    def abandon(self) -> None:
        """Deletes a staged index."""

    def replace_damaged(self) -> None:
        """Starts again from nothing, unless another process has already done so."""

    def release(self) -> None:
        """Lets go of mapped files, which Windows cannot delete."""

    def delete(self) -> None: ...
