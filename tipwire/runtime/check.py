"""`tipwire.check`: one text, or the texts of a list, a Series or a DataFrame."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict, Unpack, overload

from tipwire.core.errors import TipwireError
from tipwire.fakenews import Check
from tipwire.fakenews.checking import ModelLike, checks
from tipwire.ingest import frames, records
from tipwire.ingest.frames import Frame, Tabular
from tipwire.ingest.records import Row

MISSING = "there is no text"


class Options(TypedDict, total=False):
    model: ModelLike | None
    lang: str | None
    factchecks: str | os.PathLike[str] | None


@overload
def check(texts: str, /, **options: Unpack[Options]) -> Check: ...
@overload
def check(
    texts: Tabular, /, *, columns: Mapping[str, str] | None = None, **options: Unpack[Options]
) -> list[Check]: ...
def check(
    texts: str | Tabular, /, *, columns: Mapping[str, str] | None = None, **options: Unpack[Options]
) -> Check | list[Check]:
    """Judge the wording of one text, or of many, with `model` or else the shipped one for each text's language.

    Every row gets an answer, in order. `columns` names a table's text, as in `{"text": "body"}`.
    """
    if isinstance(texts, str):
        return next(checks([texts], **options))
    rows = _rows(texts, columns or {})
    answers = checks((row.text for row in rows if not row.problem), **options)
    return [Check("unknown", reason=row.problem) if row.problem else next(answers) for row in rows]


def _rows(texts: Any, columns: Mapping[str, str]) -> list[Row]:
    if not frames.is_frame(texts):
        if isinstance(texts, Mapping) or not isinstance(texts, Iterable):
            raise TipwireError(f"give a string, a list or a DataFrame to check, not {type(texts).__name__}")
        texts = list(map(frames.cell, texts))
        if not any(map(frames.is_row, texts)):
            return [Row(0, problem=MISSING) if text is None else Row(0, text) for text in texts]
    with Frame("texts", frames.rows_of(texts)).opened() as stream:
        rows = records.rows(stream, {"label": "", **columns})
        return [row if row.text or row.problem else row._replace(problem=MISSING) for row in rows]
