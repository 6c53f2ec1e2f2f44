"""Rebuilds and measures the models that `tipwire check` ships with.

Users' texts are seldom as like the training data as a test set is. So each model is calibrated on held-out texts
mixed with harder ones: a corpus that it has not seen, or single sentences.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from operator import add
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tipwire.fakenews import trainer
from tipwire.fakenews.classifier import Classifier, calibrate
from tipwire.fakenews.labelled import Labelled, digests, distinct
from tipwire.training import LEARNT_FROM
from tipwire.training.corpora import (
    CORPORA,
    Corpora,
    bangla_articles,
    constraint_posts,
    fakebr_articles,
    isot_titles,
    pheme_tweets,
)

ISOT_SHARE = 0.7  # of its titles that have a match in length, so that it does not drown the others
NEWS_TWEETS = 6000
HELD_OUT = 0.2

# Tags such as [VIDEO], Reuters' openings and its ": sources", and garbled characters.
_HOUSE_STYLE = re.compile(
    r"[\[(][^\])]*[\])]|^(?:factbox|exclusive|highlights|timeline|breaking(?: news)?|watch|video):"
    r"|: [\w. ]{3,16}$|[^\x00-\x7f]"
)

OPTIONS = {"plain": True, "features": 50_000, "cost": 1.0, "calibration": "none"}
CLAIMS = ("constraint", "isot", "pheme")  # the English corpora that have both labels
MOST_TO_CALIBRATE = 1000  # texts of one test, so that each has an equal say
MOST_UNSEEN = 250  # of each English corpus, which makes about a fifth of the mix
FEWEST_WORDS = 8  # in a single sentence

Test = tuple[Classifier, Labelled]  # a model, and texts that it did not learn from


class Source(NamedTuple):
    train: Labelled
    test: Labelled  # as published, which is how `check` would get them
    originals: Sequence[str] = ()  # of the training texts that were edited


def train(lang: str, corpora: Corpora, path: Path) -> None:
    """The English model leaves out its test sets. The others have fewer texts, and learn from them all."""
    if lang == "en":
        model = _english(sources(corpora))
    elif lang == "pt":
        model = _from_articles(lang, fakebr_articles(corpora))
    else:
        model = _from_articles(lang, bangla_articles(corpora, "validation", "test"))
    model.save(path)


def evaluate(lang: str, corpora: Corpora) -> dict[str, float]:
    held_out = _english_tests(sources(corpora)) if lang == "en" else _article_tests(lang, corpora)
    return {f"{name}: {score}": value for name, test in held_out for score, value in _scores(*test).items()}


def sources(corpora: Corpora) -> dict[str, Source]:
    """The English corpora, split as Constraint's authors did, by title, by event and by account."""
    train, test = (distinct(constraint_posts(corpora, *parts))[0] for parts in (["train", "val"], ["test"]))
    return {
        "constraint": Source(train, test),
        "isot": _isot(isot_titles(corpora)),
        "pheme": _split(distinct(pheme_tweets(corpora))[0]),
        "news": _news_tweets(corpora),
    }


def _isot(titles: Labelled) -> Source:
    """Without the marks that give a label away. A title's group is the title as it was published."""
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


def _english(sources: dict[str, Source]) -> Classifier:
    parts = [sources[name].train.split(HELD_OUT) for name in CLAIMS]
    rests, helds = zip(*filter(None, parts), strict=True)
    trial = _fitted("en", [*rests, sources["news"].train])
    unseen = [(_without(name, sources), _sample(sources[name].train, MOST_UNSEEN)) for name in CLAIMS]
    model = _fitted("en", (source.train for source in sources.values()), [each.test for each in sources.values()])
    model.seen = np.union1d(model.seen, digests(text for source in sources.values() for text in source.originals))
    return _calibrated(model, [*((trial, held) for held in helds), *unseen])


def _english_tests(sources: dict[str, Source]) -> Iterator[tuple[str, Test]]:
    model = _english(sources)
    yield from ((name, (model, source.test)) for name, source in sources.items())
    for name in CLAIMS:
        other = _without(name, sources)
        other.calibration = model.calibration
        yield f"{name}, unseen", (other, sources[name].train + sources[name].test)


def _without(left_out: str, sources: dict[str, Source]) -> Classifier:
    return _fitted("en", (source.train for name, source in sources.items() if name != left_out))


def _from_articles(lang: str, articles: Labelled, tests: Collection[Labelled] = ()) -> Classifier:
    """It also learns from single sentences, which it would otherwise call real far too often."""
    rest, held = articles.split(HELD_OUT) or (articles, articles)
    trial, model = (_fitted(lang, [part, _sentences(part)], tests) for part in (rest, articles))
    return _calibrated(model, [(trial, held), (trial, _sentences(held))])


def _article_tests(lang: str, corpora: Corpora) -> Iterator[tuple[str, Test]]:
    ((articles, tests),) = CORPORA["fakebr" if lang == "pt" else "bangla"].splits(corpora)
    model = _from_articles(lang, articles, tests.values())
    return ((name, (model, test)) for name, test in (tests | {"sentences": _sentences(tests["test"])}).items())


def _sentences(articles: Labelled) -> Labelled:
    """One from each, at random."""
    random, chosen = np.random.default_rng(0), []
    for text in articles.texts:
        found = [part for part in re.split(r"(?<=[.!?।])\s+|\n", text) if len(part.split()) >= FEWEST_WORDS] or [text]
        chosen.append(found[random.integers(len(found))])
    return Labelled(chosen, articles.fake, articles.groups)


def _fitted(lang: str, parts: Iterable[Labelled], tests: Collection[Labelled] = ()) -> Classifier:
    data = reduce(add, parts)
    return trainer.train("wording", data, tests=tests, lang=lang, options=OPTIONS, learnt_from=LEARNT_FROM[lang])


def _calibrated(model: Classifier, held_out: list[Test]) -> Classifier:
    """Only the slope is fitted, by giving each score with its mirror image: unlike texts would shift the boundary."""
    tests = [_sample(test, MOST_TO_CALIBRATE) for _, test in held_out]
    scores = np.concatenate([trial.scores(test.texts) for (trial, _), test in zip(held_out, tests, strict=True)])
    fake = reduce(add, tests).fake
    model.calibration = calibrate(np.append(scores, -scores), np.append(fake, ~fake))
    return model


def _sample(data: Labelled, most: int) -> Labelled:
    return data.take(np.random.default_rng(0).permutation(len(data))[:most])


def _scores(model: Classifier, test: Labelled) -> dict[str, float]:
    scores = trainer.measure([trainer.trial(model, test)])
    names = ("accuracy", "f1", "auc", "calibration_error") if test.fewer else ("accuracy",)
    return {name: scores[name] or 0.0 for name in names}
