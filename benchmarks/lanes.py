"""What following every language costs: speed beside English posts, memory, and checkpoints."""

import bz2
import json
import resource
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import tipwire
from benchmarks.common import print_header, print_row, run_json, stream
from tipwire.ingest.feed import Feed
from tipwire.language import SUPPORTED, language
from tipwire.runtime.pipeline import Pipeline
from tipwire.runtime.replay import BATCH, batches

RAW = stream("raw_v1").with_name("raw_v1")


def measure(path, lang):
    """Start-up is apart: the models, the compiled kernels, and each language's stop words."""
    list(tipwire.replay(tipwire.DEMO))
    for code in SUPPORTED if lang == "all" else ():
        language(code).tokenise("")
    start = time.process_time()
    run = tipwire.replay(path, lang=lang)
    for _ in run:
        pass
    seconds, read = time.process_time() - start, run.report
    lines = read.posts + read.deletions + read.repeats + read.notices
    mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"lines": lines / seconds, "posts": read.posts / seconds, "start": start, "mb": mb}))


def speeds():
    """Each figure is the median of three fresh processes, which take turns."""
    with TemporaryDirectory() as unpacked:
        for path in RAW.glob("*.bz2"):
            Path(unpacked, path.stem).write_bytes(bz2.decompress(path.read_bytes()))
        cases = {
            "`mixed_en`, `--lang en`": (stream("mixed_en"), "en"),
            "`mixed_en`, `--lang all`": (stream("mixed_en"), "all"),
            "`raw_v1`, `--lang all`": (RAW, "all"),
            "`raw_v1` unpacked, `--lang all`": (unpacked, "all"),
        }
        command = sys.executable, "-m", "benchmarks.lanes"
        turns = [{name: run_json(*command, *case) for name, case in cases.items()} for _ in range(3)]
    print_header("Run", "Lines per CPU second", "Posts per CPU second", "Start-up", "Peak memory")
    for name in cases:
        lines, posts, start, mb = (median(turn[name][key] for turn in turns) for key in turns[0][name])
        print_row(name, f"{lines:,.0f}", f"{posts:,.0f}", f"{start:.1f} s", f"{mb:.0f} MB")


def checkpoints():
    records = list(tipwire.read_posts(RAW))
    demo = list(tipwire.read_posts(tipwire.DEMO))
    print_header("Stream", "Lanes with state", "Snapshot", "Saving", "Restoring")
    for name, its_records in ("The demo", demo), ("`raw_v1`", records):
        pipeline, restored = Pipeline(tipwire.Settings()), Pipeline(tipwire.Settings())
        for batch in batches(Feed("test", "all", 60).extend(its_records), BATCH, None):
            pipeline.process(batch)
        start = time.process_time()
        snapshot = pipeline.cluster.snapshot()
        saved = time.process_time()
        restored.cluster.restore(snapshot)
        seconds = f"{saved - start:.2f} s", f"{time.process_time() - saved:.2f} s"
        print_row(name, len(pipeline.cluster.live_stories()), f"{len(snapshot) / 2**20:.1f} MB", *seconds)


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(*sys.argv[1:])
    else:
        speeds()
        print()
        checkpoints()
