"""How large one record may be, and the error that refuses it."""

from msgspec.json import encode

from tipwire.posts import Record

MAX_RECORD_BYTES = 16 << 20  # a full page of X's search with every expansion is about 3 MB
MAX_POST_BYTES = 1 << 20
MAX_TEXT_LENGTH = 100_000  # X's longest posts have 25,000 characters
MAX_CELL_LENGTH = 1_000_000  # the longest articles in corpora of news have about 150,000
MAX_DEPTH = 50  # a retweet of a quote with media nests about 10 objects
MAX_GAP_BYTES = 4 * MAX_RECORD_BYTES  # from one record's end to the next, before a file is given up
MAX_GAP_LINES = 2_000_000  # a spreadsheet may save a million empty rows

TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD_BYTES >> 20} MB"
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"
TOO_LONG_A_CELL = f"a text or cell is longer than the limit of {MAX_CELL_LENGTH:,} characters"
ENDLESS = (
    f"no record ends within {MAX_GAP_BYTES >> 20} MB or {MAX_GAP_LINES:,} lines, so the rest is not read; "
    f"the limit for a record is {MAX_RECORD_BYTES >> 20} MB"
)
NOT_UTF8 = "the text is not UTF-8; save the file as UTF-8"


class BadRecordError(ValueError):
    """One record cannot be read. The message is the cause; the records around it may be fine."""


def check_sizes(records: list[Record]) -> None:
    if any(len(encode(record)) > MAX_POST_BYTES for record in records):
        raise BadRecordError(f"the post's fields are larger than the limit of {MAX_POST_BYTES >> 20} MB")
