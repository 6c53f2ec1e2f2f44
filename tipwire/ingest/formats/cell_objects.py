"""Tables whose cells spell out objects, as pandas saves a DataFrame of an API's answers."""

import ast
import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tipwire.ingest.formats import values
from tipwire.ingest.formats.guessing import Row

_AUTHORS = ("user", "author", "account")
_TEXTS = ("text", "full_text", "content")
_OPENINGS = ("{'", '{"', "[{'", '[{"')


def are_in(rows: Iterable[Row]) -> bool:
    return any(_is_spelled(row.get(name)) for row in rows for name in _AUTHORS)


def restored(row: Row) -> dict[str, Any]:
    """The record as it was before it was saved."""
    return {name: cell if name in _TEXTS else _value(cell) for name, cell in row.items()}


def _is_spelled(cell: object) -> bool:
    return isinstance(cell, str) and cell.startswith(_OPENINGS)


def _value(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    if _is_spelled(cell):
        return _object(cell)
    if (text := values.cell(cell)) in (None, "{}", "[]"):
        return None
    return text if values.unwrapped(text) else float(cell.replace(",", "."))  # so a rounded id passes for no true one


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
