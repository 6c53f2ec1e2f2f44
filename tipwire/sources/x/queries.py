"""Tracked phrases in X's query language, which stream rules and search share."""

import re
from collections.abc import Sequence

from tipwire.errors import TipwireError
from tipwire.ingest.formats.values import language, shown
from tipwire.ingest.lanes import items
from tipwire.text import sanitise, words

MAX_QUERIES = 100

_SEPARATORS = re.compile(r'[\s"\\\x00-\x1f\x7f“”„‟]+')  # with all that could end a quotation
_X_CODES = {"id": "in", "he": "iw"}


def queries(track: Sequence[str], languages: Sequence[str], max_length: int) -> list[str]:
    """A few queries that together match the posts with all the words of any phrase, in any of the languages."""
    phrases = {_all_words(phrase): phrase for phrase in items(track)}
    if not phrases:
        raise TipwireError(
            "X bills for each post and must be told which to send: add, say, --track 'flood,storm surge'"
        )
    spoken = _any_of([_in_language(lang) for lang in languages or ["en"]])
    room = max_length - len(spoken) - 1
    groups: list[list[str]] = []
    for clause, phrase in sorted(phrases.items()):
        if len(clause) > room:
            raise TipwireError(f"{shown(phrase)} is too long for X's limit of {max_length} characters: shorten --track")
        if not groups or len(_any_of([*groups[-1], clause])) > room:
            groups.append([])
        groups[-1].append(clause)
    if len(groups) > MAX_QUERIES:
        raise TipwireError(f"--track needs more than {MAX_QUERIES} of X's queries: give fewer phrases")
    return [f"{_any_of(group)} {spoken}" for group in groups]


def _all_words(phrase: str) -> str:
    """Each word is quoted, so that OR, -word and from:name are no operators."""
    quoted = [f'"{word}"' for word in _SEPARATORS.split(sanitise(phrase.lower())) if words(word)]
    if not quoted:
        raise TipwireError(f"--track needs words, and {shown(phrase)} has none")
    return quoted[0] if len(quoted) == 1 else f"({' '.join(quoted)})"


def _in_language(tag: str) -> str:
    code = language(tag) or ""
    if not re.fullmatch("[a-z]{2,3}", code):
        raise TipwireError(f"X has no language {shown(tag)}: give --lang a code such as en or fr")
    return f"lang:{_X_CODES.get(code, code)}"


def _any_of(clauses: list[str]) -> str:
    return clauses[0] if len(clauses) == 1 else f"({' OR '.join(clauses)})"
