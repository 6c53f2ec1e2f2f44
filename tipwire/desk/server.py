"""Serves the desk's page and API on a thread of their own, to those who may ask."""

import asyncio
import hmac
import os
import re
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from importlib.metadata import version
from threading import Thread
from urllib.parse import quote, unquote

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tipwire.core.errors import TipwireError
from tipwire.core.network import is_loopback
from tipwire.desk import HOST, PORT, Names, api, pages
from tipwire.desk.board import Board
from tipwire.desk.names import saving
from tipwire.desk.queries import complaints
from tipwire.desk.rendering import STATIC
from tipwire.desk.store import Store, StoreError
from tipwire.desk.stream import Hub

MAX_BODY_BYTES = 128 << 10
MAX_URL_BYTES = 4096
BODY_SECONDS = 10
CLOSING_SECONDS = 1.0  # for answers under way
SHORTEST_TOKEN = 16
COOKIE, COOKIE_SECONDS = "tipwire", 30 * 24 * 3600

_HEADERS = {  # unless an answer brings its own
    b"content-security-policy": b"default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
    b"frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"cache-control": b"no-store",  # so that no deleted post stays in a cache
}


@contextmanager
def serving(
    store: Store,
    *,
    host: str = HOST,
    port: int = PORT,
    token: str | None = None,
    status: Callable[[], object] | None = None,
    names: Names | None = None,
    factchecks: str = "",
) -> Iterator[str]:
    """Gives the URL to open, which never holds the token. That is TIPWIRE_TOKEN unless given. Port 0 is any port."""
    token = _checked(token or os.environ.get("TIPWIRE_TOKEN") or None, host)
    with _listening(host, port) as listener, saving(names, store):
        board = Board(store, names)
        hub = Hub(board)
        server = _server(Guard(_app(board, hub, status or (lambda: None), factchecks), token))
        thread = Thread(target=asyncio.run, args=(_run(server, listener, hub),), name="desk", daemon=True)
        url = _url(listener, host)
        thread.start()
        try:
            yield url
        finally:
            hub.closing = server.should_exit = True
            thread.join()


