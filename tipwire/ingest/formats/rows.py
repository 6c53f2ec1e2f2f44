"""The rows of a table as posts."""

from collections.abc import Callable

from tipwire.ingest.formats import ids
from tipwire.ingest.formats.flat import FlatReader
from tipwire.ingest.formats.table import Cells, Table
from tipwire.ingest.limits import MAX_TEXT_LENGTH, BadRecordError, check_sizes
from tipwire.posts import Record

ZEROED_TO_TELL = 3  # ids, from the first


class RowParser:
    """Raises BadRecordError if the table lacks a text column, or one that the user chose."""

    def __init__(self, table: Table, flat: FlatReader, warn: Callable[[str], None]) -> None:
        self._table, self._layout, self._warn = table, flat.layout(table.names), warn
        if cause := flat.missing_column():
            raise BadRecordError(cause)
        self._from_twarc = any(name.startswith("__twarc") for name in table.names)
        self._first_ids: list[str] = []

    def parse(self, row: Cells) -> list[Record]:
        cells = self._table.named(row)
        post = self._layout.post(cells)
        if self._from_twarc:  # twarc-csv spells line breaks out
            post.text = post.text.replace("\\n", "\n")
        if sum(map(len, cells.values())) > MAX_TEXT_LENGTH:
            check_sizes([post])
        if len(self._first_ids) < ZEROED_TO_TELL:
            self._inspect(post.id)
        return [post]

    def _inspect(self, post_id: str) -> None:
        self._first_ids.append(post_id)
        if sum(map(ids.is_zeroed, self._first_ids)) == ZEROED_TO_TELL:
            self._warn(f"the first ids all end in zeros, so it seems that {ids.rounded(post_id)}")
