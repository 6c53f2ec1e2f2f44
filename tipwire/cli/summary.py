"""The closing summary: what was read, what was left out, and why."""

from collections import Counter
from collections.abc import Callable, Iterator

from tipwire.cli.terminal import note, warn
from tipwire.core.display import counted
from tipwire.core.errors import TipwireError
from tipwire.ingest.feed import Feed
from tipwire.ingest.formats.bluesky import KEEP
from tipwire.ingest.formats.bluesky_views import WITHHELD
from tipwire.ingest.formats.values import shown
from tipwire.ingest.languages import DEFAULT
from tipwire.ingest.sources.feed import Status
from tipwire.ingest.stats import ReadStats
from tipwire.language import SUPPORTED
from tipwire.language.codes import name_of

LANGUAGES_NAMED = 5
MOST_LINES = 5  # of one kind


def summarise_reading(report: ReadStats) -> None:
    extras = {
        "deletion": report.deletions,
        "repeat": report.repeats,
        "notice": report.notices,
        "bad record": report.bad,
    }
    others = ", ".join(counted(count, kind) for kind, count in extras.items() if count)
    note(f"Read {counted(report.posts, 'post')} from {counted(report.files, 'file')}{others and ', and ' + others}.")
    _capped(note, [f"{_named(files)}: {how}" for how, files in report.formats.items()], "other format")
    _capped(warn, _doubts(report), "other doubt")
    _capped(warn, [f"skipped {problem}" for problem in report.skipped], "other skipped file")
    for caveat in _caveats(report):
        note(caveat)


def summarise_source(status: Status) -> None:
    note(f"Read {counted(status.posts, 'post')} and {counted(status.deletions, 'deletion')} from {status.source}.")
    if status.gaps:
        warn(f"the stream had {counted(status.gaps, 'gap')}, with {status.missed:,} records known to be lost")


def summarise_feed(feed: Feed) -> None:
    first = feed.languages[0]
    if feed.surveyed and first != DEFAULT:
        note(f"Followed {name_of(first)}, the language of most posts.")
    elif len(feed.languages) > 1 and feed.followed:
        note(f"Followed {counted(len(feed.followed), 'language')} ({_commonest(feed.followed)}).")
    elif feed.other_languages and len(feed.languages) == 1:
        note(f"Followed {name_of(first)}.")
    if feed.other_languages:
        commonest = feed.other_languages.most_common(1)[0][0]
        or_all = ", or use --lang all" if commonest in SUPPORTED else ""
        note(
            f"Left out {counted(feed.other_languages.total(), 'post')} in other languages "
            f"({_commonest(feed.other_languages)}): follow one with --lang, as in --lang {commonest}{or_all}."
        )
    if feed.untracked:
        note(f"Left out {counted(feed.untracked, 'post')} without the words of --track.")


def require_whole(report: ReadStats) -> None:
    if report.truncated:
        raise TipwireError(f"{_named(report.truncated)}: cut off or damaged, so only the readable part was used")


def _capped(say: Callable[[str], None], lines: list[str], kind: str) -> None:
    for line in lines[:MOST_LINES]:
        say(line)
    if len(lines) > MOST_LINES:
        say(f"and {counted(len(lines) - MOST_LINES, kind)}")


def _named(files: list[str]) -> str:
    return files[0] + (f" and {len(files) - 1:,} more" if len(files) > 1 else "")


def _doubts(report: ReadStats) -> list[str]:
    """Each once, however many files give rise to it."""
    files: dict[str, list[str]] = {}
    for doubt in report.doubts:
        files.setdefault(doubt.cause, []).append(doubt.file)
    return [f"{_named(names)}: {cause}" for cause, names in files.items()]


def _commonest(languages: Counter[str]) -> str:
    return ", ".join(f"{lang} {count:,}" for lang, count in languages.most_common(LANGUAGES_NAMED))


def _caveats(report: ReadStats) -> Iterator[str]:
    if report.bad > len(report.problems):
        yield f"Only the first {len(report.problems)} problems are shown."
    for kind, count in report.left_out.items():
        yield f"Left out {counted(count, kind)}" + (f"; see {KEEP}." if kind == WITHHELD else ".")
    if report.shared_ids:
        yield (
            f"Gave new ids to {counted(report.shared_ids, 'post')} whose id, such as {shown(report.shared_id)}, an "
            "earlier and different post has. Replies and labels that name such an id go to the earliest. "
            "If another column has the true ids, name it with --columns id=NAME."
        )
    if report.authorless:
        yield (
            f"No author is given for {counted(report.authorless, 'post')}, so each is its own author. "
            "If a column has them, name it with --columns user=NAME."
        )
    if report.rounded_ids:
        yield f"A spreadsheet had rounded {counted(report.rounded_ids, 'id')}, so those posts have new ones."
