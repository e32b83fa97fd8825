"""Failures that a user can act on. Each message names the cause and what to try."""


class DocsearchError(Exception):
    """A call could not be answered. The message is meant for the user."""


class BadInputError(DocsearchError):
    """An argument or a setting is wrong, or past a limit."""


class NotFoundError(DocsearchError):
    """A file or folder does not exist."""


class NotPermittedError(DocsearchError):
    """A path lies outside the served folders, holds a secret, or may not be opened."""


class UnreadableError(DocsearchError):
    """A file has no text to give. The message is the bare reason, as the list of skipped files shows it."""


class UnavailableError(DocsearchError):
    """A served folder or the index cannot be reached just now."""


class DamagedIndexError(DocsearchError):
    """The stored index cannot be trusted and must be built again."""


class CancelledError(DocsearchError):
    """The caller no longer wants the answer."""
