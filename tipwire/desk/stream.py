"""Server-sent events: each change is read and encoded once, however many are listening."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import NamedTuple

import msgspec
from starlette.responses import JSONResponse, StreamingResponse
from starlette.types import Receive, Scope, Send

from tipwire.core.errors import TipwireError
from tipwire.desk.board import Board

MAX_READERS = 200
POLL_SECONDS = 0.1
HEARTBEAT_SECONDS = 15.0
STUCK_SECONDS = 60.0  # a reader that takes nothing for so long loses its place
BATCH = 200
CATCHING_UP = 2  # readers that may be reading the store at once


class Latest(NamedTuple):
    """The newest changes. Nothing older is held: a reader that has fallen behind reads the store by itself."""

    after: int
    through: int
    frames: list[tuple[int, bytes]]
    epoch: str
    mutes: bytes | None  # their version


class Hub:
    """Lives on the server's event loop."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self.readers = 0
        self.closing = False
        self._latest: Latest | None = None  # None while the store fails
        with suppress(TipwireError):
            self._latest = self._poll(None)
        self._changed = asyncio.Event()
        self._catching_up = asyncio.Semaphore(CATCHING_UP)

    async def run(self) -> None:
        """Also keeps the board's index up, so that no request has much to catch up on."""
        while True:
            before = self._latest
            try:
                self._latest = await asyncio.to_thread(self._poll, before)
            except TipwireError:
                self._latest = None
            if self._latest is not before or self.closing:
                self._changed.set()
                self._changed = asyncio.Event()
            await asyncio.sleep(0 if self._latest is not before and self._is_behind() else POLL_SECONDS)

    async def follow(self, after: int | None) -> AsyncIterator[bytes]:
        """Ends if the store fails, so that a page shows it and a client tries again."""
        with suppress(TipwireError):
            seen = self._latest
            last = await asyncio.to_thread(self._board.store.last_change)
            cursor = last if after is None else min(after, last)
            yield b"retry: 2000\nid: %d\n\n" % cursor + (_signal("reset") if (after or 0) > cursor else b"")
            while seen and not self.closing and (latest := self._latest):
                changed = self._changed
                if (latest.epoch, latest.mutes) != (seen.epoch, seen.mutes):
                    yield _signal("reset" if latest.epoch != seen.epoch else "choices")
                    seen = latest
                elif cursor < latest.through:
                    frames = await self._since(cursor, latest)
                    cursor = frames[-1][0] if frames else latest.through
                    yield b"".join(frame for _, frame in frames)
                else:
                    try:
                        await asyncio.wait_for(changed.wait(), HEARTBEAT_SECONDS)
                    except TimeoutError:
                        yield b": still here\n\n"

    async def _since(self, cursor: int, latest: Latest) -> list[tuple[int, bytes]]:
        if cursor >= latest.after:
            return [(change, frame) for change, frame in latest.frames if change > cursor]
        async with self._catching_up:
            return await asyncio.to_thread(self._frames, cursor)

    def _is_behind(self) -> bool:
        return bool(self._latest and len(self._latest.frames) == BATCH)

    def _poll(self, before: Latest | None) -> Latest:
        self._board.refresh()
        now = self._present()
        if before and self.readers and (frames := self._frames(before.through)):
            return now._replace(after=before.through, through=frames[-1][0], frames=frames)
        unchanged = before and (before.through, before.epoch, before.mutes) == (now.through, now.epoch, now.mutes)
        return before if before and unchanged else now

    def _present(self) -> Latest:
        board = self._board
        last = board.store.last_change()
        return Latest(last, last, [], board.store.epoch(), board.mutes.current().version)

    def _frames(self, after: int) -> list[tuple[int, bytes]]:
        stories = map(self._board.shown, self._board.store.changes(after, BATCH))
        return [(it.change, b"id: %d\ndata: %s\n\n" % (it.change, msgspec.json.encode(it))) for it in stories]


class EventStream(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, hub: Hub, after: int | None) -> None:
        super().__init__(hub.follow(after), headers={"X-Accel-Buffering": "no"})
        self._hub = hub

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._hub.readers >= MAX_READERS:
            refusal = {"detail": f"the event stream has {MAX_READERS} readers, which is the limit"}
            await JSONResponse(refusal, 503, {"Retry-After": "10"})(scope, receive, send)
            return
        self._hub.readers += 1
        try:
            with suppress(TimeoutError):
                await super().__call__(scope, receive, lambda message: asyncio.wait_for(send(message), STUCK_SECONDS))
        finally:
            self._hub.readers -= 1


def _signal(name: str) -> bytes:
    return f"event: {name}\ndata: {{}}\n\n".encode()
