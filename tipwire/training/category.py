"""Train the category model. It is the sum of two linear models, which make different mistakes.

One teaches itself from the seed words in `beats.txt` and from accounts that keep to one beat. The other learns from a
transformer, which learns from those and from `beats.csv`: model-labelled posts, by a hash of each text.
"""

from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import normalize

from tipwire import models
from tipwire.core.events import Category
from tipwire.core.messages import TOKENS
from tipwire.language import language
from tipwire.language.gazetteer import Trust, gazetteer
from tipwire.language.tokens import sanitise, terms_of, words
from tipwire.models.linear import Classes
from tipwire.summarize.category import BEATS, beat
from tipwire.training import genres
from tipwire.training.corpora import Corpora, own_table, token_matrix
from tipwire.training.encoder import Encoder

Floats = NDArray[np.float64]

SOURCES: dict[Category, str] = {  # those that neither their group nor their corpus places
    "conflict": "2013_boston_bombings 2013_la_airport_shootings",
    "politics": "nprpolitics abcpolitics cnnpolitics politico thehill",
    "business": "reutersbiz wsjbusiness marketwatch yahoofinance cnnmoney",
    "entertainment": "billboard thr variety",
    "science": "newscientist gizmodo wired verge 2013_russia_meteor",
}
HELD_OUT = {  # a source or two for each beat, which training never reads
    *("2013_spain_train_crash", "2013_alberta_floods", "2013_la_airport_shootings"),
    *("abcpolitics", "wsjbusiness", "timessport", "thr", "gizmodo"),
}
HEADLINES = "headlines"  # the source of those that no account posted: only the teacher reads them
CHECKPOINT = "sentence-transformers/all-MiniLM-L6-v2"
CRISIS_POSTS = 150  # from each, or its place would become a word for disaster
MIN_POSTS = 3
SEED_WEIGHT = 2.0  # added to the seeds at the end, as the corpora seldom use some of them

# Self-training
ROUNDS = 2
MIN_MARGIN = 1.0  # by which a post's best beat must lead, for the post to teach it
INVERSE_PENALTY = 0.5
SOURCE_WEIGHT = 1.5  # of a source's beat in labelling, where a seed word weighs 1
SELF_TAUGHT_WEIGHT = 0.5

# The teacher
TAUGHT = 80_000  # posts
SOURCE_POSTS = 500  # of each beat
SEED_SAY, SOURCE_SAY = 0.3, 0.1  # where a labelled post has 1
TEACHER_INVERSE_PENALTY = 10
TAUGHT_WEIGHT = 0.3


class Example(NamedTuple):
    text: str
    terms: list[int]
    source: str  # an account or a crisis
    beat: Category | None  # that of its source

    @property
    def digest(self) -> str:
        return genres.digest(self.text)


def train(corpora: Corpora, path: Path) -> None:
    examples = [example for example in examples_of(corpora) if example.source not in HELD_OUT]
    posts, seeds = token_matrix([example.terms for example in examples]), _seed_matrix()
    usable = posts.sum(axis=0) >= MIN_POSTS
    usable[_beatless_terms(examples)] = False
    known = np.flatnonzero(usable | seeds.any(axis=1))
    posts, seeds = posts[:, known], seeds[known]
    vectors = normalize(posts.multiply(np.log(len(examples) / posts.sum(axis=0).clip(1))).tocsr())
    weights = SEED_WEIGHT * seeds
    rows = [row for row, example in enumerate(examples) if example.source != HEADLINES]
    weights += SELF_TAUGHT_WEIGHT * _self_taught([examples[row] for row in rows], vectors[rows], posts[rows] @ seeds)
    weights += TAUGHT_WEIGHT * _taught(examples, vectors)
    Classes(BEATS, known, weights, np.zeros(len(BEATS))).save(path)


def evaluate(corpora: Corpora) -> dict[str, float]:
    """How often the shipped model gives one post of a held-out source that source's beat."""
    model = Classes.load(models.SHIPPED / "en" / models.FILES["category"], BEATS)
    hits: dict[str, list[bool]] = {}
    for _, terms, source, truth in examples_of(corpora):
        if source in HELD_OUT and terms:
            hits.setdefault(f"{truth}_recall", []).append(beat(model, dict.fromkeys(terms, 1.0)) == truth)
    recalls = {name: fmean(found) for name, found in sorted(hits.items())}
    return {"mean_recall": fmean(recalls.values()), **recalls}


def english_beat(texts: list[str]) -> Category | None:
    """What the shipped English model makes of these texts together."""
    model = Classes.load(models.SHIPPED / "en" / models.FILES["category"], BEATS)
    return beat(model, {term: float(uses) for term, uses in Counter(chain.from_iterable(map(_terms, texts))).items()})


def _self_taught(examples: list[Example], vectors: csr_array, scores: Floats) -> Floats:
    """Seeds and sources label the clear posts. Each round's model then labels more for the next."""
    hints = SOURCE_WEIGHT * np.array([[example.beat == name for name in BEATS] for example in examples])
    for _ in range(ROUNDS):
        weights = _learn_from_clear(vectors, scores + hints)
        scores = vectors @ weights
    return weights


