"""The toolset `json`: format, validate, and derive TypeScript types."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from docsearch import limits
from docsearch.calls import Deadline
from docsearch.errors import BadInputError
from docsearch.search import browsing
from docsearch.search.arguments import check_range
from docsearch.server.tool import Argument, Tool
from docsearch.server.typescript import declaration
from docsearch.session import Session

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|\[\s*+\]|\{\s*+\}|[\[\]{},:]|[^\s"\[\]{},:]++')
_TOO_LARGE = f"is larger than the limit of {limits.WHOLE_INPUT_BYTES >> 20} MiB."


def _source(session: Session, name: str, given: object, relative_path: str | None) -> str:
    if (given is None) == (not relative_path):
        raise BadInputError(f"Give either {name} or relative_path.")
    if relative_path:
        return browsing.whole_text(session.opener, relative_path, limits.WHOLE_INPUT_BYTES, "That is 32 MiB.")
    return given.removeprefix("\ufeff") if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def _parsed(name: str, text: str) -> Any:
    """With numbers as zero: only their places matter here, and Python refuses very long ones."""

    def refuse(constant: str) -> NoReturn:
        raise BadInputError(f"{name} is not JSON: it holds {constant}, which JSON lacks.")

    if len(text.encode(errors="replace")) > limits.WHOLE_INPUT_BYTES:
        raise BadInputError(f"{name} {_TOO_LARGE}")
    too_deep = BadInputError(f"{name} is nested deeper than the limit of {limits.JSON_DEPTH}.")
    try:
        value = json.loads(text, parse_int=lambda _: 0, parse_float=lambda _: 0, parse_constant=refuse)
    except json.JSONDecodeError as error:
        raise BadInputError(f"{name} is not JSON: {error.msg} at line {error.lineno}, column {error.colno}.") from None
    except RecursionError:
        raise too_deep from None
    level = [value]
    for _ in range(limits.JSON_DEPTH):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
    if level:
        raise too_deep
    return value


def _format_json(session: Session, input: object = None, indent: int = 2, relative_path: str | None = None) -> str:
    """Moves only white space, so numbers, escapes and repeated keys stay as they were written."""
    check_range("indent", indent, 0, 16)
    text = _source(session, "input", input, relative_path)
    _parsed("input", text)
    breaks = ["\n" + " " * indent * depth if indent else "" for depth in range(limits.JSON_DEPTH + 2)]
    depth = size = 0

    def laid_out(match: re.Match[str]) -> str:
        nonlocal depth, size
        token = match[0]
        if token in ("[", "{", ","):
            depth += token != ","
            token += breaks[min(depth, limits.JSON_DEPTH)]
        elif token in ("]", "}"):
            depth -= 1
            token = breaks[min(depth, limits.JSON_DEPTH)] + token
        elif token[0] in "[{":
            token = token[0] + token[-1]
        elif token == ":" and indent:
            token = ": "
        if (size := size + len(token)) > 2 * limits.WHOLE_INPUT_BYTES:
            raise BadInputError("The result would pass the limit of 64 MiB. Use a smaller indent.")
        return token

    deadline, pieces = Deadline(), []
    for count, match in enumerate(_TOKEN.finditer(text)):
        pieces.append(laid_out(match))
        if not count % 100_000 and deadline.passed():
            raise BadInputError(f"Formatting takes longer than the limit of {limits.WORK_SECONDS:.0f} s.")
    return "".join(pieces)


def _validate_json(session: Session, schema: object, data: object = None, relative_path: str | None = None) -> str:
    texts = {"data": _source(session, "data", data, relative_path), "schema": _source(session, "schema", schema, None)}
    for name, text in texts.items():
        _parsed(name, text)
    # A schema's patterns and references can take exponential time, which only a process can be stopped in.
    command = [sys.executable, "-P", str(Path(__file__).with_name("validator.py"))]
    deadline, request = Deadline(), json.dumps(texts).encode()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdin
            process.stdin.write(request)
            while not deadline.passed():
                with suppress(subprocess.TimeoutExpired):
                    problems = json.loads(process.communicate(timeout=0.1)[0] or '"Validation ran out of memory."')
                    if problems:
                        raise BadInputError(problems)
                    return "Valid: the data conforms to the schema."
        finally:
            process.kill()
    raise BadInputError(
        f"Validation takes longer than the limit of {limits.WORK_SECONDS:.0f} s. Simplify the schema's patterns."
    )


def _json_to_types(
    session: Session, input: object = None, typeName: str = "GeneratedType", relative_path: str | None = None
) -> str:
    return declaration(typeName, _parsed("input", _source(session, "input", input, relative_path)))


_TEXT = Argument(str, "The JSON text.", takes_json=True)
_FILE = Argument(str, "A JSON file in the served folder, in place of the text.")

JSON_TOOLS = [
    Tool(
        "format_json",
        "Format JSON",
        "Indents JSON, keeping key order, numbers and text as written.",
        {
            "input": _TEXT,
            "indent": Argument(int, "Spaces a level. 0 gives one compact line.", 2),
            "relative_path": _FILE,
        },
        _format_json,
    ),
    Tool(
        "validate_json",
        "Validate JSON",
        "Checks JSON against a JSON Schema, and lists each violation with its location. Never fetches a $ref.",
        {
            "data": _TEXT,
            "schema": Argument(str, "The JSON Schema, as text.", required=True, takes_json=True),
            "relative_path": _FILE,
        },
        _validate_json,
    ),
    Tool(
        "json_to_types",
        "JSON to TypeScript",
        "Writes the TypeScript type of a JSON value.",
        {"input": _TEXT, "typeName": Argument(str, "The type's name.", "GeneratedType"), "relative_path": _FILE},
        _json_to_types,
    ),
]
