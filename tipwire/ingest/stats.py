"""What reading found, besides the records themselves."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_PROBLEMS = 20


class Problem(NamedTuple):
    """Something wrong with one record or, where there is no line, with a whole file."""

    file: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}" if self.line else f"{self.file}: {self.cause}"


@dataclass
class ReadStats:
    """Filled in by `read_posts`. But for repeats from another server, it is complete by the first record."""

    files: int = 0
    posts: int = 0
    deletions: int = 0
    repeats: int = 0
    notices: int = 0  # well-formed records that are neither posts nor deletions
    authorless: int = 0
    bad: int = 0
    rounded_ids: int = 0  # posts that were given a new id because a spreadsheet had rounded theirs
    shared_ids: int = 0  # posts that were given a new id because an earlier, different post had theirs
    shared_id: str | None = None  # one such id
    ambiguous_ids: set[str] = field(default_factory=set)  # all of them
    left_out: Counter[str] = field(default_factory=Counter)  # on purpose, by kind, as in "promoted post"
    formats: dict[str, list[str]] = field(default_factory=dict)  # the files read in each way, with any columns
    doubts: list[Problem] = field(default_factory=list)  # about guessed columns
    problems: list[Problem] = field(default_factory=list)  # the first few
    truncated: list[str] = field(default_factory=list)  # compressed files that are cut off or damaged
    skipped: list[Problem] = field(default_factory=list)  # files in a folder that hold no posts, and why
    on_problem: Callable[[Problem], None] | None = None  # called for each of `problems`
    on_progress: Callable[[int, int | None], None] | None = None  # bytes done, and their total if known

    def add_problem(self, problem: Problem) -> None:
        if len(self.problems) < MAX_PROBLEMS:
            self.problems.append(problem)
            if self.on_problem:
                self.on_problem(problem)
