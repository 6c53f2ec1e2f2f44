"""Chooses among the columns that have a field's usual names, by what a file's first rows hold."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import partial
from typing import Any

from tipwire.ingest.formats import times, twitter, values
from tipwire.ingest.formats.columns import Candidates, remark
from tipwire.ingest.formats.times import DateOrder, has_zone, is_same_time, snowflake_time
from tipwire.ingest.formats.values import BadRecordError, cell, shown

Row = Mapping[Any, Any]

SAMPLE_ROWS, SAMPLE_BYTES = 100, 1 << 20
SENTENCE = 3  # words, at least

_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-4])[:.h][0-5]\d([:.][0-5]\d([.,]\d+)?)? ?([A-Za-z.]{1,5})?([+-][\d:]+)?")


@dataclass(frozen=True)
class Clock:
    """The columns that give a row's time."""

    column: str | None = None
    time_of_day: str | None = None
    zone: tzinfo | None = None  # of times that name none
    by_ids: bool = False  # whether tweet ids put right a missing zone or time of day

    def spelled(self, row: Row) -> str | None:
        text = cell(row.get(self.column))
        if text and self.time_of_day and (time := cell(row.get(self.time_of_day))):
            return f"{times.date_part(text)} {time}"
        return text

    def read(self, row: Row, post_id: str, dates: DateOrder) -> datetime | None:
        if not self.by_ids and not self.time_of_day and (moment := times.standard_time(row.get(self.column))):
            return moment
        if not (text := self.spelled(row)):
            return None
        moment = dates.parse(text, post_id)
        if self.zone and not has_zone(text):
            moment = times.in_utc(moment.replace(tzinfo=self.zone))
        return times.corrected(moment, post_id) if self.by_ids else moment

    def __str__(self) -> str:
        return "+".join(filter(None, (self.column, self.time_of_day)))


class Guess:
    """The columns to read, and what is doubtful about them."""

    def __init__(
        self,
        found: Candidates,
        sample: Sequence[Row],
        chosen: Collection[str],
        readers: Mapping[str, Callable[[str], Any]],
    ) -> None:
        self._found, self._sample, self._chosen = found, sample, chosen
        self.doubts: list[str] = []
        self.columns = {"text": self._text()}
        self.other_texts = [name for name in found["text"] if name != self.columns["text"]]
        self.originals = found.get("repost_text", ())  # one may be cut, and another filled only if it is
        for field, read in readers.items():
            if field in found:
                self.columns[field] = max(found[field], key=partial(self._gives_values, read))
        if "id" in found:
            self.columns["id"] = self._id()
        self.permalink = next(filter(self._has_permalinks, found.get("url", ())), None)
        self.clock = self._clock([post_id(row, self.columns.get("id"), self.permalink) for row in sample])
        self._check_references()

    def described(self) -> dict[str, str]:
        """Where each field comes from."""
        linked = {"id": self.permalink, "user": self.permalink} if self.permalink else {}
        used = linked | self.columns
        from_ids = "the tweet id" if self.clock.by_ids or not self.clock.column else ""
        return used | {"created_at": " and ".join(filter(None, (str(self.clock), from_ids)))}

    def _gives_values(self, read: Callable[[str], Any], name: str) -> bool:
        return any(read(text) not in (None, ()) for text in self._filled(name))

    def _filled(self, name: str | None) -> list[str]:
        return [text for row in self._sample if (text := values.spelled(row.get(name)))]

    def _text(self) -> str:
        """The best named of those that hold sentences, unless another has them all and more."""
        names = self._found["text"]
        sentences = [name for name in names if self._holds_sentences(name)]
        if not sentences:  # so there is a sample
            self._suggest_a_text(names[0])
            return max(names, key=lambda name: bool(self._filled(name)))
        best = sentences[0]
        for other in sentences[1:]:
            if self._share(extends, other, best) > 0.5:
                best = other
            elif self._share(values.unrelated, other, best) > 0.5:
                self._doubt_between("text", best, other)
        return best

    def _holds_sentences(self, name: str) -> bool:
        return sum(_words(cell(row.get(name)) or "") for row in self._sample) >= SENTENCE * len(self._sample)

    def _share(self, related: Callable[[str, str], bool], one: str, other: str) -> float:
        pairs = [(cell(row.get(one)) or "", cell(row.get(other)) or "") for row in self._sample]
        return sum(related(*pair) for pair in pairs) / max(len(pairs), 1)

    def _suggest_a_text(self, used: str) -> None:
        others = (name for name in self._sample[0] if all(name not in names for names in self._found.values()))
        if "text" not in self._chosen and (other := next(filter(self._holds_sentences, others), None)):
            self.doubts.append(
                f"the text is read from {shown(used)}, which holds no sentences; "
                f"if it is in {shown(other)}, use --columns text={other}"
            )

    def _doubt_between(self, field: str, used: object, other: object) -> None:
        self.doubts.append(
            f"{shown(used)} and {shown(other)} differ, and either could be the {field}; "
            f"the first is read, so for the second use --columns {field}={str(other).partition('+')[0]}"
        )

    def _id(self) -> str:
        """The best named that tells the texts apart."""
        texts = len(set(self._filled(self.columns["text"])))

        def distinct(name: str) -> int:
            return min(texts, len(set(map(values.unwrapped, self._filled(name))) - {None}))

        most = max(map(distinct, self._found["id"]))
        return next(name for name in self._found["id"] if distinct(name) >= 0.8 * most)

    def _has_permalinks(self, name: str) -> bool:
        """Most rows have one, so they are the posts' own and not links that some of them share."""
        return sum(map(bool, map(twitter.PERMALINK.match, self._filled(name)))) > 0.8 * len(self._sample)

    def _clock(self, ids: list[str]) -> Clock:
        readings = [_Reading(clock, self._sample, ids) for clock in self._clocks()]
        if not readings:
            return Clock()
        best = max(readings, key=lambda reading: reading.merit)
        rivals = [reading for reading in readings if reading.is_readable and reading is not best]
        if not best.is_zoned:
            zoned = (rival for rival in rivals if rival.is_zoned and rival.merit == best.merit)
            best = next((rival for rival in zoned if rival.matches(best.times)), best)
        if best.fits_ids:
            return replace(best.clock, by_ids=best.needs_ids)
        for rival in rivals:
            if not rival.matches(best.times):
                self._doubt_between("created_at", best.clock, rival.clock)
        if best.is_readable and not best.is_precise and len(self._sample) > 1:
            self.doubts.append(
                f"{shown(best.clock)} has no time of day, so each post is read as sent at midnight; "
                "if another column has it, use --columns time_of_day=NAME"
            )
        return best.clock

    def _clocks(self) -> Iterator[Clock]:
        """One for each column of times or dates. A date takes its time of day from another column."""
        hours = [name for name in self._found.get("time_of_day", ()) if self._mostly(_TIME_OF_DAY.fullmatch, name)]
        for name in self._found.get("created_at", ()):
            if name not in hours:
                hour = hours[0] if hours and self._mostly(times.is_date, name) else None
                yield Clock(name, hour, self._zone(hour or name, name))

    def _mostly(self, test: Callable[[str], object], name: str) -> bool:
        cells = self._filled(name)
        return sum(map(bool, map(test, cells))) > len(cells) / 2

    def _zone(self, *names: str) -> tzinfo | None:
        """From a header such as "Time (CET)", or from a column that names one zone throughout."""
        given = [remark(name) for name in names]
        for column in self._found.get("zone", ()):
            if len(zones := set(self._filled(column))) == 1 and len(self._filled(column)) == len(self._sample):
                given += zones
        return next(filter(None, map(times.zone, given)), None)

    def _check_references(self) -> None:
        for field in ("reply_to", "quote_of", "repost_of"):
            if not all(map(values.unwrapped, self._filled(self.columns.get(field)))):
                self.doubts.append(
                    f"{shown(self.columns[field])} is not read where a spreadsheet or a float has rounded its ids; "
                    "export ids as text"
                )


