"""Speed, memory and checkpoints of the whole pipeline on a firehose: `python -m benchmarks.volume STREAM [POSTS]`.

`varied` and `one_story` run in this process. `file` writes the varied stream to disk, and runs `tipwire replay` on it.
Memory is read from Linux's /proc.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice, pairwise
from pathlib import Path

import msgspec

from benchmarks import firehose
from benchmarks.common import print_header, print_row
from tipwire import DEMO, Post, Settings, replay
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.ingest.feed import Feed
from tipwire.ingest.sources.feed import Bookmark
from tipwire.runtime.journal import Journal
from tipwire.runtime.pipeline import Pipeline
from tipwire.runtime.replay import BATCH


class Run:
    """Counts the CPU time of ingest's feed and the four stages, and not that of the generator."""

    def __init__(self, records):
        settings = Settings()
        self.pipeline = Pipeline(settings)
        self.largest = None  # the last event of the largest story
        self._records, self._feed = records, Feed("volume", "en", settings.window_size_in_seconds)

    def take(self, posts, journal):
        """Returns the posts for each CPU second, and that speed as a share of the generator's.

        The generator's work is the same for every post, so the share stays put when a busy machine slows both.
        """
        taken = spent = generating = 0
        while taken < posts:
            start = time.process_time()
            batch = list(islice(self._records, min(BATCH, posts - taken)))
            generated = time.process_time()
            messages = list(self._feed.extend(batch))
            self._note(self.pipeline.process(messages))
            spent += time.process_time() - generated
            generating += generated - start
            taken += sum(isinstance(record, Post) for record in batch)
            journal.append(messages, Bookmark(source="volume", feed="volume"))
        return f"{taken / spent:,.0f}", f"{generating / spent:.3f}"

    def finish(self):
        self._note(self.pipeline.process(list(self._feed.messages([]))))

    def _note(self, events):
        for message in events:
            if not self.largest or message.body.posts >= self.largest.posts:
                self.largest = message.body


def by_tenths(run, posts, folder):
    """Each tenth ends with a checkpoint. The daemon waits for the capture, and `watch` for each later step too."""
    print_header("Tenth", "Posts/CPU s", "Share", "Resident MB", "Peak MB", "Capture, s", "Longest step, s")
    with closing(SqliteStore(folder / "watch.db")) as store:
        journal = Journal(store, "volume")
        for tenth in range(1, 11):
            speeds, resident = run.take(posts // 10, journal), megabytes("VmRSS")
            pauses = checkpoint(run.pipeline.cluster, journal)
            print_row(tenth, *speeds, resident, megabytes("VmHWM"), *pauses)
    print(f"\nThe last snapshot: {len(run.pipeline.cluster.snapshot()) / 1e6:.0f} MB")
    run.finish()
    print(f"Counts: {dict(run.pipeline.counts)}")


def checkpoint(cluster, journal):
    began = time.perf_counter()
    steps = journal.starting_from(Settings(), cluster.snapshot_in_steps())
    times = [time.perf_counter(), *(time.perf_counter() for _ in steps), time.perf_counter()]
    return f"{times[0] - began:.2f}", f"{max(end - start for start, end in pairwise(times)):.2f}"


def megabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) // 1024 for line in lines if line.startswith(field))


def compare_counts(event, posts):
    """No two originals are copies, so the true sources are their writers."""
    authors = {post.author for post in firehose.one_story(posts)}
    writers = {post.writer for post in firehose.one_story(posts)}
    print_header("", "Reported", "True", "Error")
    for name, true in {"posts": posts, "authors": len(authors), "sources": len(writers)}.items():
        print_row(name, f"{getattr(event, name):,}", f"{true:,}", f"{getattr(event, name) / true - 1:+.1%}")


def replay_file(folder, posts=2_000_000):
    path = folder / "varied.jsonl"
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(record) + b"\n" for record in firehose.varied(posts))
    subprocess.run([sys.executable, "-m", "tipwire", "replay", path, "--json"], stdout=subprocess.DEVNULL, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print_header("Posts", "File MB", "CPU s", "Peak MB")
    print_row(f"{posts:,}", path.stat().st_size >> 20, f"{used.ru_utime + used.ru_stime:.0f}", used.ru_maxrss >> 10)


def varied(folder, posts=2_000_000):
    by_tenths(Run(firehose.varied(posts)), posts, folder)


def one_story(folder, posts=500_000):
    run = Run(firehose.one_story(posts))
    by_tenths(run, posts, folder)
    compare_counts(run.largest, posts)


def main():
    cases = {"varied": varied, "one_story": one_story, "file": replay_file}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stream", choices=cases)
    parser.add_argument("posts", type=int, nargs="?")
    arguments = parser.parse_args()
    list(replay(DEMO))  # compiles the kernels, and loads the models
    with tempfile.TemporaryDirectory() as folder:
        cases[arguments.stream](Path(folder), *filter(None, [arguments.posts]))


if __name__ == "__main__":
    main()
