"""Each daemon's messages per CPU second beside a bare transaction loop's, then the whole stack's delay and ceiling."""

import signal
import time
from contextlib import closing
from datetime import timedelta
from statistics import median, quantiles
from threading import Event, Thread

import msgspec
from kafka import OffsetAndMetadata

import tipwire
from benchmarks.common import print_header, print_row, stream
from benchmarks.servers import servers
from tests.daemons.rig import by_lane
from tipwire.runtime.kafka.reader import records
from tipwire.runtime.pipeline import STAGES, STORIES, TWEETS

EVENT_RATE = 20  # posts a second of event time, in the paced stream


def cpu_seconds(process):
    return time.clock_gettime(~process.pid << 3 | 2)  # Linux's clock for all the threads of a process


def bare_loop(rig, topic):
    """Copies a topic in transactions, with the daemons' own client settings. Returns its messages and CPU seconds."""
    copy = rig.deployment.named(f"copy-of-{topic}")
    with rig.broker.admin() as admin:
        admin.create_topics({copy: {"num_partitions": 1, "replication_factor": 1}}, wait_for_metadata=True)
    with (
        rig.broker.consumer(group_id=copy, auto_offset_reset="earliest") as consumer,
        closing(rig.broker.producer(copy)) as producer,
    ):
        producer.init_transactions()
        producer.partitions_for(copy)
        partitions = consumer.partitions(rig.deployment.named(topic))
        consumer.assign(partitions)
        ends, count, start = consumer.end_offsets(partitions), 0, time.process_time()
        while consumer.positions(partitions) != ends:
            if polled := consumer.poll(200):
                producer.begin_transaction()
                for batch in polled.values():
                    count += len(batch)
                    for record in batch:
                        producer.send(copy, record.value, record.key, partition=0)
                offsets = {partition: OffsetAndMetadata(batch[-1].offset + 1) for partition, batch in polled.items()}
                producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
                producer.commit_transaction()
        return count, time.process_time() - start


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
    """Each daemon, warmed up by the demo, is held until its whole input is there, and then timed alone."""
    daemons = {stage: rig.start("run", stage) for stage in STAGES}
    rig.command("produce", tipwire.DEMO, "--feed", "warm-up")
    rig.settle()
    warm_up = {stage: len(rig.read(spec.reads)) for stage, spec in STAGES.items()}
    for daemon in daemons.values():
        daemon.send_signal(signal.SIGSTOP)
    tipwire.produce(stream("mixed_en"), deployment=rig.deployment)
    print_header("Daemon", "Messages", "Messages per CPU second", "Bare loop", "Ratio")
    for stage, daemon in daemons.items():
        spent = drain(rig, stage, daemon)
        count, bare_spent = bare_loop(rig, STAGES[stage].reads)
        ours, bare = (count - warm_up[stage]) / spent, count / bare_spent
        print_row(stage, f"{count - warm_up[stage]:,}", f"{ours:,.0f}", f"{bare:,.0f}", f"{ours / bare:.2f}")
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
    began = next(record.timestamp for record in records(rig.broker, TWEETS) if record.key == b"replay/en") / 1000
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
        print()
        print_header("Offered posts/s", "Achieved", "Median lag, by half", "Events", "Median delay", "p99 delay")
        for rate in (2000, 6000, None):
            with new_rig() as rig:
                hold_rate(rig, rate)


if __name__ == "__main__":
    main()
