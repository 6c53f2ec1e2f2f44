"""Which story each post ended in. It grows with the input, so only a replay that asks for it keeps one."""


class Ledger:
    def __init__(self) -> None:
        self._stories: dict[str, str | None] = {}
        self._successors: dict[str, str] = {}

    def enter(self, post_ids: list[str]) -> None:
        """List posts before they are filtered, so that those that are dropped have a row too."""
        for post_id in post_ids:
            self._stories.setdefault(post_id)

    def assign(self, post_id: str, story_id: str | None) -> None:
        self._stories[post_id] = story_id

    def merge(self, story_id: str, into: str) -> None:
        self._successors[story_id] = into

    def assignments(self) -> dict[str, str | None]:
        """Each post's story after all merges, or None for a post in no story."""
        final: dict[str | None, str] = {}
        for story_id, into in reversed(self._successors.items()):
            final[story_id] = final.get(into, into)
        return {post_id: final.get(story_id, story_id) for post_id, story_id in self._stories.items()}
