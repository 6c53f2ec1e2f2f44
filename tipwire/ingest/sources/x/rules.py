"""Tracked phrases in X's query language, which search and the stream share, and the stream's rules."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import tweepy

from tipwire.core.errors import TipwireError
from tipwire.ingest.feed import items
from tipwire.ingest.formats.values import language, shown
from tipwire.ingest.sources.base import HTTP_ERROR, DroppedError
from tipwire.ingest.sources.x.api import Api, Payload, Problem
from tipwire.language.tokens import sanitise, words

log = logging.getLogger(__name__)

_OUR_TAG = re.compile(r"tipwire:[\w.-]+")

MAX_QUERIES = 100

_SEPARATORS = re.compile(r'[\s"\\\x00-\x1f\x7f“”„‟]+')  # with all that could end a quotation
_X_CODES = {"id": ["in"], "he": ["iw"], "zh": ["zh-CN", "zh-TW"]}


def queries(track: Sequence[str], languages: Sequence[str], max_length: int) -> list[str]:
    """A few queries that together match the posts with all the words of any phrase, in any of the languages."""
    phrases = {_all_words(phrase): phrase for phrase in items(track)}
    if not phrases:
        raise TipwireError(
            "X bills for each post and must be told which to send: add, say, --track 'flood,storm surge'"
        )
    spoken = _any_of([f"lang:{code}" for tag in languages or ["en"] for code in _x_codes(tag)])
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


class _Rule(msgspec.Struct):
    id: str
    value: str
    tag: str | None = None


class _Answer(Problem):
    data: tuple[_Rule, ...] = ()


class Rules:
    """X keeps them for the app, which may have other users, so tipwire deletes only those that it tagged."""

    MAX_LENGTH = 1024

    def __init__(self, api: Api, values: Sequence[str], feed: str) -> None:
        self._api = api
        self._values = values
        self._tag = f"tipwire:{feed}"
        self._wanted: set[str] = set()  # ids
        self._left_behind: list[_Rule] = []
        self._strays: Counter[str] = Counter()
        self._warned = False

    def install(self) -> None:
        """X refuses a second rule of the same text, so one that is there already serves, whoever made it."""
        present = self._call(lambda client: client.get_rules()).data
        unwanted = [rule for rule in present if rule.value not in self._values]
        self._delete([rule for rule in unwanted if rule.tag == self._tag])
        self._left_behind = [rule for rule in unwanted if rule.tag != self._tag and _OUR_TAG.fullmatch(rule.tag or "")]
        self._warn_of([rule for rule in unwanted if not _OUR_TAG.fullmatch(rule.tag or "")])
        present += self._add([value for value in self._values if all(value != rule.value for rule in present)])
        self._wanted = {rule.id for rule in present if rule.value in self._values}

    def delete_left_behind(self) -> None:
        """The rules of tipwire's other feeds. Holding the app's one connection shows that none of them is running."""
        self._delete(self._left_behind)

    def wants(self, payload: Payload) -> bool:
        """False for a post that only other rules asked for. There is a warning at the 1st, 10th, 100th and so on."""
        matched = {str(rule.id) for rule in payload.matching_rules}
        if not matched or matched & self._wanted:
            return True
        self._strays[min(matched)] += 1
        if str(count := self._strays.total()).rstrip("0") == "1":
            log.warning(
                "Posts that matched only rules that are not tipwire's: %d, most for rule %s. "
                "They are left out, but X bills them and they count toward the daily cap.",
                count,
                shown(self._strays.most_common(1)[0][0]),
            )
        return False

    def _add(self, values: list[str]) -> tuple[_Rule, ...]:
        if not values:
            return ()
        answer = self._call(lambda client: client.add_rules([tweepy.StreamRule(value, self._tag) for value in values]))
        if len(answer.data) < len(values):
            raise TipwireError(f"X refused a rule ({answer}): check --track and --lang, and how many rules the app has")
        return answer.data

    def _delete(self, rules: list[_Rule]) -> None:
        if rules:
            self._call(lambda client: client.delete_rules([rule.id for rule in rules]))

    def _warn_of(self, others: list[_Rule]) -> None:
        if others and not self._warned:
            self._warned = True
            log.warning(
                "This app has rules that tipwire did not make and will not delete (%d, such as %s). "
                "X bills their posts too: give tipwire an app of its own.",
                len(others),
                shown(others[0].value),
            )

    def _call(self, request: Callable[[Any], Any]) -> _Answer:
        client = self._api.client(tweepy.StreamingClient)
        with client.session:
            try:
                return msgspec.json.decode(request(client).content, type=_Answer)
            except (msgspec.DecodeError, RecursionError):
                raise DroppedError("X's answer about its rules cannot be read", HTTP_ERROR) from None


def _all_words(phrase: str) -> str:
    """Each word is quoted, so that OR, -word and from:name are no operators."""
    quoted = [f'"{word}"' for word in _SEPARATORS.split(sanitise(phrase.lower())) if words(word)]
    if not quoted:
        raise TipwireError(f"--track needs words, and {shown(phrase)} has none")
    return quoted[0] if len(quoted) == 1 else f"({' '.join(quoted)})"


def _x_codes(tag: str) -> list[str]:
    code = language(tag) or ""
    if not re.fullmatch("[a-z]{2,3}", code):
        raise TipwireError(f"X has no language {shown(tag)}: give --lang a code such as en or fr")
    return _X_CODES.get(code, [code])


def _any_of(clauses: list[str]) -> str:
    return clauses[0] if len(clauses) == 1 else f"({' OR '.join(clauses)})"
