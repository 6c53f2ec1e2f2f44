"""A real Kafka broker and Redis server on loopback. Without their tools these tests skip, or in CI fail."""

import os
import subprocess

import msgspec
import pytest
from kafka import TopicPartition

from deploy.local.servers import Kafka, Redis, free_port, what_to_install
from tests.daemons.rig import IMPATIENT_BROKER, Rig, by_lane
from tipwire import DEMO, Deployment, Post, Replay, read_posts
from tipwire.ingest.feed import Feed
from tipwire.runtime.kafka.broker import Broker


@pytest.fixture(scope="session")
def tools():
    if advice := what_to_install():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)


@pytest.fixture(scope="session")
def certificate(tools, tmp_path_factory):
    """A folder with cert.pem and key.pem, self-signed for 127.0.0.1."""
    folder = tmp_path_factory.mktemp("tls")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 2 -subj /CN=tipwire-test"
    subprocess.run(
        [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True, capture_output=True
    )
    (folder / "both.pem").write_text((folder / "key.pem").read_text() + (folder / "cert.pem").read_text())
    return folder


@pytest.fixture(scope="session")
def kafka(tools, certificate, tmp_path_factory):
    """It also listens for SASL over TLS, at `secure_port`."""
    port = free_port()
    security = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": certificate / "both.pem",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": "org.apache.kafka.common.security.plain.PlainLoginModule "
        'required user_desk="kafka-secret";',
    }
    with Kafka(
        tmp_path_factory.mktemp("servers") / "kafka", {"SASL_SSL": port}, IMPATIENT_BROKER | security, brief=True
    ) as server:
        server.secure_port = port
        with Broker(Deployment(kafka=server.address)).consumer(group_id="first") as consumer:
            consumer.committed(TopicPartition("none", 0), timeout_ms=60_000)  # waits for the group coordinator
        yield server


@pytest.fixture
def redis(tools, tmp_path):
    with Redis(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def rig(kafka, redis, tmp_path, request):
    failures = request.session.testsfailed
    with Rig(kafka, redis, tmp_path) as rig:
        yield rig
        if request.session.testsfailed > failures:
            rig.print_logs()


@pytest.fixture(scope="session")
def two_lanes():
    """The demo in two languages: ingest's messages in ten parts, and the events that `replay` makes of them."""
    records = list(read_posts(DEMO))
    records = [copy for record in records for copy in (record, *translated(record))]
    messages = list(Feed("replay", "en,es", 60).messages(records))
    size = len(messages) // 10 + 1
    return [messages[start : start + size] for start in range(0, len(messages), size)], by_lane(
        Replay(records, lang="en,es")
    )


def translated(record):
    return [msgspec.structs.replace(record, lang="es")] if isinstance(record, Post) else []
