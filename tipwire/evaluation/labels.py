"""Reads a file that gives posts their events."""

import csv
import os
import re
from io import StringIO
from pathlib import Path

from tipwire.errors import TipwireError

_COLUMNS = {
    "id": ("id", "postid", "tweetid", "idstr", "statusid"),
    "event": ("event", "eventid", "label", "story", "topic"),
}
_HEADER_WITHIN = 30  # lines
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)


def read_labels(path: str | os.PathLike[str]) -> dict[str, str]:
    """Each listed post's event, which is "" for background."""
    try:
        labels = _labels(list(StringIO(Path(path).read_text(encoding="utf-8-sig"))))
    except OSError as error:
        raise TipwireError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise TipwireError(f"{path} is not UTF-8: save it as CSV in that encoding") from None
    except (ValueError, csv.Error) as error:
        raise TipwireError(f"{path}: {error}") from None
    if not labels:
        raise TipwireError(f"{path} has a header but no labels")
    return labels


def _labels(lines: list[str]) -> dict[str, str]:
    header, delimiter, columns = _find_header(lines)
    labels: dict[str, str] = {}
    for number, row in enumerate(csv.reader(lines[header:], delimiter=delimiter, skipinitialspace=True), header + 1):
        post, event = (" ".join(row[column].split()) if column < len(row) else "" for column in columns)
        if _ROUNDED.fullmatch(post):
            raise ValueError(f"line {number}: a spreadsheet has rounded the id {post}; save that column as text")
        if post and labels.setdefault(post, event.casefold()) != event.casefold():
            raise ValueError(f"line {number}: post {post} is in two events, {labels[post]!r} and {event!r}")
    return labels


def _find_header(lines: list[str]) -> tuple[int, str, list[int]]:
    """The header's line number and delimiter, and the places of the id and the event in it."""
    for number, line in enumerate(lines[:_HEADER_WITHIN], 1):
        for delimiter in ",;\t|":
            names = [re.sub("[^a-z]", "", name.lower()) for name in next(csv.reader([line], delimiter=delimiter), [])]
            found = [[names.index(alias) for alias in aliases if alias in names] for aliases in _COLUMNS.values()]
            if all(found):
                return number, delimiter, [places[0] for places in found]
    raise ValueError(f"it needs a header with the columns id and event, but begins {''.join(lines[:1])[:60]!r}")
