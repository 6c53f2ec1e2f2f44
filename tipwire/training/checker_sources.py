"""The corpora behind the models that `tipwire check` ships with, and the part that each plays."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tipwire.fakenews.labelled import Labelled, digests, distinct
from tipwire.training.corpora import CORPORA, Corpora, Row, constraint_posts, isot_titles, pheme_tweets

ISOT_SHARE = 0.7  # of its titles that have a match in length, so that it does not drown the others
NEWS_TWEETS, HEADLINES, CHATTER = 6000, 12_000, 4000
GATES_LEARN_FROM = {  # as well as from the corpora of the score
    "en": "outlets' headlines and tweets on the pandemic, brands' and celebrities' tweets, and NTREX",
    "pt": "XLM-T's tweets and NTREX",
    "bn": "BanFakeNews's fakes and NTREX",
}
HELD_OUT = 0.2
FEWEST_WORDS = 8  # in a single sentence
LONGEST_PASSAGE = 12  # texts
PANDEMIC = "COVID-19"
PANDEMIC_NAMES = ("covid", "corona", "pandemic", "vaccin", "virus")
PANDEMIC_TERMS = (*PANDEMIC_NAMES, "cases", "tests", "testing", "quarantin", "isolat", "lockdown", "mask", "hospitaliz")

# Tags such as [VIDEO], Reuters' openings and its ": sources", and garbled characters.
_HOUSE_STYLE = re.compile(
    r"[\[(][^\])]*[\])]|^(?:factbox|exclusive|highlights|timeline|breaking(?: news)?|watch|video):"
    r"|: [\w. ]{3,16}$|[^\x00-\x7f]"
)
_ON_THE_PANDEMIC = re.compile("|".join(PANDEMIC_NAMES), re.IGNORECASE)


class Source(NamedTuple):
    train: Labelled
    test: Labelled  # as published, which is how `check` would get them
    subject: str = ""  # if it has just one
    about: str = ""  # what to call texts like these, if `check` is to answer on them
    scored: bool = False  # whether the score learns from it, as well as the gates
    originals: Sequence[str] = ()  # of the training texts that were edited
    terms: tuple[str, ...] = ()  # that name its subject


def sources(lang: str, corpora: Corpora) -> dict[str, Source]:
    """Each is split as its authors did, or else by pair, event, account or document where it has those."""
    own = {"en": _english, "pt": _portuguese, "bn": _bangla}[lang](corpora)
    translated = list(corpora.rows("languages/ntrex"))
    return own | {"ntrex": _ordinary((row[lang] for row in translated), (row["document"] for row in translated))}


def _english(corpora: Corpora) -> dict[str, Source]:
    """Only Constraint earns answers. ISOT's labels say which site a title is from, and names give that away."""
    train, test = (distinct(constraint_posts(corpora, *parts))[0] for parts in (["train", "val"], ["test"]))
    tweets = list(corpora.rows("news_filter/account_timelines"))
    news = [row for row in tweets if row["group"].startswith("news")]
    chatter = _thinned([row for row in tweets if not row["group"].startswith("news")], CHATTER)
    headlines = _thinned([row for row in corpora.rows("languages/headlines") if row["lang"] == "en"], HEADLINES)
    about = "hoaxes about COVID-19, and health bodies' updates on it"
    return {
        "constraint": Source(train, test, PANDEMIC, about, scored=True, terms=PANDEMIC_TERMS),
        "isot": _isot(isot_titles(corpora)),
        "pheme": Source(*split(distinct(pheme_tweets(corpora))[0]), scored=True),
        "news": _news_tweets(_thinned(news, NEWS_TWEETS)),
        **_pandemic_news(news),
        "headlines": _ordinary((row["text"] for row in headlines), (row["outlet"] for row in headlines)),
        "chatter": _ordinary((row["text"] for row in chatter), (row["user"] for row in chatter)),
    }


def _portuguese(corpora: Corpora) -> dict[str, Source]:
    tweets = (row["text"] for row in corpora.rows("languages/tweets") if row["lang"] == "pt")
    return _articles("fakebr", "articles on Brazilian politics and public life", corpora) | {
        "tweets": _ordinary(tweets)
    }


