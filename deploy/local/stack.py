"""Starts Kafka, Redis and a daemon for each stage, plays the demo through them, and prints breaking-stories."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import tipwire
from deploy.local.servers import Kafka, Redis, what_to_install
from tipwire.runtime.pipeline import STAGES

TIPWIRE = [sys.executable, "-m", "tipwire"]


def drained(deployment):
    """Whether every stage has answered everything. The stages are looked at in the order of the flow."""
    return not any(stage.lag for stage in tipwire.status(deployment).stages.values())


@contextmanager
def daemon(stage, environment, log):
    with log.open("w") as file, subprocess.Popen([*TIPWIRE, "run", stage], env=environment, stderr=file) as process:
        try:
            yield process
        finally:
            process.terminate()


def play(folder, keep):
    with ExitStack() as stack:
        print("Starting Kafka and Redis. The first time, Maven fetches Kafka.", flush=True)
        kafka, redis = stack.enter_context(Kafka(folder / "kafka")), stack.enter_context(Redis(folder / "redis"))
        variables = {"TIPWIRE_KAFKA": kafka.address, "TIPWIRE_REDIS": redis.url}
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TIPWIRE_")} | variables
        print("Starting the daemons, and playing the fictional demo stream.", flush=True)
        daemons = {stage: stack.enter_context(daemon(stage, environment, folder / f"{stage}.log")) for stage in STAGES}
        subprocess.run([*TIPWIRE, "produce", tipwire.DEMO], env=environment, check=True)
        while not drained(tipwire.Deployment(kafka=kafka.address, redis=redis.url)):
            for stage, process in daemons.items():
                if process.poll() is not None:
                    sys.exit(f"The {stage} daemon has stopped:\n{(folder / f'{stage}.log').read_text()}")
            time.sleep(0.5)
        subprocess.run([*TIPWIRE, "stories"], env=environment, check=True)
        if keep:
            exports = " ".join(f"{name}={value}" for name, value in variables.items())
            print(
                f"\nThe stack runs until Ctrl-C, and logs to {folder}. In another shell:\nexport {exports}", flush=True
            )
            signal.pause()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", action="store_true", help="keep running afterwards")
    keep = parser.parse_args().keep
    if advice := what_to_install():
        sys.exit(advice)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="tipwire-") as folder, suppress(KeyboardInterrupt):
        play(Path(folder), keep)


if __name__ == "__main__":
    main()
