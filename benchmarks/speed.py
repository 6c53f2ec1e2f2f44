"""The whole pipeline beside the peer, reading beside `json.loads`, and start-up.

With `reading` or `start-up` as its argument, it runs only that part, which needs no peer.
"""

import bz2
import gzip
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import msgspec

import tipwire
from benchmarks.common import print_header, print_row, run_json, run_peer, stream


def measure(path):
    list(tipwire.replay(tipwire.DEMO))  # start-up: loads the models and the compiled kernels
    start = time.process_time()
    run = tipwire.replay(path)
    for _ in run:
        pass
    rate = run.report.posts / (time.process_time() - start)
    print(json.dumps({"posts_per_second": rate, "mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))


def compare():
    """Posts per CPU second. Each figure is the median of three fresh processes."""
    print_header("Stream", "tipwire", "peer", "Ratio", "Peak memory")
    with TemporaryDirectory() as folder:
        inputs = {name: (stream(name), stream(name)) for name in ("mixed_en", "dense_en", "snow", "events_en")}
        inputs["raw English lines"] = write_raw_english(Path(folder))
        for name, (own, peers) in inputs.items():
            runs = [(run_json(sys.executable, "-m", __spec__.name, "measure", own), run_peer(peers)) for _ in range(3)]
            ours, theirs = (median(run[side]["posts_per_second"] for run in runs) for side in (0, 1))
            print_row(name, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}", f"{runs[0][0]['mb']:.0f} MB")


def write_raw_english(folder):
    """The English tweets of the raw streams as Twitter sent them, and the same posts as the peer reads them."""
    raw, flat = folder / "raw.jsonl", folder / "flat.jsonl.gz"
    packed = sorted(stream("raw").parent.glob("raw_*/*.bz2"))
    lines = (line for path in packed for line in bz2.decompress(path.read_bytes()).splitlines(keepends=True))
    raw.write_bytes(b"".join(line for line in lines if line.strip() and json.loads(line).get("lang") == "en"))
    flat.write_bytes(gzip.compress(msgspec.json.Encoder().encode_lines(tipwire.read_posts(raw))))
    return raw, flat


def reading():
    """Lines of Twitter's v1.1 stream per CPU second: the median of five turns each."""
    packed = sorted(stream("raw_v1").with_name("raw_v1").glob("*.bz2"))
    print_header("raw_v1", "read_posts", "json.loads", "Ratio")
    with TemporaryDirectory() as folder:
        plain = [Path(folder, path.stem) for path in packed]
        lines = sum(unpack(source, target) for source, target in zip(packed, plain, strict=True))
        for name, paths, opener in ("unpacked", plain, open), ("bz2", packed, bz2.open):
            turns = [(cpu_seconds(read, paths), cpu_seconds(load, paths, opener)) for _ in range(5)]
            ours, bare = (lines / median(seconds) for seconds in zip(*turns, strict=True))
            print_row(name, f"{ours:,.0f}", f"{bare:,.0f}", f"{ours / bare:.2f}")


def unpack(source, target):
    """Returns the number of lines."""
    content = bz2.decompress(source.read_bytes())
    target.write_bytes(content)
    return content.count(b"\n")


def read(paths):
    for _ in tipwire.read_posts(paths):
        pass


def load(paths, opener):
    for path in paths:
        with opener(path, "rb") as file:
            for line in file:
                json.loads(line)


def cpu_seconds(function, *given):
    start = time.process_time()
    function(*given)
    return time.process_time() - start


def start_up():
    """The median of five fresh processes, after one that compiles."""
    print_header("Command", "Seconds", "CPU seconds")
    for command in ("--help", "replay --help", "model train --help", "demo"):
        _, *runs = (run_command(command) for _ in range(6))
        print_row(f"`tipwire {command}`", *(f"{median(seconds):.2f}" for seconds in zip(*runs, strict=True)))
    print(f"\nWith nothing compiled, the first story shows after {median(first_story() for _ in range(3)):.1f} s.")


def first_story():
    """By the clock."""
    with TemporaryDirectory() as cache:
        command, start = [sys.executable, "-m", "tipwire", "demo"], time.perf_counter()
        variables = os.environ | {"NUMBA_CACHE_DIR": cache}
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=variables) as demo:
            next(line for line in demo.stdout if b"BREAKING" in line)
            seconds = time.perf_counter() - start
            demo.stdout.read()
    return seconds


def run_command(command):
    """Its seconds by the wall clock, and on the CPU."""
    wall, cpu = time.perf_counter(), children_cpu_seconds()
    subprocess.run([sys.executable, "-m", "tipwire", *command.split()], check=True, capture_output=True)
    return time.perf_counter() - wall, children_cpu_seconds() - cpu


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["measure", path]:
            measure(path)
        case ["reading"]:
            reading()
        case ["start-up"]:
            start_up()
        case _:
            compare()
            for part in (reading, start_up):
                print()
                part()