def _bangla(corpora: Corpora) -> dict[str, Source]:
    hoaxes = [f"{row['headline']}\n{row['content']}" for row in corpora.rows("veracity/bangla/banfakenews_fakes")]
    articles = _articles("bangla", "news articles from Bangladesh, with the headline on the first line", corpora)
    return articles | {"banfakenews": Source(*split(Labelled.of(hoaxes, [True] * len(hoaxes))))}


def _articles(name: str, about: str, corpora: Corpora) -> dict[str, Source]:
    """The score also learns from single sentences, which it would otherwise call real far too often."""
    ((train, tests),) = CORPORA[name].splits(corpora)
    return {
        name: Source(train, tests["test"], name, about, scored=True),
        "sentences": Source(_sentences(train), _sentences(tests["test"]), name, scored=True),
    }


def _isot(titles: Labelled) -> Source:
    """Without the marks that give a label away. A title's group is the title as it was published."""
    edited = Labelled.of((_HOUSE_STYLE.sub(" ", text) for text in titles.texts), titles.fake, titles.texts)
    train, test = split(_matched_in_length(distinct(edited)[0]))
    learnt = titles.take(np.isin(digests(edited.texts), digests(train.texts)))
    published = Labelled.of(map(str, test.groups), test.fake)
    return Source(train, published, scored=True, originals=learnt.texts)


def _news_tweets(rows: list[Row]) -> Source:
    """Without them, a third of ordinary news reads as fake, being unlike Reuters or health bodies."""
    return Source(*split(_real((row["text"] for row in rows), (row["user"] for row in rows))), scored=True)


def _pandemic_news(news: list[Row]) -> dict[str, Source]:
    """True reports on the subject of Constraint's hoaxes, as two corpora so that either half can be left out."""
    rows = [row for row in news if _ON_THE_PANDEMIC.search(row["text"])]
    tweets = _real((row["text"] for row in rows), (row["user"] for row in rows))
    halves = (tweets.take(tweets.group_numbers() % 2 == half) for half in (0, 1))
    return {f"pandemic news {number}": Source(*split(half), PANDEMIC) for number, half in enumerate(halves, 1)}


def _ordinary(texts: Iterable[str], groups: Iterable[Hashable] | None = None) -> Source:
    """With passages made of several, so that the gates do not take every long text for their own kind."""
    train, test = split(_real(texts, groups))
    return Source(train + _passages(train), test + _passages(test))


def _real(texts: Iterable[str], groups: Iterable[Hashable] | None = None) -> Labelled:
    """Taken to be real, as they come from news outlets or claim nothing."""
    listed = list(texts)
    return distinct(Labelled.of(listed, [False] * len(listed), groups))[0]


def _passages(data: Labelled) -> Labelled:
    ends = np.cumsum(np.random.default_rng(0).integers(2, LONGEST_PASSAGE + 1, len(data)))
    return _real(" ".join(data.texts[start:end]) for start, end in pairwise([0, *ends[ends <= len(data)]]))


def _sentences(articles: Labelled) -> Labelled:
    """One from each, at random."""
    random, chosen = np.random.default_rng(0), []
    for text in articles.texts:
        found = [part for part in re.split(r"(?<=[.!?।])\s+|\n", text) if len(part.split()) >= FEWEST_WORDS] or [text]
        chosen.append(found[random.integers(len(found))])
    return Labelled(chosen, articles.fake, articles.groups)


def _matched_in_length(titles: Labelled) -> Labelled:
    """As many fake as real titles of each number of words, since ISOT's fakes are a third longer."""
    lengths, random = np.array([len(text.split()) for text in titles.texts]), np.random.default_rng(0)
    rows = []
    for length in np.unique(lengths):
        fake, real = (np.flatnonzero((lengths == length) & (titles.fake == label)) for label in (True, False))
        count = int(ISOT_SHARE * min(len(fake), len(real)))
        rows += [*random.permutation(fake)[:count], *random.permutation(real)[:count]]
    return titles.take(sorted(rows))


def _thinned(rows: list[Row], about: int) -> list[Row]:
    return rows[:: max(1, len(rows) // about)]


def split(data: Labelled) -> tuple[Labelled, Labelled]:
    """Texts with only one label lose every fifth group."""
    held = data.group_numbers() % round(1 / HELD_OUT) == 0
    return data.split(HELD_OUT) or (data.take(~held), data.take(held))
