"""Where the servers are and how to use them. It all comes from the environment, so no secret is on a command line."""

import os
import ssl
from difflib import get_close_matches
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from tipwire.core.errors import TipwireError

_SERVER = r"(\[[0-9a-fA-F:]+\]|[\w.-]+)(:[0-9]{1,5})?"

Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{0,100}$")]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class Deployment(Struct, frozen=True, kw_only=True):
    """Each field is a variable in upper case after TIPWIRE_. docs/reference/settings.md explains them."""

    kafka: Annotated[str, Meta(pattern=rf"^{_SERVER}(, *{_SERVER})*$")] = "127.0.0.1:9092"
    kafka_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    kafka_username: str | None = None
    kafka_password: str | None = None
    kafka_ca_file: str | None = None
    kafka_cert_file: str | None = None
    kafka_key_file: str | None = None
    redis: Annotated[str, Meta(pattern=r"^(rediss?|unix)://")] = "redis://127.0.0.1:6379"
    redis_password: str | None = None
    redis_ca_file: str | None = None
    index_folder: str | None = None

    namespace: Name = ""
    partitions: Annotated[int, Meta(ge=2, le=1000)] = 12
    replicas: Annotated[int, Meta(ge=1, le=10)] | None = None
    retention_hours: Annotated[float, Meta(ge=0.1, le=10**6)] = 24
    checkpoint_seconds: Seconds = 60
    session_seconds: Annotated[float, Meta(ge=1, le=900)] = 15
    worker: Name = ""
    incoming_lang: str = "all"
    metrics: Annotated[str, Meta(pattern=r"^(.*:)?[0-9]{1,5}$")] | None = None

    def __repr__(self) -> str:
        return f"Deployment(kafka={self.kafka!r}, namespace={self.namespace!r}, ...)"  # without the passwords

    @classmethod
    def from_environment(cls) -> "Deployment":
        known = [f"TIPWIRE_{name.upper()}" for name in cls.__struct_fields__]
        for variable in sorted(os.environ.keys() - set(known)):
            if close := get_close_matches(variable, known, n=1, cutoff=0.93):
                raise TipwireError(f"there is no variable {variable}; did you mean {close[0]}?")
        given = ((field, os.environ.get(f"TIPWIRE_{field.name.upper()}")) for field in msgspec.structs.fields(cls))
        return cls(**{field.name: _checked(field, value) for field, value in given if value})

    def named(self, name: str) -> str:
        """A topic's, group's or key's name within the namespace."""
        return f"{self.namespace}.{name}" if self.namespace else name

    def group(self, name: str) -> str:
        return self.named(f"tipwire-{name}")

    def feed_group(self, feed: str) -> str:
        return self.group(f"feed-{feed}")

    def kafka_options(self) -> dict[str, Any]:
        protocol = self.kafka_protocol or self._implied_protocol()
        if protocol.startswith("SASL") and not (self.kafka_username and self.kafka_password):
            raise TipwireError("SASL needs both TIPWIRE_KAFKA_USERNAME and TIPWIRE_KAFKA_PASSWORD")
        return {
            "bootstrap_servers": [server.strip() for server in self.kafka.split(",")],
            "security_protocol": protocol,
            "sasl_mechanism": self.kafka_sasl_mechanism,
            "sasl_plain_username": self.kafka_username,
            "sasl_plain_password": self.kafka_password,
            "ssl_cafile": self.kafka_ca_file,
            "ssl_certfile": self.kafka_cert_file,
            "ssl_keyfile": self.kafka_key_file,
        }

    def _implied_protocol(self) -> str:
        """Credentials or certificates switch TLS on."""
        if self.kafka_username or self.kafka_password:
            return "SASL_SSL"
        return "SSL" if self.kafka_ca_file or self.kafka_cert_file else "PLAINTEXT"


def _checked(field: msgspec.structs.FieldInfo, value: str) -> Any:
    """The error never repeats the value, which may hold a password."""
    variable = f"TIPWIRE_{field.name.upper()}"
    if field.name.endswith("_file") and not os.access(value, os.R_OK):
        raise TipwireError(f"{variable}: cannot read {value}")
    try:
        if field.name.endswith("_ca_file"):
            ssl.create_default_context(cafile=value)
        choice = field.name in ("kafka_protocol", "kafka_sasl_mechanism")
        return msgspec.convert(value.upper() if choice else value, field.type, strict=False)
    except ssl.SSLError:
        raise TipwireError(f"{variable}: {value} holds no certificate in PEM") from None
    except msgspec.ValidationError as error:
        raise TipwireError(f"{variable}: {error}") from None
