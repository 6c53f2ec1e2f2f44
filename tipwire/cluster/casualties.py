"""Keeps what each story's posts say of casualties and hazards, and gives its toll.

Stories of one topic that are alike and in one place, or that have given the same toll, share their figures.
So none is left with a stale one.
"""

from collections.abc import Container, Iterable, Iterator

from msgspec import Struct

from tipwire.cluster.profiles import Vectoriser
from tipwire.cluster.registry import Registry
from tipwire.cluster.story import Story
from tipwire.cluster.tolls import Current, Statement, current_figures, pruned, severity, statements_of
from tipwire.cluster.topics import Topics
from tipwire.core.events import Count, Excerpt, Severity, Toll
from tipwire.core.memo import StoryMemo
from tipwire.core.messages import MAX_TERMS, Member
from tipwire.language import Language
from tipwire.language.tokens import terms_of

ALIKE = 0.12  # the cosine between two stories that share figures
TELLING = 3  # dead


class Assessment(Struct):
    toll: Toll
    severity: Severity
    steps: dict[str, str]  # by post id: the figures that it made current, in words


class Casualties:
    def __init__(self, registry: Registry, topics: Topics, vectoriser: Vectoriser, language: Language) -> None:
        self._registry = registry
        self._topics = topics
        self._vectoriser = vectoriser
        self._language = language
        self._assessed = StoryMemo(self._assessment)

    def hear(self, story: Story, member: Member) -> None:
        """Take in a post of an opened story."""
        said = self._language.claims(member.post.text)
        if not said.bears_on_toll or any(it.post_id == member.post.id for it in story.statements):
            return
        new = list(statements_of(member, self._language, lambda clause: self._is_elsewhere(clause, story)))
        for statement in new:
            statement.source = self._source(statement, member, story)
        if new:
            story.statements = pruned(story.statements + new)
            story.recount = True

    def forget(self, post_ids: Container[str]) -> list[Story]:
        """Returns the stories that rested on these posts."""
        resting = [
            story for story in self._registry.published() if any(it.post_id in post_ids for it in story.statements)
        ]
        for story in resting:
            story.statements = [statement for statement in story.statements if statement.post_id not in post_ids]
        return resting

    def recount(self, story: Story) -> list[Story]:
        """Pool the figures of a story and its kin. Returns those whose toll or severity has changed."""
        story.recount = False
        kin = [story, *self._kin(story)]
        if len(kin) > 1:
            shared = {(it.post_id, it.kind): it for each in kin for it in each.statements}
            for each in kin:
                told = {statement.kind for statement in each.statements}
                kinds = {kind for kind in told if _may_borrow(kind, each.statements, shared.values())}
                borrowed = [statement for statement in shared.values() if statement.kind in kinds]
                each.statements = pruned(borrowed + [it for it in each.statements if it.kind not in kinds])
        return [each for each in kin if _summary(self.assess(each)) != each.assessed]

    def assess(self, story: Story) -> Assessment:
        if not story.statements:
            return Assessment(Toll(), "medium" if story.grave else "low", {})
        held = [statement for statement in story.statements if statement.post_id in self._registry.homes]
        return self._assessed(story.id, held, story.grave)

    def _assessment(self, statements: list[Statement], grave: bool) -> Assessment:
        figures = current_figures(statements)
        steps: dict[str, str] = {}
        for kind, current in figures.items():
            for step in current.history:
                words = f"{int(step.count):,} {kind}"
                steps[step.post_id] = f"{steps[step.post_id]}, {words}" if step.post_id in steps else words
        toll = Toll(**{kind: self._count(current) for kind, current in figures.items()})
        return Assessment(toll, severity(statements, figures, grave=grave), steps)

    def publish(self, story: Story) -> Assessment:
        assessment = self.assess(story)
        story.assessed = _summary(assessment)
        return assessment

    def _kin(self, story: Story) -> Iterator[Story]:
        profiles = self._topics.story_profiles
        for slot in () if story.closed else self._topics.of(story).stories:
            other = self._registry[slot] if profiles.opened[slot] and slot != story.slot else None
            if other and other.statements and (profiles.likeness(story.slot, slot) >= ALIKE or _agree(story, other)):
                yield other

    def _count(self, current: Current) -> Count:
        post_id, count = current.statement.post_id, int(current.statement.count)
        post = self._registry.homes[post_id].members[post_id].post
        stated = [count, *current.others]
        return Count(count, Excerpt.of(post), current.sources, (min(stated), max(stated)) if current.others else None)

    def _source(self, statement: Statement, member: Member, story: Story) -> str:
        for earlier in story.statements:
            same = (earlier.kind, earlier.count) == (statement.kind, statement.count)
            if same and (original := story.members.get(earlier.post_id)) and member.copies(original):
                return earlier.source
        return statement.source

    def _is_elsewhere(self, clause: str, story: Story) -> bool:
        terms = tuple(terms_of(self._language.tokenise(clause))[:MAX_TERMS])
        return self._topics.story_profiles.is_elsewhere(self._vectoriser.places_in(terms), story.slot)


def _may_borrow(kind: str, own: list[Statement], shared: Iterable[Statement]) -> bool:
    """One source's passing "officer killed" does not make a story about a toll, unless that is of one."""
    told = [statement for statement in own if statement.kind == kind]
    if not all(it.implied for it in told) or len({it.source for it in told}) > 1:
        return True
    current = current_figures([it for it in shared if it.kind == kind]).get(kind)
    return current is not None and current.statement.count == 1


def _agree(one: Story, other: Story) -> bool:
    """Whether they have given the same death toll, which few separate events would."""
    ours, theirs = ({it.count for it in story.statements if it.kind == "dead"} for story in (one, other))
    return any(count >= TELLING for count in ours & theirs)


def _summary(assessment: Assessment) -> str:
    """What readers must hear of at once if it changes."""
    counts = {kind: count.count for kind, count in assessment.toll.counts().items()}
    return f"{assessment.severity} {counts}"