def _learn_from_clear(vectors: csr_array, scores: Floats) -> Floats:
    """Weights from the posts whose best beat leads by enough. With no intercept, unknown words favour no beat."""
    ranked = np.sort(scores, axis=1)
    clear = np.flatnonzero(ranked[:, -1] - ranked[:, -2] >= MIN_MARGIN)
    model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", fit_intercept=False, max_iter=1000)
    return np.asarray(model.fit(vectors[clear], scores[clear].argmax(axis=1)).coef_.T)


def _taught(examples: list[Example], vectors: csr_array) -> Floats:
    """Weights that give the teacher's scores for the labelled posts, those of disasters, and a sample of the rest."""
    labelled = labels()
    rows = {example.digest: row for row, example in enumerate(examples) if example.terms}
    digests = sorted(
        rows, key=lambda digest: (digest not in labelled and examples[rows[digest]].beat != "disaster", digest)
    )
    chosen = [rows[digest] for digest in digests[:TAUGHT]]
    posts = [examples[row] for row in chosen]
    embedded = _embed([sanitise(post.text) for post in posts])
    scores = _teacher(posts, embedded, labelled).decision_function(embedded)
    return np.asarray(Ridge(fit_intercept=False).fit(vectors[chosen], scores).coef_.T)


def _teacher(posts: list[Example], embedded: NDArray[np.float32], labels: dict[str, int]) -> LogisticRegression:
    """A classifier of the transformer's vectors."""
    seeds = _seeds()
    inputs, beats, says = list(_embed(list(seeds))), list(seeds.values()), [SEED_SAY] * len(seeds)
    taken: Counter[str] = Counter()
    for post, vector in zip(posts, embedded, strict=True):
        if post.digest in labels:
            beats.append(labels[post.digest])
            says.append(1)
        elif post.beat and taken[post.beat] < SOURCE_POSTS:
            taken[post.beat] += 1
            beats.append(BEATS.index(post.beat))
            says.append(SOURCE_SAY)
        else:
            continue
        inputs.append(vector)
    totals = np.bincount(beats, says)
    balance = np.sqrt(totals.mean() / totals)  # halfway to equal classes
    return LogisticRegression(C=TEACHER_INVERSE_PENALTY, max_iter=1000).fit(inputs, beats, says * balance[beats])


def _seeds() -> dict[str, int]:
    """The number of each seed word's beat."""
    seeds: dict[str, int] = {}
    for section in (files("tipwire.training") / "beats.txt").read_text(encoding="utf-8").split("[")[1:]:
        name, listed = section.split("]")
        seeds |= dict.fromkeys(listed.split(), BEATS.index(name))
    return seeds


def _seed_matrix() -> Floats:
    """A row a token, with 1 in the column of the beat that it seeds."""
    matrix = np.zeros((TOKENS, len(BEATS)))
    for word, number in _seeds().items():
        matrix[_terms(word), number] = 1
    return matrix


def labels() -> dict[str, int]:
    return {row["digest"]: BEATS.index(row["beat"]) for row in own_table("beats")}


def _beatless_terms(examples: list[Example]) -> list[int]:
    """Places and numbers. Or all news from Ukraine would be conflict, and all that gives a date a disaster."""
    places = [name for name, entry in gazetteer().names.items() if entry.trust >= Trust.DEMONYM and len(name) > 3]
    numbers = {word for example in examples for word in words(example.text) if word[0].isdigit()}
    return [term for word in (*places, *numbers) if " " not in word for term in _terms(word)]


def _terms(text: str) -> list[int]:
    return terms_of(language("en").tokenise(text))


def _embed(texts: list[str]) -> NDArray[np.float32]:
    """The teacher's unit vector for each text."""
    return np.asarray(normalize(Encoder(CHECKPOINT).of_texts(texts)))


def examples_of(corpora: Corpora) -> Iterator[Example]:
    beats = {source: name for name, sources in SOURCES.items() for source in sources.split()}
    for row in corpora.rows("news_filter/account_timelines"):
        if row["group"].startswith("news"):
            user = row["user"].lower()
            own: Category | None = "sport" if row["group"] == "news_sport" else beats.get(user)
            yield Example(row["text"], _terms(row["text"]), user, own)
    taken: Counter[str] = Counter()
    for corpus in ("crisislex_t26", "crisislex_t6"):
        for row in corpora.rows(f"news_filter/{corpus}"):
            crisis = row["event"].lower()
            if row["label"] in ("Related and informative", "on-topic") and taken[crisis] < CRISIS_POSTS:
                taken[crisis] += 1
                yield Example(row["text"], _terms(row["text"]), crisis, beats.get(crisis, "disaster"))
    for row in corpora.rows("languages/headlines"):
        if row["lang"] == "en":
            yield Example(row["text"], _terms(row["text"]), HEADLINES, None)
    for row in corpora.rows("veracity/isot/titles"):
        if row["label"] != "fake":
            yield Example(row["title"], _terms(row["title"]), HEADLINES, None)
