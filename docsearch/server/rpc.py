"""The plain JSON-RPC file protocol: a request a line, with no handshake and no index."""

import base64
import json
from typing import Any, BinaryIO

from docsearch import limits
from docsearch.errors import BadInputError, DocsearchError, NotFoundError, NotPermittedError, UnavailableError
from docsearch.search import browsing
from docsearch.session import Session
from docsearch.text.shorten import counted

_MAX_REQUEST = 1 << 20
_COUNT_LINES = "project/countLines"


class _UnknownError(DocsearchError):
    pass


_CODES = {NotPermittedError: -32003, NotFoundError: -32002, UnavailableError: -32002, _UnknownError: -32601}


def serve(session: Session, source: BinaryIO, sink: BinaryIO) -> None:
    while line := source.readline(_MAX_REQUEST + 1):
        if len(line) > _MAX_REQUEST:
            while line and not line.endswith(b"\n"):
                line = source.readline(_MAX_REQUEST)
            answer: object = _error(None, -32600, "The request is longer than the limit of 1 MiB.")
        else:
            answer = answer_line(session, line) if line.strip() else None
        if answer:
            sink.write(json.dumps(answer, ensure_ascii=False).encode(errors="backslashreplace") + b"\n")
            sink.flush()


def answer_line(session: Session, line: bytes) -> object:
    try:
        request = json.loads(line)
    except (ValueError, RecursionError):
        return _error(None, -32700, "The line is not JSON.")
    if isinstance(request, list) and 0 < len(request) <= 100:
        return [answer for one in request if (answer := _answer(session, one))]
    return _answer(session, request)


def _answer(session: Session, request: Any) -> dict[str, object] | None:
    given = request.get("id") if isinstance(request, dict) else None
    identity = given if isinstance(given, str | int) or (isinstance(given, float) and abs(given) < 1e300) else None
    if not isinstance(request, dict) or not isinstance(request.get("method"), str):
        return _error(identity, -32600, "A request is an object with a method, or a list of up to 100 of them.")
    if "id" not in request:
        return None  # A notification, and no method here has an effect.
    try:
        return {"jsonrpc": "2.0", "id": identity, "result": _call(session, request["method"], request.get("params"))}
    except DocsearchError as error:
        return _error(identity, _CODES.get(type(error), -32602), str(error))


def _call(session: Session, method: str, params: object) -> object:
    match method:
        case "fs/listDirectory":
            entries = browsing.list_directory(session.sandbox, session.settings, _text(params, "path", "."))
            return [{"name": name, "type": "directory" if is_folder else "file"} for name, is_folder in entries]
        case "fs/readFile":
            data = browsing.whole_bytes(session.sandbox, _text(params, "path"), limits.WHOLE_INPUT_BYTES)
            return {"content": base64.b64encode(data).decode(), "encoding": "base64"}
        case "project/listTools":
            path = {"name": "path", "description": "The file's path in the folder.", "type": "string", "required": True}
            return [{"name": _COUNT_LINES, "description": "Counts the lines of a file.", "parameters": [path]}]
        case "project/executeTool":
            if _text(params, "name") != _COUNT_LINES:
                raise _UnknownError(f"Unknown tool. The only one is {_COUNT_LINES}.")
            file = _text(params.get("parameters") if isinstance(params, dict) else None, "path")
            count = browsing.count_lines(session.opener, file)
            return {"result": {"lineCount": count}, "stdout": f"{file} has {counted(count, 'line')}.", "stderr": None}
    raise _UnknownError(
        "Unknown method. There are fs/listDirectory, fs/readFile, project/listTools and project/executeTool."
    )


def _text(params: object, name: str, default: str | None = None) -> str:
    value = params.get(name, default) if isinstance(params, dict) else default if params in (None, []) else None
    if not isinstance(value, str):
        raise BadInputError(f"The parameters must be an object with the string {name}.")
    return value


def _error(identity: object, code: int, message: str) -> dict[str, object]:
    return {"jsonrpc": "2.0", "id": identity, "error": {"code": code, "message": message}}
