"""A real Kafka broker and Redis server on loopback, without Docker, for `make stack`, the tests and the benchmarks."""

import base64
import os
import shutil
import socket
import subprocess
import time
import uuid
from contextlib import suppress
from pathlib import Path

PACKAGES = {"java": "openjdk-17-jre-headless", "mvn": "maven", "redis-server": "redis-server", "openssl": "openssl"}
START_SECONDS = 90
BRIEF_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")

# Below the ports that outgoing connections take, and apart from those of tests that run beside this process.
_ports = iter(range(20_000 + os.getpid() % 120 * 100, 32_700))


def what_to_install():
    """Advice on the tools that are missing, or None."""
    packages = [package for tool, package in PACKAGES.items() if not shutil.which(tool)]
    return f"Kafka and Redis need: apt-get install {' '.join(packages)}" if packages else None


def free_port():
    for port in _ports:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("no port is free")


class Server:
    """Runs while it is open as a context. It can be stopped and started again on the same port and data."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True)
        self.port = free_port()
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        log = self.folder / "server.log"
        with log.open("w") as file:  # in a session of its own, so that Ctrl-C reaches the daemons first
            self.process = subprocess.Popen(
                self.command, stdout=file, stderr=file, cwd=self.folder, start_new_session=True
            )
        deadline = time.monotonic() + START_SECONDS
        while self.ready_line not in log.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"{self.command[0]} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.05)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Redis(Server):
    ready_line = "Ready to accept connections"

    def __init__(self, folder, *options):
        super().__init__(folder)
        self.command = [
            "redis-server",
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--appendonly",
            "yes",
            *options,
        ]
        self.url = f"redis://127.0.0.1:{self.port}"


class Kafka(Server):
    """One node in KRaft mode. `listeners` adds ports by security protocol, and `properties` sets anything else.

    A `brief` one starts sooner and takes less CPU under a light load, but is slower under a heavy one.
    """

    ready_line = "Kafka Server started"

    def __init__(self, folder, listeners=None, properties=None, *, brief=False):
        super().__init__(folder)
        self.address = f"127.0.0.1:{self.port}"
        ports = {"PLAINTEXT": self.port, "CONTROLLER": free_port(), **(listeners or {})}
        urls = ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": urls,
            "advertised.listeners": urls,
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": ",".join(f"{n}:{n.replace('CONTROLLER', 'PLAINTEXT')}" for n in ports),
            "controller.quorum.bootstrap.servers": f"127.0.0.1:{ports['CONTROLLER']}",
            "log.dirs": self.folder / "data",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 2,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 2,
            "group.initial.rebalance.delay.ms": 0,
            **(properties or {}),
        }
        (self.folder / "server.properties").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        java = ["java", "-Xmx1g", *(BRIEF_JVM if brief else ()), "-cp", self._classpath()]
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        storage = [
            "kafka.tools.StorageTool",
            "format",
            "--standalone",
            f"--cluster-id={cluster}",
            "-c",
            "server.properties",
        ]
        _check([*java, *storage], self.folder)
        self.command = [*java, "kafka.Kafka", "server.properties"]

    def _classpath(self):
        """Maven fetches the jars, the first time."""
        pom, listing = Path(__file__).with_name("pom.xml"), self.folder / "classpath"
        _check(
            ["mvn", "-q", "-B", "-f", pom, "dependency:build-classpath", f"-Dmdep.outputFile={listing}"], self.folder
        )
        return listing.read_text()


def _check(command, folder):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
