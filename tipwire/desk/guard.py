"""What every request passes first: who may ask, from where, and how much."""

import asyncio
import hmac
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tipwire.sources.addresses import is_loopback

MAX_BODY_BYTES = 128 << 10
MAX_URL_BYTES = 4096
BODY_SECONDS = 10
COOKIE, COOKIE_SECONDS = "tipwire", 30 * 24 * 3600

_HEADERS = {
    b"content-security-policy": b"default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
    b"frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"cache-control": b"no-store",  # so that no deleted post stays in a cache
}


class Guard:
    """With no token, only the name of a loopback address is answered, which a rebound DNS name is not."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token
        self._cookie = hmac.new((token or "").encode(), b"cookie", "sha256").hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS.items()]
            await send(message)

        answer: ASGIApp
        try:
            answer = self._admit(request := Request(scope, receive)) or self._app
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
        if in_url := request.query_params.get("token", "").replace(" ", "+"):  # a bare "+" reads as a space
            rest = [(name, value) for name, value in request.query_params.multi_items() if name != "token"]
            scope["query_string"] = urlencode(rest).encode()
        if self._token:
            self._authenticate(request, in_url, self._token)
        return self._welcome(scope) if self._token and in_url and not scope["path"].startswith("/api/") else None

    def _authenticate(self, request: Request, in_url: str | None, token: str) -> None:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        offered = in_url or (credentials.strip() if scheme.lower() == "bearer" else None)
        given, wanted = (offered, token) if offered else (request.cookies.get(COOKIE, ""), self._cookie)
        if not hmac.compare_digest(given.encode(errors="replace"), wanted.encode()):
            advice = "this desk needs its TIPWIRE_TOKEN: open /?token=... once, or send 'Authorization: Bearer ...'"
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    def _welcome(self, scope: Scope) -> Response:
        """Swaps the token for a cookie, so that it leaves the address bar."""
        path, query = "/" + quote(scope["path"].lstrip("/")), scope["query_string"].decode()
        response = RedirectResponse(f"{path}?{query}" if query else path, 303)
        response.set_cookie(COOKIE, self._cookie, COOKIE_SECONDS, httponly=True, secure=scope["scheme"] == "https")
        return response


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
