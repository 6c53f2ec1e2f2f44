"""A broker with its default timeouts and a Redis server, for the benchmarks of the daemons."""

import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from deploy.local.servers import Kafka, Redis
from tests.daemons.rig import Rig


@contextmanager
def servers():
    """Gives the two, and a function that makes a rig with tipwire's default deployment."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Kafka(Path(folder, "kafka")) as kafka,
        Redis(Path(folder, "redis")) as redis,
    ):
        yield kafka, redis, partial(Rig, kafka, redis, folder, partitions=12, session_seconds=15, checkpoint_seconds=60)
