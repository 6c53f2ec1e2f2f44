"""Invented streams of any length, at 6,000 posts a second. Their words, names and authors never stop growing."""

import random
from collections import deque
from datetime import UTC, datetime, timedelta
from itertools import count

from tipwire import DEMO, Deletion, Post, read_posts
from tipwire.core.posts import Profile

RATE = 6000
START = datetime(2026, 5, 4, 12, tzinfo=UTC)
LIVE_EVENTS, NEW_EVENT_EVERY = 300, 500  # posts
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvz" for vowel in "aeiou"]
_NEWS_WORDS = """police officials say confirm report killed injured government minister attack court fire crash rescue
explosion strike president arrested troops storm flood evacuated investigation election protest hospital"""
_NEWS = _NEWS_WORDS.split()


def varied(posts):
    """45% chatter, 33% reports of 300 changing events, 15% reposts and 7% replies, and a deletion to 50 posts."""
    writer = _Writer()
    recent = deque([writer.post(-1, writer.chatter())], 2000)
    events = deque((writer.event() for _ in range(LIVE_EVENTS)), LIVE_EVENTS)
    for number in range(posts):
        if number % NEW_EVENT_EVERY == 0:
            events.appendleft(writer.event())
        kind = writer.pick.random()
        if kind < 0.45:
            post = writer.post(number, writer.chatter())
        elif kind < 0.78:
            post = writer.post(number, writer.report(events[int((LIVE_EVENTS + 1) ** writer.pick.random()) - 1]))
            recent.append(post)
        else:
            post = writer.response(number, writer.pick.choice(recent), repost=kind < 0.93)
        yield post
        if number % 50 == 49:
            yield Deletion(writer.pick.choice(recent).id, post.created_at)


def one_story(posts):
    """Reports of one event, of which a third are reposts and a fifth come from 2,000 regulars."""
    writer, recent = _Writer(), deque(maxlen=200)
    event = writer.event()[:6]
    for number in range(posts):
        if recent and writer.pick.random() < 1 / 3:
            yield writer.response(number, writer.pick.choice(recent), repost=True)
        else:
            recent.append(writer.post(number, writer.report(event)))
            yield recent[-1]


class _Writer:
    def __init__(self):
        self.pick = random.Random(0)
        demo = (post.text for post in read_posts(DEMO) if isinstance(post, Post))
        self._everyday = [word for text in demo for word in text.split() if word.isalpha()]
        self._coined = count(10**6)

    def event(self):
        return [*(_word(next(self._coined)).title() for _ in range(6)), *self.pick.sample(_NEWS, 2)]

    def chatter(self):
        return self._text(self.pick.choices(self._everyday, k=self.pick.randint(3, 9)), rare=4)

    def report(self, event):
        words = [*self.pick.sample(event, 5), *self.pick.sample(_NEWS, 3), *self.pick.choices(self._everyday, k=3)]
        return f"{self._text(words, rare=3)} https://example.com/{self.pick.getrandbits(40):x}"

    def response(self, number, parent, repost):
        if repost:
            return self.post(number, parent.text, repost_of=parent.id, repost_user=parent.user)
        return self.post(number, f"@{parent.user} {self.chatter()}", reply_to=parent.id)

    def post(self, number, text, **fields):
        author = self.pick.randrange(2000 if self.pick.random() < 0.2 else 50_000_000)
        profile = Profile(author % 5000, author % 700, author % 30_000, False, START - timedelta(author % 4000))
        at = START + timedelta(seconds=number / RATE)
        return Post(str(10**18 + number), at, f"user{author}", text, "en", profile=profile, **fields)

    def _text(self, words, rare):
        """The rare words follow Zipf's law over 30 million, so new ones keep coming."""
        words += [_word(int(100 * 300_000 ** self.pick.random())) for _ in range(rare)]
        self.pick.shuffle(words)
        return " ".join(words)


def _word(number):
    return "".join(_SYLLABLES[number // 75**place % 75] for place in range(4) if number >= 75**place)
