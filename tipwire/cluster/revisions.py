"""Deletions, purges and edits, in live and closed stories alike."""

from msgspec.structs import replace

from tipwire.cluster.ledger import Ledger
from tipwire.cluster.profiles import Profiles
from tipwire.cluster.reporter import Reporter
from tipwire.cluster.roster import Roster
from tipwire.cluster.story import Story
from tipwire.cluster.terms import TermWeights
from tipwire.cluster.vectors import terms_array, vector_of
from tipwire.messages import Member, NewsPost
from tipwire.posts import Post

REMEMBERED = 10_000  # deleted posts that were in a story


class Revisions:
    def __init__(
        self, roster: Roster, profiles: Profiles, terms: TermWeights, reporter: Reporter, ledger: Ledger | None
    ) -> None:
        self._roster = roster
        self._profiles = profiles
        self._terms = terms
        self._reporter = reporter
        self._ledger = ledger
        self.deleted: dict[str, None] = {}  # oldest first

    def bars(self, post: Post) -> bool:
        """Whether a post would bring back deleted words."""
        return post.id in self.deleted or post.repost_of in self.deleted or post.edit_of in self.deleted

    def delete(self, post_id: str, now: float) -> None:
        """A post goes with all that holds its words: its other versions, and their reposts."""
        roster = self._roster
        if post_id in self.deleted or not (post_id in roster.homes or post_id in roster.copies):
            return
        self.deleted[post_id] = None
        if len(self.deleted) > REMEMBERED:
            del self.deleted[next(iter(self.deleted))]
        related = sorted(roster.copies.get(post_id, ()))
        if story := roster.homes.get(post_id):
            related += filter(None, [self._take_out(story, post_id).post.edit_of])
            self._reporter.revised(story, now)
        for other in related:
            self.delete(other, now)

    def purge(self, author: str, now: float) -> None:
        for post_id in self._roster.posts_of(author):
            self.delete(post_id, now)

    def edit(self, item: NewsPost, earlier_id: str, now: float) -> None:
        """The new version takes the earlier one's place and time in its story."""
        story = self._roster.homes[earlier_id]
        earlier = self._take_out(story, earlier_id)
        weights = () if earlier.comment else tuple(self._terms.weigh(terms_array(item.terms)).tolist())
        post = replace(item.post, created_at=earlier.post.created_at)
        member = Member(post, item.terms, item.style, weights, item.news, earlier.comment)
        if not member.comment:
            self._profiles.add(story.slot, *vector_of(member), member.news, story.last_seen)
        if story.closed:
            self._profiles.hide(story.slot)
        self._roster.insert(story, member)
        if self._ledger:
            self._ledger.assign(post.id, story.id)
        self._reporter.revised(story, now)

    def _take_out(self, story: Story, post_id: str) -> Member:
        member = self._roster.withdraw(story, post_id)
        if not member.comment:
            self._profiles.remove(story.slot, *vector_of(member))
        if self._ledger:
            self._ledger.assign(post_id, None)
        return member
