"""The text that every match of a regular expression must hold. Whatever is not understood requires nothing."""

import re
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Either:
    branches: tuple["Required", ...]


Required: TypeAlias = tuple[str | Either, ...]
"""All of these."""

_ATOM = re.compile(
    r"""(?P<open>\((?:\?P?<\w+>|\?[a-zA-Z-]*:|(?!\?)))
      | (?P<flags>\(\?[a-zA-Z-]*\))
      | (?P<repeat>(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??)
      | (?P<other>\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\]
         | \\[pPx]\{[^}]*\} | \\x.. | \\[pP]. | \\[0-9]+ | \\[A-Za-z] | [.^$])
      | \\?(?P<literal>.)""",
    re.VERBOSE | re.DOTALL,
)


def required_by(pattern: str) -> Required:
    """The pattern is valid RE2."""
    if "\\Q" in pattern:
        return ()
    # For each open group, its branches; for each branch, its items, with None where any text may stand.
    groups: list[list[list[str | Either | None]]] = [[[]]]
    for atom in _ATOM.finditer(pattern):
        items = groups[-1][-1]
        if atom["open"]:
            groups.append([[]])
        elif atom[0] == "(" or len(groups) > 20:
            return ()
        elif atom[0] == ")" and len(groups) > 1:
            branches = groups.pop()
            groups[-1][-1].append(Either(tuple(map(_joined, branches))))
        elif atom[0] == "|":
            groups[-1].append([])
        elif atom["repeat"]:
            repeated = next((n for n in reversed(range(len(items))) if items[n] != ""), None)
            if repeated is not None:
                is_optional = atom[0][0] in "*?" or atom[0].startswith("{0")
                items[repeated:] = [None] if is_optional else [items[repeated], None, items[repeated]]
        else:
            items.append("" if atom["flags"] else atom["literal"])
    branches = groups[0]
    return _joined(branches[0]) if len(branches) == 1 else (Either(tuple(map(_joined, branches))),)


def _joined(items: list[str | Either | None]) -> Required:
    required: list[str | Either] = []
    run = ""
    for item in [*items, None]:
        if isinstance(item, str):
            run += item
            continue
        required += [part for part in (run, item) if part and not any(part is earlier for earlier in required)]
        run = ""
    return tuple(required)
