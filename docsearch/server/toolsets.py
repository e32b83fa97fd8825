"""The toolsets by name. To add a tool, put a `Tool` into one of these lists."""

from docsearch.errors import BadInputError
from docsearch.server.file_tools import FILE_TOOLS
from docsearch.server.json_tools import JSON_TOOLS
from docsearch.server.search_tools import SEARCH_TOOLS

TOOLSETS = {"search": SEARCH_TOOLS, "files": FILE_TOOLS, "json": JSON_TOOLS}


def chosen_toolsets(listed: str) -> list[str]:
    names = {name.strip().lower() for name in listed.split(",")} - {""}
    if not names or names - {*TOOLSETS, "all"}:
        raise BadInputError(f"Bad value for --toolsets: {listed!r}. Give all, or some of {','.join(TOOLSETS)}.")
    return [name for name in TOOLSETS if names & {name, "all"}]