class Guard:
    """What every request passes first: who may ask, from where, and how much.

    With no token, only the name of a loopback address is answered, which a rebound DNS name is not.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token
        self._cookie = hmac.new((token or "").encode(), b"cookie", "sha256").hexdigest()
        # A browser shares a host's cookies between its ports, so each token has its own.
        self._cookie_name = f"{COOKIE}-{sha256(self._cookie.encode()).hexdigest()[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = list(message.get("headers", ()))
                message["headers"] = own + [(name, value) for name, value in _HEADERS.items() if name not in dict(own)]
            await send(message)

        answer: ASGIApp
        try:
            request = Request(scope, receive)
            answer = self._admit(request) or self._app
            receive = _replaying(await _body(request), receive)
        except HTTPException as refusal:
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        except ClientDisconnect:
            return
        await answer(scope, receive, send_with_headers)

    def _admit(self, request: Request) -> Response | None:
        """Raises a refusal, or gives a browser its cookie, or lets the request through without its token."""
        scope = request.scope
        if len(scope["raw_path"]) + len(scope["query_string"]) > MAX_URL_BYTES:
            raise HTTPException(414, f"a URL has at most {MAX_URL_BYTES} bytes")
        if not (self._token or is_loopback(_host_name(request))):
            raise HTTPException(421, "ask for localhost or 127.0.0.1: any other name needs TIPWIRE_TOKEN to be set")
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            raise HTTPException(403, "a page of another site may not change the desk")
        in_url, rest = _split_token(scope["query_string"].decode("latin-1"), self._token or "")
        scope["query_string"] = rest.encode("latin-1")
        if not self._token:
            return None
        is_page = not scope["path"].startswith("/api/")
        if self._is_known(request, in_url, self._token):
            return self._with_cookie(scope) if in_url and is_page else None
        if is_page and "text/html" in request.headers.get("accept", ""):
            return pages.sign_in(rest, refused=bool(in_url))
        advice = "this desk needs its TIPWIRE_TOKEN: open /?token=... once, or send 'Authorization: Bearer ...'"
        raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    def _is_known(self, request: Request, in_url: str, token: str) -> bool:
        if in_url:
            return _is_among(token, [in_url, unquote(in_url)])
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and credentials.strip():
            return _is_among(token, [credentials.strip()])
        return _is_among(self._cookie, request.cookies.values())

    def _with_cookie(self, scope: Scope) -> Response:
        """Swaps the token for a cookie, so that it leaves the address bar."""
        path = "/" + quote(scope["path"].lstrip("/"))
        query = scope["query_string"].decode()
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        secure = scope["scheme"] == "https"
        response.set_cookie(self._cookie_name, self._cookie, COOKIE_SECONDS, httponly=True, secure=secure)
        return response


def _split_token(query: str, token: str) -> tuple[str, str]:
    """The token that a query offers, and the rest. It may be pasted in unescaped, with each "&" that it has."""
    fields = query.split("&")
    for start, field in enumerate(fields):
        if field.startswith("token="):
            is_whole = _is_among(token, [unquote(field.removeprefix("token="))])
            end = start + 1 + (0 if is_whole else token.count("&"))
            return "&".join(fields[start:end]).removeprefix("token="), "&".join(fields[:start] + fields[end:])
    return "", query


def _is_among(secret: str, offers: Iterable[str]) -> bool:
    return any(hmac.compare_digest(offer.encode(errors="replace"), secret.encode()) for offer in offers)


def _host_name(request: Request) -> str:
    host = request.headers.get("host", "").lower()
    name, _, port = host.rpartition(":")
    return (name if port.isdigit() else host).strip("[]")


def _is_cross_site(request: Request) -> bool:
    """Browsers send one of these headers, and other programs neither."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"a request's body has at most {MAX_BODY_BYTES} bytes")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"a request's body must arrive within {BODY_SECONDS} seconds") from None
    return bytes(body)


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _checked(token: str | None, host: str) -> str | None:
    advice = "make one with: python -c 'import secrets; print(secrets.token_urlsafe())'"
    if token is None and not is_loopback(host):
        raise TipwireError(f"others could reach the desk at {host!r}, so it needs TIPWIRE_TOKEN; {advice}")
    if token and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise TipwireError(f"TIPWIRE_TOKEN needs {SHORTEST_TOKEN} or more ASCII characters, and no spaces; {advice}")
    return token


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise TipwireError(f"cannot listen on {host}:{port}: {cause}; choose another --port or --host") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or an answer's body waits 40 ms behind its head
    return listener


def _url(listener: socket.socket, host: str) -> str:
    host = {"": HOST, "0.0.0.0": HOST, "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def _app(board: Board, hub: Hub, status: Callable[[], object], factchecks: str) -> FastAPI:
    app = FastAPI(title="tipwire", version=version("tipwire"), docs_url=None, redoc_url=None, redirect_slashes=False)
    app.include_router(api.router(board, hub, status, factchecks))
    app.include_router(pages.router(board, status))
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_exception_handler(TipwireError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    app.add_exception_handler(404, _explain)
    api.describe(app)
    return app


def _explain(request: Request, error: Exception) -> Response:
    code, cause = _diagnosis(error)
    if request.url.path.startswith(("/api/", "/static/")):
        return api.Json(api.Problem(cause), code)
    return pages.problem(code, cause)


def _diagnosis(error: Exception) -> tuple[int, str]:
    if isinstance(error, RequestValidationError):
        return 422, "; ".join(complaints(error.errors()))
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    return 503 if isinstance(error, StoreError) else 422, str(error)


def _server(app: Guard) -> uvicorn.Server:
    """It logs no requests, as a URL may hold the token."""
    quiet = {"log_config": None, "log_level": "error", "access_log": False, "server_header": False}
    return uvicorn.Server(uvicorn.Config(app, ws="none", lifespan="off", **quiet))  # type: ignore[arg-type]


async def _run(server: uvicorn.Server, listener: socket.socket, hub: Hub) -> None:
    polling = asyncio.create_task(hub.run())
    answering = asyncio.create_task(server.serve([listener]))
    while not (server.should_exit or answering.done()):
        await asyncio.wait([answering], timeout=0.1)
    await asyncio.wait([answering], timeout=CLOSING_SECONDS)
    for connection in list(server.server_state.connections):  # those that have stopped reading
        connection.transport.abort()
    await answering
    polling.cancel()
