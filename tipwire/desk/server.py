"""Runs the desk: its page and its API, on a thread of their own."""

import asyncio
import os
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from threading import Thread

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from tipwire.desk import HOST, PORT, api, pages, schemas
from tipwire.desk.board import Board
from tipwire.desk.guard import Guard
from tipwire.desk.rendering import STATIC
from tipwire.desk.stream import Hub
from tipwire.errors import TipwireError
from tipwire.sources.addresses import is_loopback
from tipwire.sources.handles import Handles
from tipwire.stores.store import Store, StoreError

SHORTEST_TOKEN = 16
CLOSING_SECONDS = 1.0  # for answers under way


@contextmanager
def serving(
    store: Store,
    *,
    host: str = HOST,
    port: int = PORT,
    token: str | None = None,
    status: Callable[[], object] | None = None,
    handles: Handles | None = None,
) -> Iterator[str]:
    """Gives the URL to open, which never holds the token. That is TIPWIRE_TOKEN unless given. Port 0 is any port."""
    token = _checked(token or os.environ.get("TIPWIRE_TOKEN") or None, host)
    with _listening(host, port) as listener:
        board = Board(store, handles)
        hub = Hub(board)
        server = _server(Guard(_app(board, hub, status or (lambda: None)), token))
        thread = Thread(target=asyncio.run, args=(_run(server, listener, hub),), name="desk", daemon=True)
        url = _url(listener, host)
        thread.start()
        try:
            yield url
        finally:
            hub.closing = server.should_exit = True
            thread.join()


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


def _app(board: Board, hub: Hub, status: Callable[[], object]) -> FastAPI:
    app = FastAPI(title="tipwire", version=version("tipwire"), docs_url=None, redoc_url=None, redirect_slashes=False)
    app.include_router(api.router(board, hub, status))
    app.include_router(pages.router(board, status), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_exception_handler(TipwireError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    app.add_exception_handler(404, _explain)
    schemas.describe(app)
    return app


def _explain(request: Request, error: Exception) -> Response:
    code, cause = _diagnosis(error)
    if request.url.path.startswith(("/api/", "/static/")):
        return schemas.Json(schemas.Problem(cause), code)
    return pages.problem(code, cause)


def _diagnosis(error: Exception) -> tuple[int, str]:
    if isinstance(error, RequestValidationError):
        return 422, "; ".join(f"{it['loc'][-1]}: {it['msg']}" for it in error.errors())
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    return 503 if isinstance(error, StoreError) else 422, str(error)


def _server(app: Guard) -> uvicorn.Server:
    """It logs no requests, as a URL may hold the token."""
    quiet = {"log_config": None, "log_level": "error", "access_log": False, "server_header": False}
    return uvicorn.Server(uvicorn.Config(app, ws="none", lifespan="off", **quiet))  # type: ignore[arg-type]


async def _run(server: uvicorn.Server, listener: socket.socket, hub: Hub) -> None:
    polling, answering = asyncio.create_task(hub.run()), asyncio.create_task(server.serve([listener]))
    while not (server.should_exit or answering.done()):
        await asyncio.wait([answering], timeout=0.1)
    await asyncio.wait([answering], timeout=CLOSING_SECONDS)
    for connection in list(server.server_state.connections):  # those that have stopped reading
        connection.transport.abort()
    await answering
    polling.cancel()
