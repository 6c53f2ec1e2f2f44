"""Times lists, searches and pages of posts in a full store, with 50 event-stream readers while stories change."""

import argparse
import gc
import multiprocessing
import random
import re
import selectors
import socket
import tempfile
import time
from contextlib import ExitStack, closing
from functools import cache, partial
from itertools import count
from pathlib import Path
from threading import Event, Thread
from typing import get_args
from unittest.mock import patch
from urllib.parse import urlsplit

import numpy as np
from msgspec.structs import replace

from benchmarks.common import print_header, print_row
from deploy.local.servers import Redis
from tests.desk.client import Client
from tests.stores.samples import ZANZIBAR, event, excerpt, story_post
from tipwire import Deployment
from tipwire.core.events import Category, Development, Entity, Severity
from tipwire.desk.mutes import Mute, Mutes
from tipwire.desk.server import serving
from tipwire.desk.store import terms
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.runtime.kafka.checkpoints import connect
from tipwire.runtime.kafka.serve import redis_store

READERS, REQUESTS, CHANGES_A_SECOND, MUTES = 50, 1000, 50, 20
AT_ONCE = 1000  # stories that are live together, and whose posts are mixed
TAGS = [(), (), (), (), ("damage",), ("casualties", "media")]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class StoryGenerator:
    """Invents stories from 200,000 words, which are as unevenly common as a language's."""

    def __init__(self):
        self.pick = pick = random.Random(0)
        self.draw = np.random.default_rng(0)
        self.vocabulary = ["".join(pick.choices(SYLLABLES, k=pick.randint(2, 4))) for _ in range(200_000)]
        self._weights = np.cumsum(1 / np.arange(1, len(self.vocabulary) + 1))

    def words(self, number):
        places = self._weights.searchsorted(self.draw.random(number) * self._weights[-1])
        return list(map(self.vocabulary.__getitem__, places.tolist()))

    def posts(self, stories):
        """One for each of these stories' numbers. No two are copies, which is the hard case."""
        pick, words = self.pick, self.words(20 * len(stories))
        for place, number in enumerate(stories):
            post_id, user = str(pick.getrandbits(62)), f"user{pick.randrange(300_000)}"
            yield story_post(
                post_id,
                " ".join(words[20 * place : 20 * place + 20]),
                f"{number:016x}",
                minutes=0.6 * number + place / 1000,
                user=user,
                url=f"https://example.org/{user}/status/{post_id}",
                priority=round(pick.random(), 2),
                tags=pick.choice(TAGS),
            )

    def story(self, number, revision=1):
        pick = self.pick
        post_ids = [str(pick.getrandbits(62)) for _ in range(min(200, int(10 * pick.paretovariate(1))))]
        posts = [self._post(post_id) for post_id in post_ids[:9]]
        return event(
            f"{number:016x}",
            hours=number / 100,
            revision=revision,
            topic_id=f"{number - number % pick.choice([1, 1, 5, 20]):016x}",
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

    def listing(self, path):
        filters = [{}, {"category": "disaster"}, {"severity": "high", "country": "GB"}, {"offset": 50_000}]
        filters.append({"near": "-6,39,100"})
        sort = self.pick.choice(["rank", "newest", "updated", "posts", "severity"])
        return path, self.pick.choice(filters) | {"sort": sort}

    def search(self):
        return "/api/stories", {"q": " ".join(self.words(self.pick.randint(1, 3)))}

    def page_of_posts(self, owners):
        """A story is opened as often as it has posts, so the largest are opened most."""
        query = self.pick.choice([{}, {"sort": "priority"}, {"tag": "damage"}, {"offset": 50}])
        return f"/api/stories/{self.pick.choice(owners):016x}/posts", query

    def _post(self, post_id):
        user = f"user{self.pick.randrange(300_000)}"
        return excerpt(post_id, " ".join(self.words(20)), user, f"https://example.org/{user}/status/{post_id}")


def owners_of_posts(stories, posts):
    """The story of each post, in the order stored. Sizes are log-normal, so that a few stories are very large."""
    draw = np.random.default_rng(1)
    weights = draw.lognormal(sigma=1.6, size=stories)
    owners = np.repeat(np.arange(stories), draw.multinomial(posts, weights / weights.sum()))
    return owners[np.argsort(owners + AT_ONCE * draw.random(posts))]


def run_desk(opening, stories, pipe):
    """The desk's own process. It writes too, as `watch` and `serve` do."""
    generator = StoryGenerator()
    generator.pick.seed()
    began = time.perf_counter()
    with closing(opening()) as store, serving(store, port=0) as url:
        with Client(url) as client:
            client.get("/api/stories", timeout=None).raise_for_status()
        pipe.send((url, time.perf_counter() - began))
        for revision in count(int(time.time())):
            if pipe.poll(1 / CHANGES_A_SECOND):
                break
            number = generator.pick.randrange(stories)
            store.put_posts(generator.posts([number]))
            store.put([generator.story(number, revision)])
    pipe.send(int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) >> 10)


