"""A Jetstream server on loopback. Like the real one, it answers a `cursor` from the start of its segment.

with Jetstream(posts) as server:  # Posts, Deletions, Purges, events as dicts, or raw frames as strings
    watch(server.source)
    server.publish(more)
"""

import json
from contextlib import suppress
from datetime import UTC, datetime
from threading import Condition, Thread
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.sources.serving import Handler, Server, tls_context
from tipwire.core.posts import Deletion, Post, Purge

POST, REPOST, PROFILE = "app.bsky.feed.post", "app.bsky.feed.repost", "app.bsky.actor.profile"
FILTERS = {1: ("wantedCollections", "wantedDids"), 2: ("collections", "dids", "kinds")}
V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"


def did(user):
    return f"did:plc:{user.lower()}"


def microseconds(time):
    return round(time.timestamp() * 1e6)


class Jetstream:
    """What is published counts as live, so a test need not wait for its client. Only a cursor brings the `earlier`."""

    def __init__(self, items=(), *, version=1, earlier=(), certified=None):
        self.version = version
        self.requests = []  # the query of each attempt to connect
        self.refusals = []  # HTTP statuses for the next attempts
        self.kept_from = 0  # events before this time, in microseconds, are forgotten
        self.silent = False  # connections stay open, and deliver nothing
        self.heeds_size = True  # of maxMessageSizeBytes
        self._frames = []  # each with its time and its collection
        self._posts = {}
        self._generation = 0
        self._changed = Condition()
        tls = tls_context(certified) if certified else None
        self._server = serve(self._follow, "127.0.0.1", 0, process_request=self._admit, close_timeout=0.2, ssl=tls)
        address = f"127.0.0.1:{self._server.socket.getsockname()[1]}{V2_PATH if version == 2 else '/subscribe'}"
        self.url = f"{'wss' if tls else 'ws'}://{address}"
        self.source = f"bluesky:{self.url}"
        self.publish(earlier)
        self._live_from = len(self._frames)
        self.publish(items)

    def __enter__(self):
        Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.drop()
        self._server.shutdown()

    def publish(self, items):
        with self._changed:
            for item in items:
                if isinstance(item, str):
                    self._frames.append((self._frames[-1][0] if self._frames else 0, None, item))
                else:
                    event = item if isinstance(item, dict) else self.event(item)
                    collection = event.get("commit", {}).get("collection")
                    self._frames.append((event["time_us"], collection, json.dumps(self._framed(event))))
            self._changed.notify_all()

    def drop(self):
        """End every connection."""
        with self._changed:
            self._generation += 1
            self._changed.notify_all()

    def uri(self, post_id):
        """The id that tipwire gives a post that was published here."""
        post = self._posts.get(post_id)
        return f"at://{did(post.user if post else 'unseen')}/{REPOST if post and post.repost_of else POST}/{post_id}"

    def event(self, record):
        """In the shape of version 1."""
        time = record.created_at if isinstance(record, Post) else record.deleted_at
        time_us = microseconds(time) if time else self._frames[-1][0]
        if isinstance(record, Purge):
            account = {"active": False, "status": "deleted"}
            return {"did": did(record.user), "time_us": time_us, "kind": "account", "account": account}
        if isinstance(record, Deletion):
            post_id, commit = record.post_id, {"operation": "delete"}
        else:
            post_id = record.edit_of or record.id
            self._posts.setdefault(post_id, record)
            commit = {"operation": "update" if record.edit_of else "create", "record": self._content(record)}
        author, collection, key = self.uri(post_id).removeprefix("at://").split("/")
        commit |= {"collection": collection, "rkey": key}
        return {"did": author, "time_us": time_us, "kind": "commit", "commit": commit}

    def _content(self, post):
        content = {"createdAt": post.created_at.isoformat()}
        if post.repost_of:
            return content | {"subject": {"uri": self.uri(post.repost_of)}}
        if post.reply_to:
            content["reply"] = {"parent": {"uri": self.uri(post.reply_to)}}
        if post.quote_of:
            content["embed"] = {"record": {"uri": self.uri(post.quote_of)}}
        facets = [{"features": [{"uri": link}]} for link in post.links]
        return content | {"text": post.text, "langs": [post.lang] if post.lang else [], "facets": facets}

    def _framed(self, event):
        if self.version == 1:
            return event
        kind, time = event["kind"], datetime.fromtimestamp(event["time_us"] / 1e6, UTC).isoformat()
        payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "seq": len(self._frames) + 1}
        payload |= {"did": event["did"], "time": time} | (event[kind] if kind == "commit" else {kind: event[kind]})
        return {"$type": "message", "payload": payload}

    def _admit(self, connection, request):
        url = urlsplit(request.path)
        self.requests.append(query := parse_qs(url.query))
        if self.refusals:
            return connection.respond(self.refusals.pop(0), "")
        if url.path != urlsplit(self.url).path:
            return connection.respond(404, "")
        return None if self._is_valid(query) else connection.respond(400, "InvalidRequest")

    def _is_valid(self, query):
        numbers = [query[name] for name in query.keys() & {"cursor", "maxMessageSizeBytes"}]
        return (
            query.keys() <= {*FILTERS[self.version], "cursor", "maxMessageSizeBytes"}
            and all(len(values) == 1 and values[0].isdecimal() for values in numbers)
            and int(query.get("cursor", [10**15])[0]) >= 10**15  # a smaller one is a sequence number, and too old
        )

    def _follow(self, connection):
        query = parse_qs(urlsplit(connection.request.path).query)
        cursor = int(query.get("cursor", [0])[0])
        wanted = query.get(FILTERS[self.version][0])
        largest = int(query.get("maxMessageSizeBytes", [0])[0]) if self.heeds_size else 0
        generation, sent = self._generation, 0 if cursor else self._live_from
        with suppress(ConnectionClosed):
            if self.version == 2 and 0 < cursor < self.kept_from:
                connection.send(
                    json.dumps({"$type": "message", "payload": {"$type": "#info", "name": "OutdatedCursor"}})
                )
            while generation == self._generation and connection.close_code is None:
                with self._changed:
                    if not (frames := [] if self.silent else self._frames[sent:]):
                        self._changed.wait(0.1)
                sent += len(frames)
                for time_us, collection, frame in frames:
                    is_wanted = not (wanted and collection) or collection in wanted
                    if is_wanted and time_us >= self.kept_from and not 0 < largest < len(frame):
                        connection.send(frame)


class AppView(Server):
    """Bluesky's profiles, each a dict by its DID. It has none for any other."""

    def __init__(self, profiles):
        super().__init__(_Profiles)
        self.profiles, self.asked, self.refusals = profiles, [], []


class _Profiles(Handler):
    def route(self):
        server, url = self.server, urlsplit(self.path)
        query = parse_qs(url.query)
        if server.refusals:
            return self.answer(server.refusals.pop(0))
        if url.path != "/xrpc/app.bsky.actor.getProfiles" or query.keys() != {"actors"} or len(query["actors"]) > 25:
            return self.answer(400)
        server.asked += query["actors"]
        known = [actor for actor in query["actors"] if actor in server.profiles]
        return self.answer(200, {"profiles": [{"did": actor} | server.profiles[actor] for actor in known]})
