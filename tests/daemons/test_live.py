"""`produce` from a live source, on a real broker."""

import pytest

from deploy.local.servers import free_port
from tests.daemons.rig import http, wait_for
from tests.sources.jetstream import Jetstream
from tests.streams import varied


def texts(messages):
    return [message["body"]["text"] for message in messages if message["body"]["kind"] == "post"]


def written(rig, number, feed="jetstream"):
    def messages():
        found = [message for message in rig.read("tweets") if message["lane"] == f"{feed}/en"]
        return found if len(texts(found)) >= number else None

    return wait_for(messages)


@pytest.mark.parametrize("step", ["offsets", "commit"])
def test_each_post_is_written_once_across_a_kill(rig, tmp_path, step):
    stream, recording = varied(300), tmp_path / "live.jsonl"
    with Jetstream(stream[:200]) as server:
        command = ["produce", server.source, "--record", recording]
        assert rig.start(step, "SIGKILL", *command, module="tests.daemons.saboteur").wait(60) == -9
        server.publish(stream[200:])
        producer = rig.start(*command)
        written(rig, 300)
        producer.stop()
    messages = written(rig, 300)
    assert texts(messages) == [item.text for item in stream]
    assert [message["seq"] for message in messages] == list(range(1, len(messages) + 1))
    if step == "offsets":
        rig.command("produce", recording, "--feed", "again")
        again = written(rig, 300, "again")[:-1]
        assert [message | {"lane": "jetstream/en"} for message in again] == messages


def test_the_source_stays_connected_while_kafka_is_down(rig, kafka):
    stream, port = varied(30), free_port()
    with Jetstream(stream[:10]) as server:
        producer = rig.start("produce", server.source, metrics=port)
        written(rig, 10)
        kafka.stop()
        try:
            server.publish(stream[10:20])
            wait_for(lambda: producer.logged("reconnecting"))
            server.publish(stream[20:])
            assert 'tipwire_source{count="connected",source="jetstream"} 1.0' in http(port, "/metrics")[1]
            assert len(server.requests) == 1
        finally:
            kafka.start()
        written(rig, 30)
        producer.stop()
    assert texts(written(rig, 30)) == [item.text for item in stream]
