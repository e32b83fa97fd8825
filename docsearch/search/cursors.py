"""A cursor is a few numbers and a path, signed with the call's arguments so that it cannot be used with others."""

import base64
import zlib
from dataclasses import dataclass

from docsearch.errors import BadInputError

_MAX_LENGTH = 50_000
_MAX_NUMBER = 1 << 31


@dataclass(frozen=True)
class Cursors:
    arguments: tuple[object, ...]

    def _signature(self, body: str) -> str:
        return f"{zlib.crc32(ascii((self.arguments, body)).encode()) & 0xFFFFFF:x}"

    def make(self, *numbers: int, path: str = "") -> str:
        body = ".".join([*map(str, numbers), base64.urlsafe_b64encode(path.encode()).decode().rstrip("=")])
        return f"{body}.{self._signature(body)}"

    def read(self, cursor: str | None, count: int) -> tuple[list[int], str]:
        """Zeros and no path for a first page."""
        if not cursor:
            return [0] * count, ""
        body, _, signature = cursor.rpartition(".")
        *digits, path = body.split(".")
        try:
            if len(cursor) <= _MAX_LENGTH and signature == self._signature(body) and len(digits) == count:
                numbers = [int(number) for number in digits]
                if all(0 <= number <= _MAX_NUMBER for number in numbers):
                    return numbers, base64.urlsafe_b64decode(path + "==").decode()
        except ValueError:
            pass
        raise BadInputError("This cursor is not from a call with these arguments. Repeat them exactly, or drop it.")


def cursor_cost(path: str) -> int:
    """The characters that a path adds to a cursor."""
    return len(path.encode()) * 4 // 3


def version_number(version: object) -> int:
    return zlib.crc32(str(version).encode()) & 0xFFFFF
