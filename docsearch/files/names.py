"""File names as replies show them. The shown form is unambiguous, so it serves as a file's identity everywhere."""

import os
import re
from urllib.parse import unquote_to_bytes

_AMBIGUOUS = re.compile("^ |[\x00-\x1f\x7f-\x9f\\\\\u2028\u2029\ud800-\udfff]")
_ESCAPED = re.compile(_AMBIGUOUS.pattern + "|%")


def show(name: str) -> str:
    if name.isprintable() and name[:1] != " " and "%" not in name and "\\" not in name:
        return name
    return _escape(name) if _AMBIGUOUS.search(name) or _is_escaped(name) else name


def on_disk(shown: str) -> str:
    return _unescape(shown) if _is_escaped(shown) else shown


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def extension(path: str) -> str:
    stem, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return dot + suffix.lower() if stem else ""


def _escape(name: str) -> str:
    return _ESCAPED.sub(lambda char: "".join(f"%{byte:02X}" for byte in os.fsencode(char[0])), name)


def _unescape(shown: str) -> str:
    return os.fsdecode(unquote_to_bytes(os.fsencode(shown)))


def _is_escaped(shown: str) -> bool:
    """Whether `show` gives this for some other name. `100% done` and `my%20file` are not such names."""
    while "%" in shown:
        try:
            name = _unescape(shown)
        except UnicodeError:
            return False
        if name == shown or _escape(name) != shown:
            return False
        if _AMBIGUOUS.search(name):
            return True
        shown = name
    return False
