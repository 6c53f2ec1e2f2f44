"""A Mastodon server on loopback. Every status here is made up."""

import json
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

from tests.sources.serving import Handler, Server
from tests.streams import FERRY

TOKEN, HANG_UP = "s3cret-token", None
INSTANCE, STREAM, TIMELINE = "/api/v2/instance", "/api/v1/streaming/public", "/api/v1/timelines/public"
NOW = datetime.now(UTC).isoformat()


def status(number, acct="ana", **fields):
    usual = {"id": str(number), "uri": f"tag:{number}", "created_at": NOW, "account": {"acct": acct}}
    return usual | {"content": f"<p>{FERRY[number % len(FERRY)]}</p>"} | fields


def event(number, name="update", **fields):
    return f"event: {name}\ndata: {json.dumps(status(number, **fields))}\n\n"


class Mastodon(Server):
    """A script for each connection to the stream: an HTTP status, or the statuses and texts to send before silence."""

    def __init__(self, *scripts, certified="127.0.0.1", **configuration):
        super().__init__(_Handler, certified)
        self.scripts, self.configuration, self.paths = list(scripts), configuration, []
        self.source = f"mastodon:{self.url}"
        self.timeline = []  # the statuses that its pages give
        self.faults = {INSTANCE: [], TIMELINE: []}  # the status and body of the next answers
        self.may_view_feeds = False  # the account's permission

    def shows(self, item):
        """A disabled feed refuses no one, and leaves its statuses out."""
        kind = "remote" if "@" in item["account"]["acct"] else "local"
        access = self.configuration.get("timelines_access", {}).get("live_feeds", {})
        return self.may_view_feeds or access.get(kind) != "disabled"


class _Handler(Handler):
    def route(self):
        server, url = self.server, urlsplit(self.path)
        server.paths.append(url.path)
        self.close_connection = True
        if server.faults.get(url.path):
            self.answer(*server.faults[url.path].pop(0))
        elif self.path == INSTANCE:
            self.answer(200, {"configuration": server.configuration})
        elif self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.answer(401, {"error": "Invalid access token"})
        elif url.path == TIMELINE:
            self._page(dict(parse_qsl(url.query)))
        elif self.path == STREAM and "streaming" not in server.configuration.get("urls", {}):
            self._stream(server.scripts.pop(0) if server.scripts else [])
        else:
            self.answer(404)

    def _page(self, asked):
        """The statuses just after `min_id`, the newest first."""
        if asked.keys() != {"min_id", "limit"} or not 1 <= int(asked["limit"]) <= 40:
            return self.answer(400)
        later = [
            item for item in filter(self.server.shows, self.server.timeline) if int(item["id"]) > int(asked["min_id"])
        ]
        return self.answer(200, later[: int(asked["limit"])][::-1])

    def _stream(self, script):
        if isinstance(script, int):
            self.answer(script)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for item in [":)\n", *script]:
            if item is HANG_UP:
                return
            if isinstance(item, str):
                self.send_chunk(item.encode())
            elif self.server.shows(item):
                self.send_chunk(f"event: update\ndata: {json.dumps(item)}\n\n".encode())
        self.rfile.read(1)
