"""The forms that results take on standard output and in files, and the files that are never written over."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from io import StringIO
from itertools import combinations
from pathlib import Path
from typing import Any, TextIO

import msgspec

from tipwire.cli import cards, terminal
from tipwire.core.display import COLUMNS, FirstStories, row, write_rows
from tipwire.core.errors import TipwireError
from tipwire.core.events import ENDINGS, StoryEvent
from tipwire.core.files import replacement, writing
from tipwire.core.story_posts import StoryPost

Printer = Callable[[StoryEvent], None]


def write_json(value: Any) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def write_scores(scores: Mapping[str, float | None], *, json: bool) -> None:
    if json:
        write_json(scores)
    else:
        print("\n".join(f"{name:<22} {'-' if score is None else score}" for name, score in scores.items()))


def write_posts(file: TextIO, posts: Iterable[StoryPost], suffix: str) -> None:
    from tipwire.desk.exports import posts_as_csv

    if suffix.lower() in (".jsonl", ".ndjson", ".json"):
        file.writelines(msgspec.json.encode(post).decode() + "\n" for post in posts)
    else:
        file.write(posts_as_csv(posts))


def printer(*, json: bool, csv: bool = False, updates: bool) -> AbstractContextManager[Printer]:
    return _csv_printer() if csv else nullcontext(_json_printer() if json else _card_printer(updates=updates))


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """What is written takes the place of `path` only once it is whole. A path that will not do is refused at once."""
    if path.is_dir() or not path.parent.is_dir():
        raise TipwireError(f"cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}")
    text = StringIO(newline="")
    if _is_device(path):
        yield text
        with writing(path):
            path.write_text(text.getvalue(), "utf-8", newline="")
        return
    with replacement(path.resolve()) as partial:
        with writing(path):
            partial.touch()
            if path.exists():
                shutil.copymode(path, partial)
        yield text
        with writing(path):
            partial.write_text(text.getvalue(), "utf-8", newline="")


def replacing_if(path: Path | None) -> AbstractContextManager[TextIO | None]:
    return replacing(path) if path else nullcontext()


def check_outputs(
    report: Path | None, assignments: Path | None, posts: Path | None, inputs: list[str | Path | None]
) -> None:
    named = {"--report": report, "--assignments": assignments, "--posts": posts}
    outputs = {option: path for option, path in named.items() if path}
    for first, second in combinations(outputs, 2):
        if outputs[first].resolve() == outputs[second].resolve():
            raise TipwireError(f"{first} and {second} name the same file")
    for option, path in outputs.items():
        if path.exists() and _is_among(path, inputs):
            raise TipwireError(f"{option} would overwrite {path}, which is an input")
    if (head := _head(report)) and not head.startswith((b"<!doctype html", b"<html")):
        raise TipwireError(f"--report would overwrite {report}, which is not HTML: name another file")
    for option, path in outputs.items():
        if _head(path).startswith(b"sqlite format 3"):
            raise TipwireError(f"{option} would overwrite {path}, which is a database: name another file")


def _json_printer() -> Printer:
    def show(event: StoryEvent) -> None:
        write_json(event)
        sys.stdout.flush()

    return show


@contextmanager
def _csv_printer() -> Iterator[Printer]:
    """One row a story, at the end, as a deletion may revise a story after it has closed."""
    closed: dict[str, list[object]] = {}

    def note(event: StoryEvent) -> None:
        if event.type == "closed":
            closed[event.story_id] = row(event)

    yield note
    write_rows(sys.stdout, [COLUMNS, *closed.values()])


def _card_printer(*, updates: bool) -> Printer:
    """A card when a story opens or takes a turn, and a line for each merge or, with `updates`, any other event."""
    shared_screen = sys.stdout.isatty() and terminal.errors.is_terminal
    console = terminal.errors if shared_screen else terminal.Console()  # the console with the bar prints above it

    shown: dict[str, object] = {}  # by the id of each live story
    first_stories = FirstStories()

    def show(event: StoryEvent) -> None:
        first_stories.note(event)
        before, now = shown.pop(event.story_id, None), cards.turning_points(event)
        if live := event.type not in ENDINGS:
            shown[event.story_id] = now
        if live and now != before:
            console.print(cards.card(event, first_stories.followed_by(event)), soft_wrap=False)
        elif updates or event.type == "merged":
            console.print(cards.line(event), soft_wrap=False, no_wrap=True, overflow="ellipsis")

    return show


def _is_device(path: Path) -> bool:
    """Or a pipe, or a name such as /dev/stdout for a file that is open already."""
    return (path.exists() and not path.is_file()) or (path.is_symlink() and path.parts[1:2] in [("dev",), ("proc",)])


def _is_among(path: Path, inputs: list[str | Path | None]) -> bool:
    """Whether it is one of these files, or inside one of these folders."""
    return any(path.resolve().is_relative_to(Path(given).resolve()) for given in inputs if given)


def _head(path: Path | None) -> bytes:
    """In lower case. It is empty where there is no file, or only a pipe."""
    if not (path and path.is_file()):
        return b""
    with path.open("rb") as file:
        return file.read(1024).lstrip().lower()
