"""Fast, exact and always current search of a folder. What this module exports is the whole Python API."""

from typing import TYPE_CHECKING

from docsearch.errors import DocsearchError
from docsearch.model import FileContent, KeywordResult, Listing, Outline, ReindexResult, SearchResult, Status, Summary
from docsearch.version import __version__

if TYPE_CHECKING:
    from docsearch.workspace import Workspace

__all__ = [
    "DocsearchError",
    "FileContent",
    "KeywordResult",
    "Listing",
    "Outline",
    "ReindexResult",
    "SearchResult",
    "Status",
    "Summary",
    "Workspace",
    "__version__",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # On demand, so that an extraction worker need not import the whole program.
        if name != "Workspace":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from docsearch.workspace import Workspace

        return Workspace
