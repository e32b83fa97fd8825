"""Chooses the back end. To add one, implement `protocol.Index` and name it here."""

from docsearch.errors import BadInputError
from docsearch.index.protocol import Index
from docsearch.index.state import Home
from docsearch.settings import Settings


def open_index(home: Home, settings: Settings) -> Index:
    """Touches neither disk nor network."""
    if not settings.opensearch:
        from docsearch.index.embedded.store import EmbeddedIndex

        return EmbeddedIndex(home)
    try:
        from docsearch.index.cluster.store import ClusterIndex
    except ImportError:
        raise BadInputError("--opensearch needs the extra `opensearch`: pip install opensearch-py") from None
    return ClusterIndex(home, settings)
