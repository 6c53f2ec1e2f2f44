"""Plays a replay in the terminal: its progress, its stories and its closing summary."""

import heapq
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager

from tipwire.cells import counted
from tipwire.cli import cards
from tipwire.cli.output import Printer
from tipwire.cli.summary import summarise_feed, summarise_reading
from tipwire.cli.terminal import COMPILING, errors, note, progress_bar
from tipwire.compiled import when_compiling
from tipwire.events import StoryEvent
from tipwire.runners.replay import Replay
from tipwire.settings import Settings

RANKED = 10


def play(run: Replay, printers: Sequence[Printer], *, bar: bool, ranking: bool) -> None:
    largest: list[StoryEvent] = []
    with preparing(run.missing_models, run.settings), progress_bar(wanted=bar) as progress:
        task = progress.add_task("Reading", total=None)
        run.report.on_progress = lambda done, total: progress.update(task, completed=done, total=total)
        run.on_progress = lambda done: progress.update(
            task, description="Replaying", completed=done, total=run.report.posts + 1
        )
        for event in run:
            for show in printers:
                show(event)
            if ranking and event.type == "closed":
                largest = heapq.nlargest(
                    RANKED,
                    [*(story for story in largest if story.story_id != event.story_id), event],
                    key=lambda story: story.posts,
                )
    if largest:
        errors.print("", cards.ranking(largest), "", soft_wrap=False)
    _summarise(run)


def preparing(missing_models: Mapping[str, list[str]], settings: Settings) -> AbstractContextManager[object]:
    """Says what a run lacks, and when it has to compile."""
    for lang, names in missing_models.items():
        missing = [name for name in names if not (name == "credibility" and settings.text_model)]
        if missing:
            note(f"Language {lang} runs without these models, as there are none for it: {', '.join(missing)}.")
        if "filter" in missing:
            note("With no filter, chatter opens stories too. Narrow the stream with --track.")
    return when_compiling(lambda: note(COMPILING))


def _summarise(run: Replay) -> None:
    counts = run.counts
    summarise_reading(run.report)
    summarise_feed(run.feed)
    reactions = counted(counts["reactions"], "reaction")
    note(f"Filter: {counts['news']:,} news, {reactions}, {counts['dropped']:,} dropped.")
    note(f"Stories: {counts['opened']:,} opened, {counts['merged']:,} of them later merged into others.")
    if counts["news"] and not counts["opened"]:
        note(
            f"To open, a story needs {run.settings.min_uniques} authors (MIN_UNIQUES), and posts that agree and read "
            "like news (MIN_STORY_NEWS). For a small dump, try --set MIN_UNIQUES=3."
        )
