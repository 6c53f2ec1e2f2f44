"""The texts that the English checker learns from, without the marks that give a label away."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tipwire.fakenews.duplicates import digests, distinct
from tipwire.fakenews.labelled import Labelled
from tipwire.training import veracity
from tipwire.training.corpora import Corpora

ISOT_SHARE = 0.7  # of its titles that have a match in length, so that it does not drown the others
NEWS_TWEETS = 6000
HELD_OUT = 0.2

# Tags such as [VIDEO], Reuters' openings and its ": sources", and garbled characters.
_HOUSE_STYLE = re.compile(
    r"[\[(][^\])]*[\])]|^(?:factbox|exclusive|highlights|timeline|breaking(?: news)?|watch|video):"
    r"|: [\w. ]{3,16}$|[^\x00-\x7f]"
)


class Source(NamedTuple):
    train: Labelled
    test: Labelled  # as published, which is how `check` would get them
    originals: Sequence[str] = ()  # of the training texts that were edited


def sources(corpora: Corpora) -> dict[str, Source]:
    """Each corpus, split as Constraint's authors did, by title, by event and by account."""
    train, test = (distinct(veracity.constraint_posts(corpora, *parts))[0] for parts in (["train", "val"], ["test"]))
    return {
        "constraint": Source(train, test),
        "isot": _isot(veracity.isot_titles(corpora)),
        "pheme": _split(distinct(veracity.pheme_tweets(corpora))[0]),
        "news": _news_tweets(corpora),
    }


def _isot(titles: Labelled) -> Source:
    """A title's group is the title as it was published."""
    edited = Labelled.of((_HOUSE_STYLE.sub(" ", text) for text in titles.texts), titles.fake, titles.texts)
    train, test, _ = _split(_matched_in_length(distinct(edited)[0]))
    learnt = titles.take(np.isin(digests(edited.texts), digests(train.texts)))
    return Source(train, Labelled.of(map(str, test.groups), test.fake), learnt.texts)


def _news_tweets(corpora: Corpora) -> Source:
    """Taken to be real. Without them, a third of ordinary news reads as fake, being unlike Reuters or health bodies."""
    rows = [row for row in corpora.rows("news_filter/account_timelines") if row["group"].startswith("news")]
    rows = rows[:: max(1, len(rows) // NEWS_TWEETS)]
    tweets = Labelled.of((row["text"] for row in rows), [False] * len(rows), (row["user"] for row in rows))
    tweets = distinct(tweets)[0]
    held = tweets.group_numbers() % round(1 / HELD_OUT) == 0
    return Source(tweets.take(~held), tweets.take(held))


def _matched_in_length(titles: Labelled) -> Labelled:
    """As many fake as real titles of each number of words, since ISOT's fakes are a third longer."""
    lengths, random = np.array([len(text.split()) for text in titles.texts]), np.random.default_rng(0)
    rows = []
    for length in np.unique(lengths):
        fake, real = (np.flatnonzero((lengths == length) & (titles.fake == label)) for label in (True, False))
        count = int(ISOT_SHARE * min(len(fake), len(real)))
        rows += [*random.permutation(fake)[:count], *random.permutation(real)[:count]]
    return titles.take(sorted(rows))


def _split(data: Labelled) -> Source:
    train, test = data.split(HELD_OUT) or (data, data.take([]))
    return Source(train, test)
