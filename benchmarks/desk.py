"""List and search times over 100,000 stories on each store, with 50 event-stream readers while stories change."""

import argparse
import multiprocessing
import random
import resource
import selectors
import socket
import tempfile
import time
from contextlib import ExitStack, closing
from functools import partial
from itertools import accumulate, count
from pathlib import Path
from threading import Event, Thread
from typing import get_args
from urllib.parse import urlsplit

import numpy as np
from msgspec.structs import replace

from benchmarks.common import print_header, print_row
from deploy.local.servers import Redis
from tests.desk.client import Client
from tests.stores.samples import ZANZIBAR, event, excerpt
from tipwire import Deployment
from tipwire.core.events import Category, Development, Entity, Severity
from tipwire.desk.mutes import Mute, Mutes
from tipwire.desk.server import serving
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.runtime.kafka.checkpoints import connect
from tipwire.runtime.kafka.serve import redis_store

READERS, REQUESTS, CHANGES_A_SECOND, MUTES = 50, 2000, 50, 20
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class StoryGenerator:
    """Invents stories from 200,000 words, which are as unevenly common as a language's."""

    def __init__(self):
        self.pick = pick = random.Random(0)
        self.vocabulary = ["".join(pick.choices(SYLLABLES, k=pick.randint(2, 4))) for _ in range(200_000)]
        self._weights = list(accumulate(1 / place for place in range(1, len(self.vocabulary) + 1)))

    def words(self, number):
        return self.pick.choices(self.vocabulary, cum_weights=self._weights, k=number)

    def story(self, number, revision=1):
        pick = self.pick
        post_ids = [str(pick.getrandbits(62)) for _ in range(min(200, int(10 * pick.paretovariate(1))))]
        posts = [self._post(post_id) for post_id in post_ids[:9]]
        return event(
            f"{number:016x}",
            hours=number / 100,
            revision=revision,
            headline=posts[0],
            alternatives=posts[1:4],
            first_post=posts[4],
            developments=[Development("detail", None, post) for post in posts[4:]],
            post_ids=post_ids,
            posts=len(post_ids),
            entities=[Entity(name.title(), "ORG") for name in self.words(5)],
            place=replace(ZANZIBAR, name=self.words(1)[0], country=pick.choice(["US", "GB", "TZ", "IN", "JP"])),
            category=pick.choice(get_args(Category)),
            severity=pick.choice(get_args(Severity)),
            rank=pick.uniform(1, 40),
        )

    def listing(self):
        filters = [{}, {"category": "disaster"}, {"severity": "high", "country": "GB"}, {"offset": 50_000}]
        return self.pick.choice(filters) | {"sort": self.pick.choice(["rank", "newest", "updated", "posts"])}

    def search(self):
        return {"q": " ".join(self.words(self.pick.randint(1, 3)))}

    def _post(self, post_id):
        user = f"user{self.pick.randrange(300_000)}"
        return excerpt(post_id, " ".join(self.words(20)), user, f"https://example.org/{user}/status/{post_id}")


def run_desk(opening, stories, pipe):
    """The desk's own process. It writes too, as `watch` and `serve` do."""
    generator = StoryGenerator()
    began = time.perf_counter()
    with closing(opening()) as store, serving(store, port=0) as url:
        pipe.send((url, time.perf_counter() - began))
        for revision in count(2):
            if pipe.poll(1 / CHANGES_A_SECOND):
                break
            store.put([generator.story(generator.pick.randrange(stories), revision)])
    pipe.send(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)


def listen(url, stop, received):
    with ExitStack() as stack, selectors.DefaultSelector() as selector:
        for reader in range(READERS):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port)))
            connection.sendall(b"GET /api/events HTTP/1.1\r\nHost: localhost\r\n\r\n")
            selector.register(connection, selectors.EVENT_READ, reader)
        while not stop.is_set():
            for key, _ in selector.select(0.1):
                received[key.data] += key.fileobj.recv(1 << 20).count(b"\ndata: ")


def timed(client, queries):
    times = []
    for query in queries:
        began = time.perf_counter()
        client.get("/api/stories", params=query).raise_for_status()
        times.append(1000 * (time.perf_counter() - began))
    return " / ".join(f"{it:.0f}" for it in np.percentile(times, [50, 95, 99]))


def fill(store, generator, stories):
    for first in range(0, stories, 1000):
        store.put(generator.story(number) for number in range(first, min(first + 1000, stories)))
    for word in generator.vocabulary[1000 : 1000 + MUTES]:
        Mutes(store).mute(Mute("term", word))


def measure(name, opening, stories, megabytes):
    generator = StoryGenerator()
    context = multiprocessing.get_context("spawn")
    with closing(opening()) as store:
        fill(store, generator, stories)
    pipe, its_pipe = context.Pipe()
    context.Process(target=run_desk, args=(opening, stories, its_pipe), daemon=True).start()
    its_pipe.close()
    url, start_up = pipe.recv()
    stop = Event()
    received = [0] * READERS
    Thread(target=listen, args=(url, stop, received), daemon=True).start()
    with Client(url) as client:
        times = [timed(client, [ask() for _ in range(REQUESTS)]) for ask in (generator.listing, generator.search)]
        assert client.get("/api/status").json()["readers"] == READERS
    stop.set()
    pipe.send("stop")
    print_row(name, *times, min(received), f"{start_up:.0f} s", f"{pipe.recv()} MB", f"{megabytes():.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stories", type=int, default=100_000)
    stories = parser.parse_args().stories
    times = (f"{kind}, ms: p50 / p95 / p99" for kind in ("List", "Search"))
    print_header("Store", *times, "Events a reader", "Start-up", "Desk's memory", "Store's size")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "desk.db")
        measure("SQLite", partial(SqliteStore, file), stories, lambda: file.stat().st_size / 2**20)
        file.unlink()
        with Redis(Path(folder, "redis"), "--appendonly", "no", "--save", "") as redis:
            deployment = Deployment(redis=redis.url)
            used = lambda: connect(deployment).info("memory")["used_memory"] / 2**20  # noqa: E731
            measure("Redis", partial(redis_store, deployment), stories, used)


if __name__ == "__main__":
    main()
