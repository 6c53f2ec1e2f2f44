"""What `--track` keeps."""

from collections.abc import Sequence

from tipwire.errors import TipwireError
from tipwire.ingest.recent import Recent
from tipwire.posts import Post
from tipwire.text import UNSPACED, unaccented, word_set, words


class Tracker:
    """Keeps the posts with all the words of a phrase, and those that follow from a post it lately kept."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self._phrases = [set(map(_bare, words(phrase.lower()))) for phrase in phrases]
        if not all(self._phrases):
            raise TipwireError("--track needs words, not mentions or links, such as --track 'flood,storm surge'")
        self._unspaced = [word for phrase in self._phrases for word in phrase if UNSPACED.search(word)]
        self._kept = Recent()

    def keeps(self, post: Post) -> bool:
        if post.parent not in self._kept and post.edit_of not in self._kept:
            found = self._words_in(post.text)
            if not any(phrase <= found for phrase in self._phrases):
                return False
        self._kept.add(post.id)
        return True

    def _words_in(self, text: str) -> set[str]:
        """Where a script has no spaces, a word may stand anywhere in a run of it."""
        found = set(map(_bare, word_set(text)))
        for run in [word for word in found if not word.isascii() and UNSPACED.search(word)]:
            found.update((word for word in self._unspaced if word in run), map(unaccented, UNSPACED.split(run)))
        return found


def _bare(word: str) -> str:
    return word if word.isascii() or UNSPACED.search(word) else unaccented(word)
