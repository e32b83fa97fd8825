"""Tells clients when a file that they subscribed to changes, under both the older and the newer protocol.

It looks at those few files twice a second, which works for ignored files and unwatched folders too.
"""

from collections import Counter
from contextlib import suppress

import anyio
import anyio.to_thread
import mcp_types as types
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated

from docsearch.errors import BadInputError, DocsearchError
from docsearch.server.resources import SETTINGS_URI, path_of
from docsearch.server.running import Context, run_request
from docsearch.session import Session

_LOOK_SECONDS = 0.5
_MOST_SUBSCRIPTIONS = 1_000


class Subscriptions:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._bus = InMemorySubscriptionBus()
        self._listen = ListenHandler(self._bus)
        self._listened: Counter[str] = Counter()
        self._subscribers: dict[tuple[str, str], ServerSession] = {}
        self._states: dict[str, object] = {}

    def _state(self, uri: str) -> object:
        with suppress(DocsearchError, OSError):
            sandbox = self._session.sandbox
            status = sandbox.status(sandbox.resolve(path_of(uri)))
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        return None

    def _first_states(self, uris: list[str]) -> dict[str, object]:
        if len(uris) > _MOST_SUBSCRIPTIONS:
            raise BadInputError(f"That is more than the limit of {_MOST_SUBSCRIPTIONS} subscriptions.")
        for uri in set(uris) - {SETTINGS_URI}:
            self._session.sandbox.spell(path_of(uri))
        return {uri: self._state(uri) for uri in uris}

    async def subscribe(self, context: Context, params: types.SubscribeRequestParams) -> types.EmptyResult:
        self._states = await run_request(context, lambda: self._first_states([params.uri])) | self._states
        self._subscribers[_client(context), params.uri] = context.session
        if len(self._subscribers) > _MOST_SUBSCRIPTIONS:  # The oldest client has most likely gone.
            del self._subscribers[next(iter(self._subscribers))]
        return types.EmptyResult()

    async def unsubscribe(self, context: Context, params: types.UnsubscribeRequestParams) -> types.EmptyResult:
        self._subscribers.pop((_client(context), params.uri), None)
        return types.EmptyResult()

    async def listen(
        self, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        uris = list(params.notifications.resource_subscriptions or ())
        self._states = await run_request(context, lambda: self._first_states(uris)) | self._states
        self._listened += Counter(uris)
        try:
            return await self._listen(context, params)
        finally:
            self._listened -= Counter(uris)

    async def watch(self) -> None:
        while True:
            await anyio.sleep(_LOOK_SECONDS)
            wanted = {*self._listened, *(uri for _, uri in self._subscribers)}
            self._states = {uri: state for uri, state in self._states.items() if uri in wanted}
            for uri, state in list(self._states.items()):
                if (now := await anyio.to_thread.run_sync(self._state, uri)) != state:
                    self._states[uri] = now
                    await self._announce(uri)

    async def _announce(self, uri: str) -> None:
        await self._bus.publish(ResourceUpdated(uri=uri))
        for key, subscriber in list(self._subscribers.items()):
            if key[1] == uri:
                try:
                    with anyio.fail_after(2):
                        await subscriber.send_resource_updated(uri)
                except Exception:  # Each transport has its own way of saying that the client has gone.
                    self._subscribers.pop(key, None)


def _client(context: Context) -> str:
    request = context.request
    return str(request.headers.get("mcp-session-id") or request.query_params.get("session_id")) if request else ""
