"""A deployment of real daemons in a namespace of its own, for the tests and the benchmarks."""

import json
import os
import signal
import time
import urllib.error
import urllib.request
from collections import defaultdict
from pathlib import Path
from uuid import uuid4

import msgspec
from kafka import KafkaProducer

import tipwire
from deploy.local.stack import drained
from tests.processes import Forked, command
from tipwire.runtime.kafka.broker import Broker
from tipwire.runtime.kafka.reader import records
from tipwire.runtime.kafka.topics import lane_partitions, outgoing

# Lets a broker drop a dead worker, and its transaction, within seconds.
IMPATIENT_BROKER = {
    "group.min.session.timeout.ms": 1000,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
}


def wait_for(condition, seconds=60, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return result


def by_lane(events):
    lanes = defaultdict(list)
    for event in events:
        lanes[event.lane].append(event)
    return dict(lanes)


def http(port, path):
    """The status and the body, or (None, "") while nothing listens."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(f"http://127.0.0.1:{port}{path}", timeout=5) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return None, ""


class Process(Forked):
    def __init__(self, module, arguments, environment, log):
        super().__init__(module, arguments, environment, {2: log})
        self.log = log

    def logged(self, message):
        lines = self.log.read_text().splitlines(keepends=True)
        entries = (json.loads(line) for line in lines if line.startswith("{") and line.endswith("\n"))
        return [entry for entry in entries if entry["message"] == message]

    def partitions(self, stage=None):
        return [[], *(entry["partitions"] for entry in self.logged("assigned") if stage in (None, entry["stage"]))][-1]

    def stop(self):
        self.send_signal(signal.SIGTERM)
        assert self.wait(40) == 0, self.log.read_text()


class Rig:
    def __init__(self, kafka, redis, folder, **fields):
        self.folder = Path(folder)
        self.fields = {"kafka": kafka.address, "redis": redis.url, "namespace": uuid4().hex[:8], "partitions": 4}
        self.fields |= {"session_seconds": 4, "checkpoint_seconds": 0.5, "index_folder": str(folder)} | fields
        self.deployment = tipwire.Deployment(**self.fields)
        self.broker = Broker(self.deployment)
        self.broker.prepare()
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for process in self.processes:
            process.crash()
        if failure:
            self.print_logs()

    def print_logs(self):
        for process in self.processes:
            print(process.args, process.log.read_text()[-5000:], sep="\n")

    def environment(self, **fields):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("TIPWIRE_")}
        return inherited | {f"TIPWIRE_{name.upper()}": str(value) for name, value in (self.fields | fields).items()}

    def start(self, *arguments, module="tipwire", **fields):
        self.processes.append(
            Process(module, arguments, self.environment(**fields), self.folder / f"{uuid4().hex}.log")
        )
        return self.processes[-1]

    def command(self, *arguments, code=0, **fields):
        return command(*arguments, environment=self.environment(**fields), code=code)

    def send(self, topic, values, partition=0):
        """As any other client would."""
        with KafkaProducer(bootstrap_servers=self.deployment.kafka, max_request_size=1 << 23) as producer:
            sent = [producer.send(self.deployment.named(topic), value, b"", partition=partition) for value in values]
            producer.flush()
        assert all(future.succeeded() for future in sent)

    def feed(self, messages):
        """Ingest's messages for the lanes replay/en and replay/es, so that a test decides when each is written."""
        for lane, partition in lane_partitions(
            ["replay/en", "replay/es"], self.deployment.partitions, live=False
        ).items():
            self.send("tweets", [outgoing("tweets", partition, m).value for m in messages if m.lane == lane], partition)

    def read(self, topic):
        return [msgspec.json.decode(record.value) for record in records(self.broker, topic)]

    def stories(self):
        return by_lane(tipwire.stories(deployment=self.deployment))

    def status(self):
        return tipwire.status(self.deployment)

    def settle(self, seconds=60):
        """Wait until every stage has answered everything, and return what was published."""
        wait_for(self._is_drained, seconds, pause=0.3)  # each look costs two new clients
        return self.stories()

    def _is_drained(self):
        try:
            return drained(self.deployment)
        except tipwire.TipwireError:  # a broker that has just restarted cannot say yet
            return False
