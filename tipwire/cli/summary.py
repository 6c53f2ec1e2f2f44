"""The closing summary: what was read, what was left out, and why."""

from collections.abc import Iterator

from tipwire.cli.terminal import note, warn
from tipwire.core.display import counted
from tipwire.core.errors import TipwireError
from tipwire.ingest.feed import Feed
from tipwire.ingest.sources.feed import Status
from tipwire.ingest.stats import ReadStats

LANGUAGES_NAMED = 5


def summarise_reading(report: ReadStats) -> None:
    extras = {
        "deletion": report.deletions,
        "repeat": report.repeats,
        "notice": report.notices,
        "bad record": report.bad,
    }
    others = ", ".join(counted(count, kind) for kind, count in extras.items() if count)
    note(f"Read {counted(report.posts, 'post')} from {counted(report.files, 'file')}{others and ', and ' + others}.")
    for problem in report.skipped:
        warn(f"skipped {problem}")
    for caveat in _caveats(report):
        note(caveat)


def summarise_source(status: Status) -> None:
    note(f"Read {counted(status.posts, 'post')} and {counted(status.deletions, 'deletion')} from {status.source}.")
    if status.gaps:
        warn(f"the stream had {counted(status.gaps, 'gap')}, with {status.missed:,} records known to be lost")


def summarise_feed(feed: Feed) -> None:
    if feed.other_languages:
        common = feed.other_languages.most_common(LANGUAGES_NAMED)
        counts = ", ".join(f"{lang} {count:,}" for lang, count in common)
        note(
            f"Left out {counted(feed.other_languages.total(), 'post')} in other languages ({counts}): "
            f"follow one with --lang, as in --lang {common[0][0]}."
        )
    if feed.untracked:
        note(f"Left out {counted(feed.untracked, 'post')} without the words of --track.")


def require_whole(report: ReadStats) -> None:
    if report.truncated:
        raise TipwireError(f"{', '.join(report.truncated)}: cut off or damaged, so only the readable part was used")


def _caveats(report: ReadStats) -> Iterator[str]:
    if report.authorless:
        yield (
            f"No author is given for {counted(report.authorless, 'post')}, so each is its own author. "
            "If a column has them, name it with --columns user=NAME."
        )
    if report.rounded_ids:
        yield f"A spreadsheet had rounded {counted(report.rounded_ids, 'id')}, so those posts have new ones."
