"""A story's current toll and severity, from what its reports state. A doubtful figure is left out.

A figure stands once independent sources agree on it. One source is enough only for a small figure, or a small step
from the last. A figure that has been overtaken does not come back by being repeated.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from math import inf
from typing import NamedTuple

from msgspec import Struct

from tipwire.core.events import Severity
from tipwire.core.messages import Member
from tipwire.language import Language
from tipwire.language.figures import Figure

KINDS = ("dead", "injured", "missing", "displaced")
LEAST_NEWS, LEAST_GRAVITY, CLEAR_NEWS = 0.3, 0.15, 0.75  # of a post: to be heard at all, and to be believed alone
SMALL, SMALL_OFFICIAL = 10, 50  # a first figure from one source
FEWEST_DISPLACED = 20  # fewer are someone's own story
STEP = 1.6  # the factor by which one source may raise a figure
SETTLED, SLASH = 6, 3  # only a correction cuts a confirmed death toll from so many sources by such a factor
SAME_FIGURE, SAME_SOURCE, MOST_STATEMENTS = 12, 8, 160  # that a story keeps

# The least figure, or size of a hazard, for each severity. Any lesser one is "medium".
CRITICAL = {"dead": 10, "injured": 100, "missing": 100, "displaced": 50_000, "destruction": 1000, "magnitude": 8}
HIGH = {"dead": 1, "injured": 10, "missing": 5, "displaced": 1000, "destruction": 50, "magnitude": 6.5, "tsunami": 0}


class Statement(Struct, gc=False, array_like=True):
    """A figure or a hazard, as one post gives it."""

    post_id: str
    at: float
    source: str  # the writer or, for a near copy, the writer of what it copies
    kind: str
    count: float
    rough: bool = False  # feared, or only "dozens"
    official: bool = False
    corrects: bool = False
    clear: bool = False  # the post reads like a plain report
    implied: bool = False  # "a man was killed"
    who: str | None = None  # such as "children", if they are not just people


class Current(NamedTuple):
    """The figure of one kind that stands."""

    statement: Statement  # the one that made it stand, or else a plainer report of it
    sources: int
    others: list[int]  # the figures that two sources have newly given since
    history: list[Statement]  # each one that made a figure stand, oldest first


def statements_of(member: Member, language: Language, is_elsewhere: Callable[[str], bool]) -> Iterator[Statement]:
    """Those that may be about the story: not parts of a total, nor of a clause that names another place."""
    post, said = member.post, language.claims(member.post.text)
    if not said.bears_on_toll or (post.is_repost and member.copy):
        return
    news, gravity = 1.0 if member.news is None else member.news, 1.0 if member.gravity is None else member.gravity
    if member.comment or news < LEAST_NEWS or (said.figures and gravity < LEAST_GRAVITY):
        return
    if language.rules and language.rules.sells(post.text):
        return
    at, clear = post.created_at.timestamp(), news >= CLEAR_NEWS and not language.remark(post.text)
    if said.all_found:
        yield Statement(post.id, at, post.writer, "missing", 0, official=True, corrects=True, clear=clear)
    for hazard in () if said.denies else said.hazards:
        yield Statement(post.id, at, post.writer, hazard.kind, hazard.size or 0)
    for figure in _totals(said.figures):
        is_own_story = figure.kind == "displaced" and figure.count < FEWEST_DISPLACED
        compared = language.rules and language.rules.is_comparison(post.text, figure)
        if not (is_own_story or compared or is_elsewhere(figure.clause)):
            rough = bool(figure.vague) or figure.certainty == "estimated"
            official = figure.certainty == "confirmed"
            yield Statement(
                post.id,
                at,
                post.writer,
                figure.kind,
                figure.count,
                rough,
                official,
                figure.corrects,
                clear,
                figure.implied,
                figure.who,
            )


def pruned(statements: list[Statement]) -> list[Statement]:
    """Oldest first, less what is oldest of one source or kind, and the middle of a long run of one figure."""
    runs: defaultdict[tuple[str, float], list[Statement]] = defaultdict(list)
    by_source: defaultdict[tuple[str, str], list[Statement]] = defaultdict(list)
    for statement in sorted(statements, key=_time):
        by_source[statement.kind, statement.source].append(statement)
    for statement in sorted((it for own in by_source.values() for it in own[-SAME_SOURCE:]), key=_time):
        runs[statement.kind, statement.count].append(statement)
    for run in runs.values():
        del run[SAME_FIGURE // 2 : -SAME_FIGURE // 2]
    kept = sorted((statement for run in runs.values() for statement in run), key=_time)
    while len(kept) > MOST_STATEMENTS:
        ((commonest, _),) = Counter(statement.kind for statement in kept).most_common(1)
        kept.remove(next(statement for statement in kept if statement.kind == commonest))
    return kept


def current_figures(statements: list[Statement]) -> dict[str, Current]:
    """By kind."""
    roughness: Counter[tuple[str, float]] = Counter()  # a figure that is mostly feared is so however one post puts it
    for statement in statements:
        roughness[statement.kind, statement.count] += 1 if statement.rough else -1 - statement.official
    exact: defaultdict[str, list[Statement]] = defaultdict(list)
    for statement in sorted(statements, key=_time):
        if statement.kind in KINDS and not statement.rough and roughness[statement.kind, statement.count] < 0:
            exact[statement.kind].append(statement)
    return {kind: current for kind in KINDS if (current := _follow(exact[kind]))}


def severity(statements: list[Statement], figures: dict[str, Current], *, grave: bool) -> Severity:
    """By the figures that stand, and by the hazards and rough figures that two sources reach."""
    sizes = _seconded([each for each in statements if each.rough or each.implied or each.kind not in KINDS])
    sizes |= {kind: current.statement.count for kind, current in figures.items()}
    sizes = {kind: size for kind, size in sizes.items() if size or kind not in KINDS}
    if any(size >= CRITICAL[kind] for kind, size in sizes.items() if kind in CRITICAL):
        return "critical"
    if any(size >= HIGH[kind] for kind, size in sizes.items() if kind in HIGH):
        return "high"
    return "medium" if sizes or grave else "low"


def _totals(figures: tuple[Figure, ...]) -> Iterable[Figure]:
    """The first of each kind."""
    return {figure.kind: figure for figure in reversed(figures) if not figure.partial}.values()


def _follow(statements: list[Statement]) -> Current | None:
    count = _Count()
    for statement in statements:
        count.take(statement)
    return count.current()


class _Count:
    """Follows the figures of one kind through time."""

    def __init__(self) -> None:
        self._history: list[Statement] = []
        self._sources: defaultdict[float, set[str]] = defaultdict(set)  # by figure
        self._lately: defaultdict[float, set[str]] = defaultdict(set)  # since the figure last changed
        self._official: set[float] = set()  # the figures that were confirmed, or given as corrections
        self._old: set[float] = set()  # the figures that were given before it did
        self._clear: dict[float, Statement] = {}  # by figure: its first plain report

    def take(self, statement: Statement) -> None:
        current = self._history[-1].count if self._history else -1
        if current > 2 and self._is_part(statement, self._history[-1]):
            return
        if statement.clear:
            self._clear.setdefault(statement.count, statement)
        self._sources[statement.count].add(statement.source)
        self._lately[statement.count].add(statement.source)
        if statement.official or statement.corrects:
            self._official.add(statement.count)
        if statement.count != current and self._overtakes(statement, current):
            self._stand(statement, current)

    @staticmethod
    def _is_part(statement: Statement, total: Statement) -> bool:
        """After "12 dead", "a man was killed" and "4 journalists killed" count some of them."""
        is_of_others = statement.who not in (None, total.who)
        return statement.implied or (is_of_others and statement.count < total.count and not statement.corrects)

    def _stand(self, statement: Statement, replaced: float) -> None:
        """One source's unconfirmed rise says nothing against the higher figures, which keep their backing."""
        count = statement.count
        is_tentative = count > replaced and len(self._lately[count]) == 1 and count not in self._official
        pending = {higher: sources for higher, sources in self._lately.items() if is_tentative and higher > count}
        self._history.append(statement)
        self._old |= self._sources.keys() - pending.keys()
        self._lately = defaultdict(set, pending)

    def current(self) -> Current | None:
        if not self._history:
            return None
        statement = self._history[-1]
        if not statement.clear:
            statement = self._clear.get(statement.count, statement)
        others = [int(count) for count, sources in self._lately.items() if len(sources) > 1 and count not in self._old]
        return Current(statement, len(self._sources[statement.count]), others, self._history)

    def _overtakes(self, statement: Statement, current: float) -> bool:
        backing = len(self._lately[statement.count])
        lowers = statement.clear and statement.official and statement.count < current
        if statement.corrects and (backing > 1 or lowers):
            return True
        if statement.count > current:
            return self._rises(statement, current, backing)
        return self._falls(statement, current, backing)

    def _rises(self, statement: Statement, current: float, backing: int) -> bool:
        count = statement.count
        if any(earlier.count == count for earlier in self._history):  # it stood once, and fell
            return backing > 1 and (statement.official or current not in self._official)
        if backing > 1:
            return True
        if not statement.clear or statement.implied or count in self._old:
            return False
        if count > self._most_from(statement.source):
            return False
        nearly = [sources for lower, sources in self._lately.items() if max(current, count / STEP - 1) < lower < count]
        if any(sources - {statement.source} for sources in nearly):
            return True
        return (
            count <= current * STEP + 3 if self._history else count <= (SMALL_OFFICIAL if statement.official else SMALL)
        )

    def _most_from(self, source: str) -> float:
        """One source may follow a toll for a while, but not run away with it."""
        own = [earlier for earlier in self._history if earlier.source == source]
        if not own:
            return inf
        backed = [earlier.count for earlier in self._history if self._sources[earlier.count] != {source}]
        return 2 * max(backed, default=own[0].count) + SMALL

    def _falls(self, statement: Statement, current: float, backing: int) -> bool:
        is_settled = current in self._official and len(self._sources[current]) >= SETTLED
        if is_settled and statement.kind == "dead" and statement.count * SLASH <= current:  # it is another event's
            return False
        if statement.count in self._old:  # a stale repeat, unless what overtook it never caught on
            return backing > 3 * len(self._sources[current]) or (backing > 5 and not self._lately.get(current))
        outnumbers = backing > max(len(self._lately.get(current, ())), 1)
        return outnumbers and (statement.official or backing > 2 or statement.count * STEP >= current)


def _seconded(statements: list[Statement]) -> dict[str, float]:
    """For each kind, the highest size that two sources reach."""
    by_source: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for statement in statements:
        sizes = by_source[statement.kind]
        sizes[statement.source] = max(sizes.get(statement.source, 0), statement.count)
    return {kind: sorted(sizes.values())[-2] for kind, sizes in by_source.items() if len(sizes) > 1}


def _time(statement: Statement) -> float:
    return statement.at
