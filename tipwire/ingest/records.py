"""Any CSV or JSON file as records of named values. Labels, training data and texts to check are read so."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.json import Decoder

from tipwire.errors import TipwireError
from tipwire.ingest.formats import json_text
from tipwire.ingest.formats.lenient import leniently
from tipwire.ingest.formats.table import Cells, Table
from tipwire.ingest.limits import MAX_RECORD_BYTES, TOO_LARGE, BadRecordError
from tipwire.ingest.unpack import STDIN, Content, on_disk, unpacked

JSON = re.compile(json_text.PREAMBLE + rb'[\s\[]*+\{\s*"')
_NO_LABEL = {"na", "n/a", "#n/a", "nan", "null"}  # as R, pandas, spreadsheets and databases spell an empty cell
_decode = Decoder(dict[str, Any]).decode

Named = dict[str, Any] | str  # or why it cannot be read


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[Content]:
    """The content of a file or of "-", whatever its compression. A TipwireError within gets the file's name."""

    def refuse(cause: str) -> None:
        raise TipwireError(cause)

    try:
        if Path(path).is_dir():
            refuse("this is a folder: name the files in it")
        with on_disk(Path(path)) as local, unpacked(local, refuse) as stream:
            if not stream.is_text():
                refuse("this is not text in UTF-8: save it as CSV or JSON lines, in UTF-8")
            yield stream
    except (OSError, BadRecordError, TipwireError) as error:
        cause = getattr(error, "strerror", None) or error
        raise TipwireError(f"{'standard input' if Path(path) == STDIN else path}: {cause}") from None


def records(stream: Content, likely_columns: Iterable[str]) -> Iterator[tuple[int, Named]]:
    """Each with the number of its first line. A table's header is known by its `likely_columns`."""
    table = None if JSON.match(stream.peek()) else Table(stream, {name: name for name in likely_columns})
    items: Iterator[tuple[int, Any]] = table.rows() if table else json_text.split(stream)
    for line, item in stream.metered(items):
        try:
            yield line, _row(table, item) if table else _object(item)
        except BadRecordError as error:
            yield line, str(error)


def label(value: str) -> str:
    return "" if value.lower() in _NO_LABEL else value


def _object(text: bytes) -> dict[str, Any]:
    if len(text) > MAX_RECORD_BYTES:
        raise BadRecordError(TOO_LARGE)
    return leniently(_decode, text)


def _row(table: Table, cells: Cells) -> dict[str, Any]:
    if len(table.names) == 1 and isinstance(cells, list):  # so its commas part nothing
        cells = [", ".join(cells)]
    return dict.fromkeys(table.names, "") | table.named(cells)
