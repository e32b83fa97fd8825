"""Sets one value in JSON that may have comments and trailing commas, and leaves every other character alone."""

import json
import re
from collections.abc import Iterator
from typing import Any

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_SPACE = re.compile(r"[\s,:]*")
_decode = json.JSONDecoder().raw_decode


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """With spaces for what is no string, so that places stay the same."""
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _members(plain: str, start: int) -> Iterator[tuple[str, Any, int, int]]:
    """The key, the value, and the value's start and end, for the object that opens here."""
    at = _skip(plain, start + 1)
    while plain[at] != "}":
        key, at = _decode(plain, at)
        value, end = _decode(plain, at := _skip(plain, at))
        yield key, value, at, end
        at = _skip(plain, end)


def with_value(text: str, keys: list[str], value: object) -> str:
    """Raises ValueError if the text is not JSON, or has something other than an object on the way."""
    if not _blanked(_COMMENT, text).strip():
        text += ("\n" if text.strip() and not text.endswith("\n") else "") + "{}\n"
    uncommented = _blanked(_COMMENT, text)
    plain = _blanked(_TRAILING_COMMA, uncommented)
    json.loads(plain)
    start = _skip(plain, 0)
    for depth, key in enumerate(keys):
        if plain[start] != "{":
            raise ValueError(f"{keys[depth - 1] if depth else 'the top level'} is not an object")
        members = list(_members(plain, start))
        if not (same := [member for member in members if member[0] == key]):
            for outer in reversed(keys[depth + 1 :]):
                value = {outer: value}
            return _with_member(text, uncommented, plain, start, members[-1][3] if members else None, {key: value})
        _, old, start, end = same[-1]
    return text if old == value else text[:start] + json.dumps(value, ensure_ascii=False) + text[end:]


def _with_member(text: str, uncommented: str, plain: str, start: int, last_end: int | None, member: object) -> str:
    closing = _decode(plain, start)[1] - 1
    line = text[text.rfind("\n", 0, start) + 1 : start]
    outer = line[: len(line) - len(line.lstrip())]
    step = indented[1] if (indented := re.search(r'^([ \t]+)"', plain, re.MULTILINE)) else "  "
    rows = json.dumps(member, ensure_ascii=False, indent=step).split("\n")[1:-1]
    before = text[:closing].rstrip()
    if last_end and "," not in uncommented[last_end:closing]:
        before = f"{before[:last_end]},{before[last_end:]}"
    return before + "".join(f"\n{outer}{row}" for row in rows) + f"\n{outer}" + text[closing:]
