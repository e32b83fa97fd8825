"""Checks the arguments that several calls share."""

from docsearch import limits
from docsearch.errors import BadInputError


def check_range(name: str, value: object, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int) or not low <= value <= high:
        raise BadInputError(f"{name} must be a whole number from {low} to {high}, not {value!r}.")


def check_limit(value: object) -> None:
    check_range("limit", value, 1, limits.MAX_LIMIT)


def check_text(name: str, value: str) -> str:
    """Returns it without lone surrogates, which no library takes and no decoded file holds."""
    if not value:
        raise BadInputError(f"The {name} is empty. Give some text to look for.")
    if len(value) > limits.QUERY_CHARS:
        raise BadInputError(
            f"The {name} has {len(value)} characters, past the limit of {limits.QUERY_CHARS}. Shorten it."
        )
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
