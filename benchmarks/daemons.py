"""Each daemon's messages per CPU second beside a bare transaction loop's, then the whole stack's delay and ceiling.

With `efficiency` as its argument, it runs only the first part.
"""

import gc
import signal
import sys
import time
from contextlib import closing
from datetime import timedelta
from statistics import median, quantiles
from threading import Event, Thread
from uuid import uuid4

import msgspec
from kafka import OffsetAndMetadata, TopicPartition

import tipwire
from benchmarks.common import print_header, print_row, stream
from benchmarks.servers import servers
from tests.daemons.rig import by_lane
from tipwire.runtime.kafka.reader import records
from tipwire.runtime.pipeline import POSTS, STAGES, STORIES, TWEETS

EVENT_RATE = 20  # posts a second of event time, in the paced stream
LANE = b"replay/en"


def cpu_seconds(process):
    return time.clock_gettime(~process.pid << 3 | 2)  # Linux's clock for all the threads of a process


def bare_loop(rig, first, answer):
    """The CPU seconds to read on from this record and commit `answer` of each poll, with the daemons' clients."""
    name = rig.deployment.named(f"bare-{uuid4().hex}")
    with rig.broker.admin() as admin:
        admin.create_topics({name: {"num_partitions": 1, "replication_factor": 1}}, wait_for_metadata=True)
    with (
        rig.broker.consumer(group_id=name, auto_offset_reset="earliest") as consumer,
        closing(rig.broker.producer(name)) as producer,
    ):
        producer.init_transactions()
        producer.partitions_for(name)
        partition = TopicPartition(first.topic, first.partition)
        consumer.assign([partition])
        consumer.seek(partition, first.offset)
        gc.freeze()  # or the collector would charge this loop for all that the benchmark holds
        ends, start = consumer.end_offsets([partition]), time.process_time()
        while consumer.positions([partition]) != ends:
            if batch := consumer.poll(200).get(partition):
                producer.begin_transaction()
                for value in answer(batch):
                    producer.send(name, value, LANE, partition=0)
                offsets = {partition: OffsetAndMetadata(batch[-1].offset + 1)}
                producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
                producer.commit_transaction()
        return time.process_time() - start


def copying(batch):
    return [record.value for record in batch]


def repeating(written, read):
    """Answers with the very values that a daemon wrote for `read` messages, in step with the reading."""
    taken = 0

    def answer(batch):
        nonlocal taken
        start, taken = taken, taken + len(batch)
        return [
            value for values in written for value in values[len(values) * start // read : len(values) * taken // read]
        ]

    return answer


def of_lane(rig, topic):
    """The topic's records but for the warm-up's."""
    return [record for record in records(rig.broker, topic) if b'"lane":"%s"' % LANE in record.value]


def drain(rig, stage, daemon):
    """Wakes a held daemon. Returns the CPU seconds that it takes to commit all its input."""
    with rig.broker.consumer(group_id=rig.deployment.group(stage)) as watcher:
        ends = watcher.end_offsets(watcher.partitions(rig.deployment.named(STAGES[stage].reads)))
        start = cpu_seconds(daemon)
        daemon.send_signal(signal.SIGCONT)
        for partition, end in ends.items():
            while watcher.committed(partition) < end:
                time.sleep(0.02)
        return cpu_seconds(daemon) - start


def efficiency(rig):
    """Each daemon, warmed up by the demo, is held until its whole input is there, and then timed alone.

    The bare loop reads and writes the same messages as the daemon, and does no work. The other writes what it reads.
    """
    daemons = {stage: rig.start("run", stage) for stage in STAGES}
    rig.command("produce", tipwire.DEMO, "--feed", "warm-up")
    rig.settle()
    for daemon in daemons.values():
        daemon.send_signal(signal.SIGSTOP)
    tipwire.produce(stream("mixed_en"), deployment=rig.deployment)
    print_header("Daemon", "Reads", "Writes", "Reads per CPU second", "Bare loop", "Ratio", "Copying loop", "Ratio")
    for stage, daemon in daemons.items():
        spent = drain(rig, stage, daemon)
        spec = STAGES[stage]
        read = of_lane(rig, spec.reads)
        written = [copying(of_lane(rig, topic)) for topic in ([spec.writes, POSTS] if spec.stateful else [spec.writes])]
        cells = [f"{len(read):,}", f"{sum(map(len, written)):,}", f"{len(read) / spent:,.0f}"]
        for answer in (repeating(written, len(read)), copying):
            bare = bare_loop(rig, read[0], answer)
            cells += [f"{len(read) / bare:,.0f}", f"{bare / spent:.2f}"]
        print_row(stage, *cells)
    assert rig.settle()["replay/en"] == by_lane(tipwire.replay(stream("mixed_en")))["replay/en"]


def write_even_stream(path):
    """mixed_en twice over, evenly spaced, so that a speed gives a steady rate."""
    posts = list(tipwire.read_posts(stream("mixed_en"))) * 2
    start, step = posts[0].created_at, timedelta(seconds=1 / EVENT_RATE)
    spaced = (msgspec.structs.replace(post, id=str(n), created_at=start + n * step) for n, post in enumerate(posts))
    path.write_bytes(msgspec.json.Encoder().encode_lines(spaced))
    return len(posts)


def listen(rig, arrivals, done):
    """A record's timestamp is the moment at which the message that caused it was produced."""
    with rig.broker.consumer(auto_offset_reset="latest") as consumer:
        consumer.assign(consumer.partitions(rig.deployment.named(STORIES)))
        while not done.is_set():
            arrivals += (
                (record.timestamp / 1000, time.time()) for batch in consumer.poll(200).values() for record in batch
            )


def hold_rate(rig, rate):
    path, arrivals, lags, done = rig.folder / "even.jsonl", [], [], Event()
    posts = write_even_stream(path)
    for stage in STAGES:
        rig.start("run", stage)
    rig.command("produce", tipwire.DEMO, "--feed", "warm-up")
    rig.settle()
    listener = Thread(target=listen, args=(rig, arrivals, done))
    listener.start()
    producer = rig.start("produce", path, *(("--speed", rate / EVENT_RATE) if rate else ()))
    while producer.poll() is None:
        time.sleep(2)
        lags.append(sum(stage.lag for stage in rig.status().stages.values()))
    rig.settle(300)
    done.set()
    listener.join()
    delays, finished = [received - sent for sent, received in arrivals], arrivals[-1][1]
    began = next(record.timestamp for record in records(rig.broker, TWEETS) if record.key == LANE) / 1000
    halves = (f"{median(half):,.0f}" for half in (lags[: len(lags) // 2 + 1], lags[len(lags) // 2 :]))
    timings = (f"{seconds:.2f} s" for seconds in (median(delays), quantiles(delays, n=100)[-1]))
    print_row(
        f"{rate:,}" if rate else "No limit",
        f"{posts / (finished - began):,.0f}",
        " → ".join(halves),
        len(delays),
        *timings,
    )


def main():
    with servers() as (_, _, new_rig):
        with new_rig(session_seconds=300) as rig:
            efficiency(rig)
        if sys.argv[1:] == ["efficiency"]:
            return
        print()
        print_header("Offered posts/s", "Achieved", "Median lag, by half", "Events", "Median delay", "p99 delay")
        for rate in (2000, 6000, None):
            with new_rig() as rig:
                hold_rate(rig, rate)


if __name__ == "__main__":
    main()
