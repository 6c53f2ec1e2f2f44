"""What the benchmarks share: the labelled streams, and the peer in its own environment."""

import json
import os
import subprocess
from pathlib import Path

PEER = Path(__file__).parents[1] / ".venv-peer" / "bin" / "python"


def stream(name):
    return Path(os.environ["TIPWIRE_DATA"], "streams", f"{name}.jsonl.gz")


def labels(name):
    return stream(name).with_name(f"{name}.labels.csv")


def run_json(*command):
    """The last line that a command prints, as JSON."""
    printed = subprocess.run([str(part) for part in command], check=True, capture_output=True, text=True).stdout
    return json.loads(printed.splitlines()[-1])


def run_peer(path, options=""):
    if not PEER.exists():
        raise SystemExit("the peer is not installed: run `make peer`")
    return run_json(PEER, Path(__file__).with_name("peer.py"), path, *options.split())


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))
