"""Tables that pandas made of an API's answers, with their objects spelled out in cells or spread over columns."""

import ast
import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tipwire.ingest.formats import values
from tipwire.ingest.formats.columns import plain
from tipwire.ingest.formats.guessing import Row

_AUTHORS = ("user", "author", "account")
_TEXTS = ("text", "content")  # how their names end
_SPREAD = {"account.acct", "author.did", "post.author.did"}  # Mastodon's and Bluesky's posts need their own readers
_OPENINGS = ("{'", '{"', "[{", "['", '["')


def are_in(rows: Iterable[Row]) -> bool:
    cells = (cell for row in rows for cell in row.items())
    return any(name in _SPREAD or (plain(name) in _AUTHORS and _is_spelled(cell, "{")) for name, cell in cells)


def restored(row: Row) -> dict[str, Any]:
    """The record as it was before it was flattened."""
    record: dict[str, Any] = {}
    for name, cell in row.items():
        *path, key = name.split(".", values.MAX_DEPTH)
        value = cell if plain(key).endswith(_TEXTS) else _value(cell)
        if path and value in (None, ""):
            continue
        within = record
        for step in path:
            if not isinstance(within.get(step), dict):
                within[step] = {}
            within = within[step]
        within.setdefault(key, value)
    return record


def _is_spelled(cell: object, opening: str = "") -> bool:
    return isinstance(cell, str) and cell.startswith(_OPENINGS) and cell.startswith(opening)


def _value(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    if _is_spelled(cell):
        return _object(cell)
    if (text := values.cell(cell)) in (None, "{}", "[]"):
        return None
    return values.unwrapped(text) or float(cell.replace(",", "."))  # so a rounded id passes for no true one


def _object(text: str) -> Any:
    """From JSON, or from Python's spelling. None if it is neither."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        if len(text) <= values.MAX_TEXT_LENGTH:
            return ast.literal_eval(_WithoutCalls().visit(ast.parse(text, mode="eval")))
    return None


class _WithoutCalls(ast.NodeTransformer):
    """Such as datetime.datetime(...). Nothing is ever run."""

    def visit_Call(self, node: ast.Call) -> ast.Constant:
        return ast.Constant(None)
