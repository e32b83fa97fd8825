"""Files and settings as MCP resources, through the same sandbox and limits as the tools."""

import base64
import json
import mimetypes
from dataclasses import asdict
from itertools import islice
from urllib.parse import quote, unquote

import mcp_types as types

from docsearch import limits
from docsearch.errors import NotFoundError
from docsearch.index import query as q
from docsearch.index.protocol import Snapshot
from docsearch.model import Result
from docsearch.search import browsing
from docsearch.server.running import sendable
from docsearch.session import Session
from docsearch.text.fold import normal
from docsearch.text.globs import literal_expression
from docsearch.workspace import workspace_over

SETTINGS_URI = "config://app/settings"
_FILES = "docs:///"
TEMPLATE = types.ResourceTemplate(
    uri_template=_FILES + "{+path}", name="file", title="A file", description="The text of a file in the served folder."
)
_MOST_COMPLETIONS = 100
_MOST_BLOB_BYTES = 1 << 20


def path_of(uri: str) -> str:
    if not uri.startswith(_FILES):
        raise NotFoundError(f"Unknown resource {uri[:200]}. There are {TEMPLATE.uri_template} and {SETTINGS_URI}.")
    return unquote(uri.removeprefix(_FILES), errors="surrogateescape")


def listed(session: Session, cursor: str | None) -> types.ListResourcesResult:
    page = workspace_over(session).list_all_files(cursor=cursor)
    resources = [types.Resource(uri=_FILES + quote(file.path), name=file.path, size=file.size) for file in page.files]
    if not cursor:
        about = "The settings in force."
        resources.insert(
            0, types.Resource(uri=SETTINGS_URI, name="settings", description=about, mime_type="application/json")
        )
    return types.ListResourcesResult(resources=resources, next_cursor=page.cursor)


def read(session: Session, uri: str, toolsets: list[str]) -> types.TextResourceContents | types.BlobResourceContents:
    if uri == SETTINGS_URI:
        settings = asdict(session.settings) | session.settings.deciding_content()
        about = {"folders": session.sandbox.roots.given, "toolsets": toolsets, "watch": session.upkeep == "watch"}
        text = json.dumps(about | settings, ensure_ascii=False, indent=2, default=str)
        return types.TextResourceContents(uri=uri, mime_type="application/json", text=sendable(text))
    path = path_of(uri)
    if browsing.is_binary(session.sandbox, path):
        blob = base64.b64encode(browsing.whole_bytes(session.sandbox, path, _MOST_BLOB_BYTES)).decode()
        kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
        return types.BlobResourceContents(uri=uri, mime_type=kind, blob=blob)
    text = browsing.whole_text(session.opener, path, limits.READ_CHARS, "Read it in pages with read_file_content.")
    return types.TextResourceContents(uri=uri, mime_type="text/plain", text=text)


def completions(session: Session, typed: str) -> types.Completion:
    start = q.Pattern("path", literal_expression(normal(sendable(typed[:200]))) + ".*")
    paths: list[str] = []

    def ask(snapshot: Snapshot) -> Result:
        entries = snapshot.scan(q.all_of(q.LISTED, start) if typed else q.LISTED, None, _MOST_COMPLETIONS + 1)
        paths[:] = [entry.path for entry in islice(entries, _MOST_COMPLETIONS + 1)]
        return Result()

    session.answer(ask)
    return types.Completion(values=paths[:_MOST_COMPLETIONS], has_more=len(paths) > _MOST_COMPLETIONS)
