"""Mends JSON that is nearly right, and says what is wrong with the rest."""

import json
import re
from collections.abc import Callable
from typing import TypeVar

from msgspec import DecodeError, ValidationError

from tipwire.ingest.formats.values import shown
from tipwire.ingest.limits import NOT_UTF8, TOO_DEEP, BadRecordError

Parsed = TypeVar("Parsed")

_STRING_OR_LAST_COMMA = re.compile(r"""("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[}\]])""", re.DOTALL)


def leniently(parse: Callable[[bytes], Parsed], data: bytes) -> Parsed:
    """Parse JSON of a known format, mended if need be. Raises only BadRecordError."""
    try:
        try:
            return parse(data)
        except ValidationError:
            raise
        except DecodeError:
            return parse(_mended(data))
    except BadRecordError:
        raise
    except (ValueError, OverflowError, RecursionError) as error:
        raise BadRecordError(_cause(error, bytes(data))) from None


def _mended(data: bytes) -> bytes:
    """Strict JSON from what lenient writers leave: half an emoji, NaN, a raw tab in a string, a last comma."""
    text = _STRING_OR_LAST_COMMA.sub(lambda found: found[1] or " ", str(data, "utf-8"))
    value = json.loads(text, strict=False, parse_constant=lambda name: None)
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _cause(error: Exception, data: bytes) -> str:
    text = data.decode(errors="replace")
    if text.encode() != data:
        return NOT_UTF8
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if not text.lstrip().startswith("{"):
        return f"not a JSON object: {shown(text.strip())}"
    if isinstance(error, json.JSONDecodeError):
        return f"broken JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}"
    return f"a field is missing or wrong: {error}"
