"""How large one record may be, and the error that refuses it."""

MAX_RECORD_BYTES = 16 << 20  # a full page of X's search with every expansion is about 3 MB
MAX_TEXT_LENGTH = 100_000  # X's longest posts have 25,000 characters
MAX_DEPTH = 50  # a retweet of a quote with media nests about 10 objects

TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD_BYTES >> 20} MB"
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"
NOT_UTF8 = "the text is not UTF-8; save the file as UTF-8"


class BadRecordError(ValueError):
    """One record cannot be read. The message is the cause; the records around it may be fine."""
