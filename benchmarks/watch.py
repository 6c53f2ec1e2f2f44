"""`watch`, with its desk open and its stories and posts stored in a file, beside `replay` of the same stream."""

import json
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import tipwire
from benchmarks.common import print_header, print_row, run_json, stream
from tipwire.desk.store.sqlite import SqliteStore

STREAMS = ("mixed_en", "snow", "events_en", "raw_v1")
TURNS = 3


def replay(path):
    return {"events": sum(1 for _ in tipwire.replay(path, lang="en"))}


def watch(path):
    """The source is the file, read as fast as it is taken. The last checkpoint counts too."""
    with TemporaryDirectory() as folder:
        db = Path(folder, "watch.db")
        with tipwire.Watch(tipwire.read_posts(path), feed="file", lang="en", db=db, port=0) as run:
            events = sum(1 for _ in run)
        with closing(SqliteStore(db)) as store:
            return {"events": events, "stored": store.last_post()}


def measure(run, name):
    path = stream(name) if stream(name).exists() else stream(name).with_name(name)
    run(tipwire.DEMO)  # start-up: loads the models and the compiled kernels
    start = time.process_time()
    counts = run(path)
    seconds = time.process_time() - start
    posts = sum(isinstance(record, tipwire.Post) for record in tipwire.read_posts(path))
    print(json.dumps({"posts": posts, "rate": posts / seconds, **counts}))


def compare(names):
    """Posts per CPU second. Each figure is the median of fresh processes, which take turns."""
    print_header("Stream", "Posts", "Posts stored", "`replay`", "`watch`", "Ratio")
    for name in names:
        command = sys.executable, "-m", "benchmarks.watch", "measure", name
        turns = [(run_json(*command, "replay"), run_json(*command, "watch")) for _ in range(TURNS)]
        replayed, watched = (median(run["rate"] for run in runs) for runs in zip(*turns, strict=True))
        counts = (f"{turns[0][1][count]:,}" for count in ("posts", "stored"))
        print_row(name, *counts, f"{replayed:,.0f}", f"{watched:,.0f}", f"{watched / replayed:.2f}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["measure", name, command]:
            measure({"replay": replay, "watch": watch}[command], name)
        case names:
            compare(names or STREAMS)
