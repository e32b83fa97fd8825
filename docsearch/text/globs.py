"""File patterns, as regular expressions that RE2, Tantivy and Lucene all read alike."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from docsearch import limits
from docsearch.errors import BadInputError
from docsearch.text.fold import normal

_MAX_ALTERNATIVES = 64
_MAX_WILDCARDS = 16  # Each one can double the states of a back end's automaton.
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_PIECE = re.compile(r"(?:(?<=/)|^)\*\*+/|\*+|\?|\[[!^]?\]?[^\]]*\]|.", re.DOTALL)


@dataclass(frozen=True)
class Glob:
    """Both lists match whole strings in their normal form, so letter case does not count."""

    names: tuple[str, ...]
    paths: tuple[str, ...]

    def matches(self, path: str) -> bool:
        path = normal(path)
        return any(
            expressions and _compiled(expressions).fullmatch(text)
            for expressions, text in ((self.names, path.rpartition("/")[2]), (self.paths, path))
        )


@lru_cache(maxsize=256)
def _compiled(expressions: tuple[str, ...]) -> Any:
    import re2

    return re2.compile("|".join(expressions))


@lru_cache(maxsize=256)
def compile_glob(pattern: str, *, loose: bool = False) -> Glob:
    """With `loose`, a pattern without wildcards matches whatever contains it."""
    if len(pattern) > limits.QUERY_CHARS:
        raise BadInputError(f"The pattern is longer than the limit of {limits.QUERY_CHARS} characters.")
    plain = normal(pattern).replace("\\", "/")
    names: list[str] = []
    paths: list[str] = []
    for glob in _expand_braces(plain):
        whole_path = "/" in glob
        glob = glob.removeprefix("./").lstrip("/")
        pieces = _PIECE.findall(glob + "**" if glob.endswith("/") else glob)
        if sum(piece[0] in "*?" or len(piece) > 1 for piece in pieces) > _MAX_WILDCARDS:
            raise BadInputError(f"The pattern has more than the limit of {_MAX_WILDCARDS} wildcards.")
        # A name such as `[q1].md` or `{draft}.md` is found by typing it.
        literal = literal_expression(glob) if not set(plain) & set("*?") else None
        if "[" in pieces or "{" in pieces:
            _require_closed(pattern, glob)
        expressions = ["".join(_translate(piece, pattern) for piece in pieces)]
        if literal and loose and plain.removeprefix("./") == glob and not glob.endswith("/"):
            expressions.append(f".*{literal}.*")
        elif literal:
            expressions.append(literal)
        (paths if whole_path else names).extend(expressions)
    return Glob(tuple(dict.fromkeys(names)), tuple(dict.fromkeys(paths)))


def _require_closed(pattern: str, glob: str) -> None:
    for opening, closing in ("[]", "{}"):
        if glob.rfind(opening) > glob.rfind(closing) and f"[{opening}]" not in glob:
            raise BadInputError(
                f"The pattern {pattern!r} has a {opening} with no {closing}. Close it, or write [{opening}]."
            )


def _expand_braces(pattern: str) -> list[str]:
    done, waiting = [], [pattern]
    while waiting:
        glob = waiting.pop()
        if braces := _BRACES.search(glob):
            waiting += [glob[: braces.start()] + choice + glob[braces.end() :] for choice in braces[1].split(",")]
        else:
            done.append(glob)
        if len(done) + len(waiting) > _MAX_ALTERNATIVES:
            raise BadInputError(f"The pattern has more than the limit of {_MAX_ALTERNATIVES} alternatives in braces.")
    return done


def _translate(piece: str, pattern: str) -> str:
    if piece.startswith("**"):
        return "(.*/)?" if piece.endswith("/") else ".*"
    if piece in ("*", "?"):
        return "[^/]*" if piece == "*" else "[^/]"
    negated = piece[1:2] in ("!", "^")
    if not (members := piece[1 + negated : -1]):
        return literal_expression(piece)
    ranges = []
    for low, high in re.findall(r"(.)(?:-(.))?", members, re.DOTALL):
        if high and high < low:
            raise BadInputError(f"The pattern {pattern!r} has the backward range {low}-{high}. Write {high}-{low}.")
        ranges.append(literal_expression(low) + (f"-{literal_expression(high)}" if high else ""))
    return ("[^/" if negated else "[") + "".join(ranges) + "]"


def literal_expression(text: str) -> str:
    # `\<` and `\>` are assertions to Tantivy, and bare they are operators to Lucene unless those are switched off.
    return re.sub(r"""[\\.+*?()|\[\]{}^$&~"-]""", r"\\\g<0>", text)