def start_desk(opening, stories):
    context = multiprocessing.get_context("spawn")
    pipe, its_pipe = context.Pipe()
    context.Process(target=run_desk, args=(opening, stories, its_pipe), daemon=True).start()
    its_pipe.close()
    return pipe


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
    for path, query in queries:
        began = time.perf_counter()
        client.get(path, params=query).raise_for_status()
        times.append(1000 * (time.perf_counter() - began))
    return " / ".join(f"{it:.0f}" for it in np.percentile(times, [50, 95, 99]))


def fill(store, generator, stories, owners):
    """Through the store's own writes. To be quick, it hashes each word only once and collects no garbage."""
    gc.disable()
    with patch.object(terms, "_filed", cache(terms._filed.__wrapped__)):
        for first in range(0, stories, 1000):
            store.put(generator.story(number) for number in range(first, min(first + 1000, stories)))
        for first in range(0, len(owners), 100_000):
            store.put_posts(generator.posts(owners[first : first + 100_000].tolist()))
    gc.enable()
    for word in generator.vocabulary[1000 : 1000 + MUTES]:
        Mutes(store).mute(Mute("term", word))


def measure(name, opening, stories, posts, megabytes):
    generator = StoryGenerator()
    owners = owners_of_posts(stories, posts)
    with closing(opening()) as store:
        if not store.last_change():
            fill(store, generator, stories, owners)
    generator = StoryGenerator()  # so that the requests are the same whether or not it had to fill the store
    asks = [partial(generator.listing, "/api/stories"), partial(generator.listing, "/api/topics"), generator.search]
    asks.append(partial(generator.page_of_posts, owners))
    pipe = start_desk(opening, stories)
    url, start_up = pipe.recv()
    stop = Event()
    received = [0] * READERS
    Thread(target=listen, args=(url, stop, received), daemon=True).start()
    with Client(url) as client:
        times = [timed(client, [ask() for _ in range(REQUESTS)]) for ask in asks]
        assert client.get("/api/status").json()["readers"] == READERS
    stop.set()
    pipe.send("stop")
    memory = pipe.recv()
    pipe = start_desk(opening, stories)
    _, restart = pipe.recv()
    pipe.send("stop")
    pipe.recv()
    costs = f"{start_up:.1f} s", f"{restart:.1f} s", f"{memory} MB", f"{megabytes():.0f} MB"
    sizes = f"{stories:,}", f"{posts:,}", f"{np.bincount(owners).max():,}"
    print_row(name, *sizes, *times, min(received), *costs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stories", type=int, default=100_000)
    parser.add_argument("--posts", type=int, default=5_000_000)
    parser.add_argument("--redis", action="store_true", help="measure Redis instead of SQLite")
    parser.add_argument("--db", type=Path, help="keep the SQLite file here, or use it again with the same sizes")
    options = parser.parse_args()
    sizes = options.stories, options.posts
    times = (f"{kind}, ms: p50 / p95 / p99" for kind in ("List", "Topics", "Search", "Posts"))
    costs = "Start-up", "Restart", "Desk's memory", "Store's size"
    print_header("Store", "Stories", "Posts", "Largest story", *times, "Events a reader", *costs)
    with tempfile.TemporaryDirectory() as folder:
        if options.redis:
            with Redis(Path(folder, "redis"), "--appendonly", "no", "--save", "") as redis:
                deployment = Deployment(redis=redis.url, index_folder=folder)
                used = lambda: connect(deployment).info("memory")["used_memory"] / 2**20  # noqa: E731
                measure("Redis", partial(redis_store, deployment), *sizes, used)
        else:
            file = options.db or Path(folder, "desk.db")
            measure("SQLite", partial(SqliteStore, file), *sizes, lambda: file.stat().st_size / 2**20)


if __name__ == "__main__":
    main()
