"""The MCP server: the SDK's handlers, wired to the tools, resources and prompts."""

import importlib
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio
import anyio.to_thread
import mcp_types as types
from mcp import MCPError
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from docsearch.errors import BadInputError, DocsearchError
from docsearch.server import resources
from docsearch.server.prompts import PROMPTS
from docsearch.server.running import Context, run, run_request, sendable
from docsearch.server.search_tools import INSTRUCTIONS
from docsearch.server.subscriptions import Subscriptions
from docsearch.server.toolsets import TOOLSETS
from docsearch.session import Session
from docsearch.text.fold import fold
from docsearch.text.tokens import cjk_runs
from docsearch.version import __version__

log = logging.getLogger(__name__)
_HEAD_START_SECONDS = 0.15  # Lets the handshake finish before indexing competes with it.


class App:
    """One for the process, however many clients connect."""

    def __init__(self, session: Session, toolsets: list[str]) -> None:
        self._session = session
        self._toolsets = toolsets
        self._tools = {tool.name: tool for name in toolsets for tool in TOOLSETS[name]}
        self._prompts = {prompt.name: prompt for prompt in PROMPTS if prompt.toolset in toolsets}
        self._subscriptions = Subscriptions(session)
        self.server: Server[object] = Server(
            "docsearch",
            version=__version__,
            instructions=INSTRUCTIONS if "search" in toolsets else None,
            get_tool_input_schema=lambda name: self._tools[name].schema() if name in self._tools else None,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
            on_subscribe_resource=self._subscriptions.subscribe,
            on_unsubscribe_resource=self._subscriptions.unsubscribe,
            on_subscriptions_listen=self._subscriptions.listen,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
            on_completion=self._complete,
        )

    def serve(self, transport: Callable[[], Awaitable[None]], on_end: Callable[[], None]) -> None:
        async def main() -> None:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._subscriptions.watch)
                tasks.start_soon(self._start_indexing)
                await transport()
                on_end()
                tasks.cancel_scope.cancel()

        anyio.run(main)

    async def stdio(self) -> None:
        async with stdio_server() as (incoming, outgoing):
            await self.server.run(incoming, outgoing, self.server.create_initialization_options())

    async def _start_indexing(self) -> None:
        await anyio.sleep(_HEAD_START_SECONDS)
        if "search" in self._toolsets:
            with suppress(DocsearchError):  # The first call meets it again, and reports it.
                await anyio.to_thread.run_sync(self._session.start, abandon_on_cancel=True)
                await anyio.to_thread.run_sync(_prepare_for_queries, abandon_on_cancel=True)

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    title=tool.title,
                    description=tool.description,
                    input_schema=tool.schema(),
                    annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
                    if tool.is_read_only
                    else types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False),
                )
                for tool in self._tools.values()
            ]
        )

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        is_error = True
        try:
            if (tool := self._tools.get(params.name)) is None:
                raise BadInputError(f"Unknown tool {params.name[:60]}. The tools are {', '.join(self._tools)}.")
            text, is_error = await run(context, lambda: tool.run(self._session, params.arguments or {})), False
        except DocsearchError as error:
            text = str(error)
        except Exception as error:
            log.exception("%s failed.", params.name)
            text = f"docsearch failed unexpectedly ({type(error).__name__}). The server's log has the details."
        return types.CallToolResult(content=[types.TextContent(type="text", text=sendable(text))], is_error=is_error)

    async def _list_resources(
        self, context: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        return await run_request(context, lambda: resources.listed(self._session, params.cursor if params else None))

    async def _list_templates(self, context: Context, params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[resources.TEMPLATE])

    async def _read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        contents = await run_request(context, lambda: resources.read(self._session, params.uri, self._toolsets))
        return types.ReadResourceResult(contents=[contents])

    async def _complete(self, context: Context, params: types.CompleteRequestParams) -> types.CompleteResult:
        completion = types.Completion(values=[])
        if isinstance(params.ref, types.ResourceTemplateReference) and params.argument.name == "path":
            completion = await run_request(context, lambda: resources.completions(self._session, params.argument.value))
        return types.CompleteResult(completion=completion)

    async def _list_prompts(self, context: Context, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[prompt.listed() for prompt in self._prompts.values()])

    async def _get_prompt(self, context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if (prompt := self._prompts.get(params.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown prompt. The prompts are: {', '.join(self._prompts)}.")
        return await run_request(context, lambda: prompt.filled(params.arguments or {}))


def _prepare_for_queries() -> None:
    """Loads what the first ranked search and the first Chinese word would otherwise wait 30 ms for."""
    importlib.import_module("docsearch.search.ranked")
    cjk_runs(fold("文档"))
