"""Logs as JSON lines on standard error."""

import logging
from datetime import UTC, datetime

import msgspec

REPEAT_SECONDS = 30

_STANDARD = {*vars(logging.makeLogRecord({})), "message"}


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "stage": record.threadName if record.name.startswith("tipwire") else record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD},
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return msgspec.json.encode(entry, enc_hook=str).decode()


class _Throttle(logging.Filter):
    """The Kafka client logs every retry. Each kind of line from a library passes once in a while."""

    def __init__(self) -> None:
        self._passed: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        kind = (record.pathname, record.lineno)
        if not record.name.startswith("tipwire") and record.created < self._passed.get(kind, 0) + REPEAT_SECONDS:
            return False
        self._passed[kind] = record.created
        return True


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_Throttle())
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.ERROR)
    logging.getLogger("tipwire").setLevel(logging.INFO)
