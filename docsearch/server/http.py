"""Streamable HTTP and SSE, behind a check of Host, Origin and the bearer token."""

import hmac
import ipaddress
import logging
import socket
from collections.abc import Awaitable, Callable, Sequence

import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.sse import SseServerTransport
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from docsearch import limits
from docsearch.errors import BadInputError

log = logging.getLogger(__name__)
_REQUEST_BYTES = 4 << 20
_JSON_REQUEST_BYTES = limits.WHOLE_INPUT_BYTES + _REQUEST_BYTES
_CHECKED_BY_GUARD = TransportSecuritySettings(enable_dns_rebinding_protection=False)


def listen(host: str, port: int, token: str | None) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if host == "localhost":
            family, address = socket.AF_INET, ("127.0.0.1", port)
        if not token and not ipaddress.ip_address(address[0]).is_loopback:
            raise BadInputError(f"Serving on {host} would show the files to the network. Set DOCSEARCH_TOKEN first.")
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise BadInputError(f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def http_transport(
    server: Server[object],
    listener: socket.socket,
    *,
    sse: bool,
    hosts: Sequence[str],
    token: str | None,
    takes_json: bool,
) -> Callable[[], Awaitable[None]]:
    most = _JSON_REQUEST_BYTES if takes_json else _REQUEST_BYTES
    if sse:
        app = _sse_app(server, most)
    else:
        app = server.streamable_http_app(max_request_body_size=most, transport_security=_CHECKED_BY_GUARD)
    address, port = listener.getsockname()[:2]
    guard = _Guard(app, [*hosts, *_own_names(address)], token)
    config = uvicorn.Config(guard, log_config=None, access_log=False, timeout_graceful_shutdown=1, ws="none")
    log.info("Serving at http://%s:%d/%s", _bracketed(address), port, "sse" if sse else "mcp")
    return lambda: uvicorn.Server(config).serve([listener])


def _sse_app(server: Server[object], most: int) -> Starlette:
    transport = SseServerTransport("/messages/", _CHECKED_BY_GUARD, max_request_body_size=most)

    class Stream:
        async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
            async with transport.connect_sse(scope, receive, send) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())

    return Starlette(
        routes=[Route("/sse", Stream(), methods=["GET"]), Mount("/messages/", transport.handle_post_message)]
    )


def _own_names(address: str) -> list[str]:
    names = ["localhost", "127.0.0.1", "::1", address]
    if ipaddress.ip_address(address).is_unspecified:
        import psutil

        families = (socket.AF_INET, socket.AF_INET6)
        names += [own.address for card in psutil.net_if_addrs().values() for own in card if own.family in families]
        names.append(socket.gethostname())
    return names


def _bracketed(host: str) -> str:
    return f"[{host}]" if host.count(":") > 1 and not host.startswith("[") else host


class _Guard:
    """Around the whole application, since the SDK checks only its own routes, and by default only on loopback."""

    def __init__(self, app: ASGIApp, hosts: Sequence[str], token: str | None) -> None:
        self._app = app
        self._token = token
        bare = [_bracketed(host.split("://")[-1].rstrip("/")) for host in hosts]
        allowed = [*bare, *(f"{host}:*" for host in bare)]
        origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in allowed]
        self._security = TransportSecurityMiddleware(
            TransportSecuritySettings(allowed_hosts=allowed, allowed_origins=origins)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._own_response(Request(scope)) if scope["type"] == "http" else None
        await (response or self._app)(scope, receive, send)

    async def _own_response(self, request: Request) -> Response | None:
        if refusal := await self._security.validate_request(request):
            message = f"{bytes(refusal.body).decode()}. For a proxy or a tunnel, name it with --allowed-host."
            return PlainTextResponse(message, refusal.status_code)
        if request.scope["path"] == "/health":
            return JSONResponse({"status": "ok"})
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if self._token and not (
            scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode("latin-1"), self._token.encode())
        ):
            return PlainTextResponse("Send DOCSEARCH_TOKEN as a bearer token.", 401, {"WWW-Authenticate": "Bearer"})
        return None
