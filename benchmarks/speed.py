"""Posts per CPU second of the whole pipeline, beside the peer's. Each figure is the median of three fresh processes."""

import json
import resource
import shlex
import sys
import time
from statistics import median

import tipwire
from benchmarks.common import arguments, print_header, print_row, run_json, stream


def measure(name):
    list(tipwire.replay(tipwire.DEMO))  # start-up: loads the models and the compiled kernels
    start = time.process_time()
    run = tipwire.replay(stream(name))
    for _ in run:
        pass
    rate = run.report.posts / (time.process_time() - start)
    print(json.dumps({"posts_per_second": rate, "mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))


def compare(peer):
    print_header("Stream", "tipwire", "peer", "Ratio", "Peak memory")
    for name in ("mixed_en", "dense_en", "events_en"):
        runs = [
            (run_json(sys.executable, "-m", "benchmarks.speed", "measure", name), run_json(*peer, stream(name)))
            for _ in range(3)
        ]
        ours, theirs = (median(run[side]["posts_per_second"] for run in runs) for side in (0, 1))
        print_row(name, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}", f"{runs[0][0]['mb']:.0f} MB")


if __name__ == "__main__":
    if sys.argv[1:2] == ["measure"]:
        measure(sys.argv[2])
    else:
        compare(shlex.split(arguments(__doc__).peer))
