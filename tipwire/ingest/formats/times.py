"""Times, however they are spelled, as UTC datetimes."""

import math
import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

from tipwire.ingest.formats.values import BadRecordError, shown

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_YEAR = datetime(1904, 1, 1, tzinfo=UTC)  # stands in for the parts of a time that are not given
_MICROSECOND = timedelta(microseconds=1)
_SNOWFLAKE_EPOCH_MS = 1288834974657
_MICROSECONDS_BY_DIGITS = {9: 1e6, 10: 1e6, 13: 1e3, 16: 1, 19: 1e-3}
_SPREADSHEET_1970, _SPREADSHEET_2006, _SPREADSHEET_2050 = 25569, 38718, 54789  # New Year's Day, in days
_MONTHS = {"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * n : 3 * n + 3]: f"{n + 1:02}" for n in range(12)}
YEARS = range(1970, 2200)
_ZONE_HOURS = {
    "UTC": 0,
    "GMT": 0,
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
}
_NUMBER = re.compile(r"(\d+)(\.\d*)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:/.-])(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)(?![\d:])")
_ZONE_NOISE = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\(.*\)|·")  # dateutil reads GMT+1 as an hour behind
_OFFSET = re.compile(r"(?:GMT|UTC)? ?([+-])([01]?\d):?([0-5]\d)?")
_ZONED = re.compile(r"\A(?:\d{9,10}|\d{13}|\d{16,})\b|:\d\d(?:[.,]\d+)?(?: ?[AP]M)? ?(?:Z|[+-]\d|[A-Z]{3})")
_ZONE_NAME = re.compile(r"(?<=:\d\d) [^\W\d].*")
_DOTTED_TIME = re.compile(r"(?<=\d)(,? |T)(\d\d?)[.h](\d\d)(?:\.(\d\d))?(?![.\d])")
_CLOCK = re.compile(r"(?<![\d:+-])(?<![+-] )\d\d?:(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?(?![\d:])")
_MIDNIGHT = re.compile(r"[ T]00:00:00(?:\.0+)?(?:Z|\+00:00)?$")  # as data frames write a date
_HAS_HOUR = re.compile(rf"\d:\d|\d{{9}}|\d{{5}}\.\d|\dT\d|\d ?[AaPp][Mm]|{_DOTTED_TIME.pattern}")
_QUARTER_HOUR, _WIDEST_ZONE, _DAY = 900, 14 * 3600, 86400  # seconds


def parse_time(text: str) -> datetime:
    """A time in any common spelling. Without a zone it is in UTC. For 01/02/2024 and the like, use DateOrder."""
    try:
        moment = _iso_time(text) if text[4:5] == "-" else _twitter_time(text) or _epoch_time(text)
        moment = moment or _written_time(text, day_first=False)
        if moment.year not in YEARS:
            raise ValueError(text)
        return moment if moment.tzinfo is UTC else in_utc(moment)
    except (ValueError, ArithmeticError):
        raise BadRecordError(f"{shown(text)} is not a time; write times as 2024-01-31T09:30:00Z") from None


def standard_time(value: object) -> datetime | None:
    """A quick way with the commonest spelling, 2024-01-31T09:30:00Z. None for any other."""
    if type(value) is not str or value[-1:] != "Z" or value[:2] != "20" or value[13:14] != ":":
        return None
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        return None


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def from_epoch(microseconds: int) -> datetime:
    return _EPOCH + _MICROSECOND * microseconds


def time_if_readable(text: str | None) -> datetime | None:
    """For times that a post can do without."""
    try:
        return parse_time(text) if text else None
    except BadRecordError:
        return None


def snowflake_time(post_id: str) -> datetime | None:
    """The time inside a tweet id, or None if the id cannot be one that holds a time."""
    if not (16 <= len(post_id) <= 19 and post_id.isdecimal()):
        return None
    milliseconds = (int(post_id) >> 22) + _SNOWFLAKE_EPOCH_MS
    return from_epoch(milliseconds * 1000) if milliseconds / 1000 < time.time() + 86400 else None


def corrected(moment: datetime, post_id: str) -> datetime:
    """The time in a tweet's id, if `moment` is that time in another zone, or only its date."""
    exact = snowflake_time(post_id)
    if exact and abs((exact - moment).total_seconds()) > 61 and is_same_time(moment, exact):
        return exact.replace(microsecond=0)
    return moment


def is_same_time(one: datetime, other: datetime) -> bool:
    """Whether two times may be one: to the minute in different zones, or as a time and its date."""
    gap = abs((one - other).total_seconds())
    if one.timestamp() % _DAY == 0 or other.timestamp() % _DAY == 0:
        return gap <= _DAY + _WIDEST_ZONE
    return gap <= _WIDEST_ZONE + 61 and abs(math.remainder(gap, _QUARTER_HOUR)) <= 61


def has_zone(text: str) -> bool:
    """Seconds since 1970 need none."""
    return bool(_ZONED.search(text))


def is_date(text: str) -> bool:
    """Whether it has no time of day."""
    return not _HAS_HOUR.search(date_part(text))


def date_part(text: str) -> str:
    if len(text) == 5 and text.isdecimal() and (day := time_if_readable(text)):  # a spreadsheet's count of days
        return day.date().isoformat()
    return _MIDNIGHT.sub("", text)


def zone(name: str) -> tzinfo | None:
    """That of "CET", "UTC+2", "+0700" or "Europe/Paris"."""
    if name in _ZONE_HOURS:
        return timezone(timedelta(hours=_ZONE_HOURS[name]))
    if offset := _OFFSET.fullmatch(name):
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    if re.fullmatch(r"[A-Z]\w+(/\w+)+", name):
        from dateutil import tz  # it brings the zones that Windows lacks

        return tz.gettz(name)
    return None


def _iso_time(text: str) -> datetime | None:
    name = text[20:] if text[19:20] == " " else ""
    if name.endswith(" Time"):  # one of Windows's, which dateutil is slow to refuse
        raise ValueError(name)
    try:
        if name in _ZONE_HOURS:
            return datetime.fromisoformat(text[:19]).replace(tzinfo=zone(name))
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _twitter_time(text: str) -> datetime | None:
    """Reads "Wed Oct 10 20:19:24 +0000 2018"."""
    if text[19:26] != " +0000 " or text[4:7] not in _MONTHS:
        return None
    return datetime.fromisoformat(f"{text[26:]}-{_MONTHS[text[4:7]]}-{text[8:10]}T{text[11:19]}Z")


def _epoch_time(text: str) -> datetime | None:
    """Reads seconds since 1970, their thousandths, millionths or billionths, and a spreadsheet's count of days."""
    number = _NUMBER.fullmatch(text)
    if not number or (len(text) in (8, 12, 14) and not number[2]):  # 20240131, 202401310930, 20240131093000
        return None
    if _SPREADSHEET_2006 <= float(text) < _SPREADSHEET_2050:
        return _EPOCH + timedelta(seconds=round((float(text) - _SPREADSHEET_1970) * 86400))
    if len(number[1]) not in _MICROSECONDS_BY_DIGITS:
        raise ValueError(text)
    return from_epoch(round(float(text) * _MICROSECONDS_BY_DIGITS[len(number[1])]))


def _written_time(text: str, *, day_first: bool) -> datetime:
    """dateutil is slow, so it is asked once for each hour."""
    if len(text) > 100:
        raise ValueError(text)
    if not (clock := _CLOCK.search(text)):
        return _by_dateutil(text, day_first)
    on_the_hour = text[: clock.start("minutes")] + ("00:00" if clock["seconds"] else "00") + text[clock.end() :]
    return _by_dateutil(on_the_hour, day_first) + timedelta(0, 60 * int(clock["minutes"]) + int(clock["seconds"] or 0))


@lru_cache(maxsize=1 << 15)
def _by_dateutil(text: str, day_first: bool) -> datetime:
    from dateutil import parser  # slow to import, and most files never need it

    moment = parser.parse(_ZONE_NOISE.sub(" ", text), default=_NO_YEAR, dayfirst=day_first, tzinfos=_offset)
    if moment.year not in YEARS:
        raise ValueError(text)
    return moment


def _offset(zone: str | None, seconds: int | None) -> int:
    if seconds is not None or zone is None:
        return seconds or 0
    if zone not in _ZONE_HOURS:
        raise ValueError(zone)
    return _ZONE_HOURS[zone] * 3600


class DateOrder:
    """Reads the times of one file, and learns from them whether 01/02/2024 is in January or in February.

    `look_ahead` is asked when such a date comes before any that settles it. It gets the message to fail with.
    """

    def __init__(self, look_ahead: Callable[[str], bool | None] | None = None) -> None:
        self.look_ahead = look_ahead
        self.day_first: bool | None = None

    def parse(self, text: str, post_id: str) -> datetime:
        """A zone that is unknown, such as "SE Asia Standard Time", is told by the tweet's id."""
        try:
            return self._parse(text, post_id)
        except BadRecordError:
            exact, local = snowflake_time(post_id), _ZONE_NAME.sub("", text)
            if exact and local != text and is_same_time(self._parse(local, post_id), exact):
                return exact.replace(microsecond=0)
            raise

    def _parse(self, text: str, post_id: str) -> datetime:
        if ":" not in text:
            text = _DOTTED_TIME.sub(lambda time: f" {time[2]}:{time[3]}:{time[4] or '00'}", text)
        if text[4:5] == "-" or not (date := _DAY_AND_MONTH.search(text)) or int(date[1]) == int(date[3]):
            return parse_time(text)
        if not (readings := _readings(text, date, snowflake_time(post_id))):
            return parse_time(text)
        if len(readings) == 2:
            return readings[self._ask(text) if self.day_first is None else self.day_first]
        ((day_first, moment),) = readings.items()
        if self.day_first not in (None, day_first):
            raise BadRecordError(f"{shown(text)} has day and month in another order than the file's other dates")
        self.day_first = day_first
        return moment

    def _ask(self, text: str) -> bool:
        cause = f"{shown(text)} is ambiguous: it could be day/month or month/day; write dates as 2024-01-31"
        if not self.look_ahead:
            raise BadRecordError(cause)
        self.day_first = self.look_ahead(cause)
        return self.day_first is not False


def _readings(text: str, date: re.Match[str], id_time: datetime | None) -> dict[bool, datetime]:
    """What a numeric date can mean, by whether the day is first. An id's time rules out a reading far from it."""
    readings = {}
    for day_first, month in (True, date[3]), (False, date[1]):
        with suppress(ValueError, ArithmeticError):
            if int(month) <= 12:
                readings[day_first] = in_utc(_written_time(text, day_first=day_first))
    near = {order: moment for order, moment in readings.items() if id_time and abs(moment - id_time).days < 2}
    if date[2] == "." and True in readings:  # with dots, the day is first everywhere
        return near or {True: readings[True]}
    return near or readings
