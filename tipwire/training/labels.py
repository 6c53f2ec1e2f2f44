"""Reads a user's labelled files, and settles which labels mean fake and real."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from unicodedata import normalize

from tipwire.errors import TipwireError
from tipwire.fakenews.labelled import Labelled
from tipwire.fakenews.trainer import Warn
from tipwire.ingest import texts
from tipwire.ingest.formats.values import shown
from tipwire.ingest.records import opened
from tipwire.ingest.texts import Row, Tell

Labels = str | int | Collection[str | int]

MOST_BAD = 0.25  # of a file's rows: more suggests that all of it was misread
LISTED = 8
_FAKE = {"fake", "fake news", "deceptive", "hoax", "misinformation", "falso", "falsa", "ভুয়া"}
_REAL = {"real", "real news", "truthful", "genuine", "authentic", "legit", "verdadeiro", "verdadeira", "আসল", "সত্য"}
_WHOLE = re.compile(r"(-?\d+)(?:[.,]0+)?(?:e\+0+)?")  # 1.0, and numpy's 1.000e+00


def read_rows(
    paths: Iterable[str | os.PathLike[str]], columns: Mapping[str, str], warn: Warn, tell: Tell = None
) -> list[Row]:
    """`tell` is told which columns of each file are read."""
    return [row for path in paths for row in _usable(path, columns, warn, tell)]


def labelled(parts: Sequence[list[Row]], fake: Labels, real: Labels, warn: Warn) -> list[Labelled]:
    """Labels mean the same in every part. Rows whose label means neither fake nor real are left out."""
    counts = Counter(_plain(row.label) for rows in parts for row in rows)
    fakes, reals = _meanings(counts, _named(fake, counts, "--fake"), _named(real, counts, "--real"))
    if others := Counter({label: count for label, count in counts.items() if label not in fakes | reals}):
        warn(f"left out the texts labelled {_listed(others)}: add a label to --fake or --real to use them")
    kept = ([row for row in rows if _plain(row.label) not in others] for rows in parts)
    return [
        Labelled.of((r.text for r in rows), (_plain(r.label) in fakes for r in rows), (r.group or None for r in rows))
        for rows in kept
    ]


def _usable(path: str | os.PathLike[str], columns: Mapping[str, str], warn: Warn, tell: Tell) -> list[Row]:
    """A file without labels may be named for the one that all its texts have, as Fake.csv and True.csv are."""
    name = _plain(Path(path).name.partition(".")[0])
    is_label = name in {*_FAKE, *_REAL, "true"}
    with opened(path) as stream:
        rows = list(texts.rows(stream, columns, ("text",) if is_label else ("text", "label"), tell))
        if is_label and not any(row.label for row in rows):
            warn(f"{path} has no labels, so its name labels all its texts {shown(name)}")
            rows = [row._replace(label=name) for row in rows]
        if not rows:
            raise TipwireError("the file has a header and no rows")
        broken = [row for row in rows if row.problem]
        first = f"line {broken[0].line}: {broken[0].problem}" if broken else ""
        if len(broken) > MOST_BAD * len(rows):
            raise TipwireError(f"{len(broken):,} of {len(rows):,} rows cannot be read, as {first}")
        if not (usable := [row for row in rows if row.text and row.label]):
            raise TipwireError("no row has both a text and a label")
    if broken:
        warn(f"{path}: left out {len(broken):,} of {len(rows):,} rows that cannot be read, as {first}")
    if empty := [row for row in rows if not (row.problem or (row.text and row.label))]:
        warn(f"{path}: left out {len(empty):,} of {len(rows):,} rows with no text or no label, as line {empty[0].line}")
    return usable


def _meanings(counts: Counter[str], fakes: set[str], reals: set[str]) -> tuple[set[str], set[str]]:
    """0, 1, true and false mean nothing by themselves: corpora use each both ways."""
    if both := fakes & reals:
        raise TipwireError(f"the label {shown(both.pop())} cannot mean both fake and real")
    if not fakes:
        rest = counts.keys() - reals
        fakes = rest if reals and len(rest) == 1 else rest & _FAKE
        if rest - fakes - _REAL - ({"true"} if fakes else set()) and not (reals and fakes):
            raise TipwireError(f"say which label means fake, with --fake LABEL: the labels are {_listed(counts)}")
    rest = counts.keys() - fakes
    reals = reals or (rest if len(rest) <= 1 else rest & {*_REAL, "true"})
    if rest and not reals:
        raise TipwireError(f"say which labels mean real, with --real LABEL: the labels are {_listed(counts)}")
    return fakes, reals


def _named(given: Labels, counts: Counter[str], option: str) -> set[str]:
    listed = [_plain(str(label)) for label in ([given] if isinstance(given, str | int) else given)]
    named = {_plain(part) for label in listed for part in ([label] if label in counts else label.split(","))}
    if absent := named - counts.keys():
        raise TipwireError(f"{option}: no text has the label {shown(min(absent))}; the labels are {_listed(counts)}")
    return named


def _plain(label: str) -> str:
    label = normalize("NFKC", label).strip().removesuffix(".").casefold()
    return whole[1] if (whole := _WHOLE.fullmatch(label)) else label


def _listed(counts: Counter[str]) -> str:
    listed = ", ".join(f"{shown(label)} ({count:,})" for label, count in counts.most_common(LISTED))
    return listed + (f" and {len(counts) - LISTED:,} more" if len(counts) > LISTED else "")
