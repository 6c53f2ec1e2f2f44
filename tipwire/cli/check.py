"""The command that checks a text, or a file of them."""

import io
import os
import re
import sys
from collections.abc import Iterator
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from msgspec.structs import asdict

from tipwire.cli.options import column_map
from tipwire.cli.output import write_json
from tipwire.cli.terminal import note
from tipwire.core.display import factcheck_words, plain
from tipwire.core.errors import TipwireError

if TYPE_CHECKING:
    from tipwire.fakenews import Check
    from tipwire.ingest.records import Row

_OPTION = re.compile(r"--?[a-z]\S*")
_FILE_NAME = re.compile(r"(?!\w+://)\S+\.(?:txt|md|[ct]sv|(?:nd)?jsonl?|xlsx|parquet|gz|bz2|xz|zst)", re.IGNORECASE)


def check(
    *text: Annotated[str, Parameter(show_default=False, allow_leading_hyphen=True)],
    file: Path | None = None,
    lines: bool = False,
    columns: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
    model: str | None = None,
    lang: str | None = None,
    factchecks: Annotated[Path | None, Parameter(env_var="TIPWIRE_FACTCHECKS")] = None,
    json: bool = False,
) -> None:
    """Judge whether a text is worded like fake news, and find it among your fact-checks.

    Args:
        text: The text, a file's name, or - or nothing for standard input. CSV and JSON lines are a batch of texts.
        file: The file to read, whatever it is called.
        lines: Each line of a plain file is a text of its own.
        columns: Name the columns of a batch, as in text=body,id=number.
        model: A model saved by `tipwire model train`. The default is the shipped one for each text's language.
        lang: The language of the texts, if it is not to be detected.
        factchecks: A file of fact-checks to match each text against: ClaimReview JSON, JSON lines or CSV.
        json: Print one JSON object for each text.
    """
    from tipwire.fakenews import NOTE, Check
    from tipwire.fakenews.checking import checks
    from tipwire.ingest.records import Row

    if unknown := next(filter(_OPTION.fullmatch, text), None):
        raise TipwireError(f"there is no option {unknown}: see tipwire check --help")
    if len(text) > 1 and all(map(_names_a_file, text)):
        raise TipwireError(f"these are the names of {len(text)} files: check one file at a time")
    given = " ".join(text)
    path = _path(given if text else None, file)
    rows, ahead = tee(_read(path, column_map(columns), lines=lines) if path else [Row(0, given)])
    batch = False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack the text's script
    answers = checks((row.text for row in ahead), model=model, lang=lang, factchecks=factchecks)
    for found, row in zip(answers, rows, strict=True):
        (_print_json if json else _print)(row, Check("unknown", reason=row.problem) if row.problem else found)
        batch = bool(row.line)
    if batch and not json:
        note(NOTE)


def _path(given: str | None, file: Path | None) -> Path | None:
    """The file to read, or None if what was given is the text itself."""
    if file and given is not None:
        raise TipwireError("give a text or --file, not both")
    if given is None and not file and sys.stdin.isatty():
        raise TipwireError('give a text, as in tipwire check "Garlic cures the flu", or a file')
    if given is None:
        return file or Path("-")
    return Path(given) if _names_a_file(given) else None


def _names_a_file(given: str) -> bool:
    is_file = os.path.exists(given) and not os.path.isdir(given)  # noqa: PTH110, PTH112 - Path's raise on long texts
    return given == "-" or is_file or bool(_FILE_NAME.fullmatch(given))


def _read(path: Path, columns: dict[str, str], *, lines: bool) -> Iterator["Row"]:
    """A row of line 0 is the whole of a plain file."""
    from tipwire.fakenews.checking import LONGEST_TEXT
    from tipwire.ingest import records
    from tipwire.ingest.formats.values import NOT_UTF8

    with records.opened(path) as stream:
        head, suffixes = stream.peek(), {suffix.lower() for suffix in path.suffixes}
        if lines:
            yield from records.lines(stream)
        elif records.STRINGS.match(head):
            yield from records.strings(stream)
        elif columns or suffixes & {".csv", ".tsv"} or records.JSON.match(head) or records.has_header(head):
            yield from records.rows(stream, columns)
        else:
            try:
                whole = io.TextIOWrapper(stream, "utf-8-sig").read(LONGEST_TEXT + 1)
            except UnicodeDecodeError:
                raise TipwireError(NOT_UTF8) from None
            if len(whole) > LONGEST_TEXT:
                raise TipwireError(f"one text has at most {LONGEST_TEXT:,} characters: --lines checks each line")
            yield records.Row(0, whole.strip())


def _print_json(row: "Row", found: "Check") -> None:
    place = {"line": row.line, "id": row.id or None} if row.line else {}
    write_json(place | asdict(found))


def _print(row: "Row", found: "Check") -> None:
    chance = "-" if found.fake_probability is None else f"{found.fake_probability:.1%}"
    if row.line:
        reason = f"  ({found.reason})" if found.reason else ""
        print(f"{row.line:>6}  {found.label:<7} {chance:>6}  {plain(row.text[:60] + reason)}")
        _print_leads(found, indent=" " * 8)
        return
    print(f"{found.label}: {found.reason or f'the chance that it is fake is {chance}'}")
    for clue in found.evidence:
        print(f"  {clue.effect:+6.2f} towards {'fake' if clue.effect > 0 else 'real'}  {plain(clue.text)}")
    print(found.note)
    _print_leads(found, indent="")


def _print_leads(found: "Check", indent: str) -> None:
    for lead in found.factchecks:
        print(f"{indent}May have been checked before: {plain(factcheck_words(lead))}")