class _Reading:
    """The sample's times by one clock."""

    def __init__(self, clock: Clock, sample: Sequence[Row], ids: list[str]) -> None:
        dates = DateOrder(lambda ambiguity: None)
        self.clock = clock
        self.times = [_time_if_any(clock, row, post_id, dates) for row, post_id in zip(sample, ids, strict=True)]
        known = set(filter(None, self.times))
        spelled = list(filter(None, map(clock.spelled, sample)))
        self.is_readable = self.times.count(None) < len(sample) / 2
        self.is_precise = not all(map(times.is_date, spelled))
        self.is_zoned = bool(clock.zone) or all(map(has_zone, spelled))
        self.fits_ids = self.matches(list(map(snowflake_time, ids)))
        is_off = any(time and time != times.corrected(time, id_) for time, id_ in zip(self.times, ids, strict=True))
        self.needs_ids = is_off or not all(map(has_zone, spelled))
        self.merit = (self.is_readable, self.fits_ids, len(known) > 1, self.is_precise, bool(known))

    def matches(self, others: list[datetime | None]) -> bool:
        same = [is_same_time(one, other) for one, other in zip(self.times, others, strict=True) if one and other]
        return sum(same) > 0.9 * len(same)


def post_id(row: Row, column: str | None, permalink: str | None) -> str:
    """From its own column, or else from the post's address. Empty if it is missing or rounded."""
    if found := values.unwrapped(cell(row.get(column))):
        return found
    link = twitter.PERMALINK.match(cell(row.get(permalink)) or "") if permalink else None
    return link["id"] if link else ""


def extends(longer: str, text: str) -> bool:
    """Whether a text is cut from a longer one, which is not just the same with markup or a retweet's credit."""
    is_wrapped = longer.startswith(("<", "RT @")) and not text.startswith(("<", "RT @"))
    return len(longer) > len(text) and text[: values.STEM].rstrip("…") in longer and not (text and is_wrapped)


def _words(text: str) -> float:
    """In scripts without spaces, a word has two or three letters."""
    return len(text.split()) if text.isascii() or " " in text else len(text) / 3


def _time_if_any(clock: Clock, row: Row, post_id: str, dates: DateOrder) -> datetime | None:
    try:
        return clock.read(row, post_id, dates)
    except BadRecordError:
        return None
