"""Queries that every back end understands. Only `Scored` adds to a score; the rest select."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Field = Literal["words", "pairs", "title", "tag"]


@dataclass(frozen=True)
class Term:
    field: Field
    text: str


@dataclass(frozen=True)
class Prefix:
    text: str


@dataclass(frozen=True)
class Phrase:
    tokens: tuple[str, ...]
    """Two or more."""


@dataclass(frozen=True)
class Part:
    text: str
    open_start: bool = False
    open_end: bool = False
    """An open side may continue in the indexed token."""


@dataclass(frozen=True)
class Fragment:
    """Selects at least the blocks in which these parts follow one another.

    With more effort, from 0 to MAX_EFFORT, a back end spends longer to select fewer blocks besides.
    """

    parts: tuple[Part, ...]
    effort: int


MAX_EFFORT = 2


@dataclass(frozen=True)
class Scored:
    """The weight times BM25's term-frequency part, for the best of these terms."""

    field: Field
    terms: tuple[str, ...]
    weight: float


@dataclass(frozen=True)
class Pattern:
    field: Literal["name", "path"]
    expression: str


@dataclass(frozen=True)
class AtLeast:
    field: Literal["modified"]
    value: int


@dataclass(frozen=True)
class InFiles:
    ids: frozenset[int]


@dataclass(frozen=True)
class AllOf:
    clauses: tuple["Query", ...]
    without: tuple["Query", ...] = ()


@dataclass(frozen=True)
class AnyOf:
    clauses: tuple["Query", ...]


Query: TypeAlias = Term | Prefix | Phrase | Fragment | Scored | Pattern | AtLeast | InFiles | AllOf | AnyOf

EVERYTHING = AllOf(())
LISTED = Term("tag", "listed")
PENDING = Term("tag", "pending")


def tag(text: str) -> Term:
    return Term("tag", text)


def all_of(*clauses: Query, without: tuple[Query, ...] = ()) -> Query:
    kept = tuple(clause for clause in clauses if clause != EVERYTHING)
    return kept[0] if len(kept) == 1 and not without else AllOf(kept, without)


def any_of(*clauses: Query) -> Query:
    return EVERYTHING if EVERYTHING in clauses else clauses[0] if len(clauses) == 1 else AnyOf(clauses)


def at_path(path: str) -> Query:
    return tag(f"path:{path}")


def below(folder: str) -> Query:
    return tag(f"in:{folder}") if folder else EVERYTHING


def children_of(folder: str) -> Query:
    """The records of a folder's own entries."""
    return tag(f"child:{folder}/")
