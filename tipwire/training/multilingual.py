"""Trains the models that serve every language: a filter, a gravity, a category and a mood, and the subwords' vectors.

A teacher, a multilingual transformer with a linear head, learns from a few thousand labels and scores many more posts.
A student learns those scores as a weight for each subword. It starts from the teacher's vector for each, so that it
can read words, and languages, that no post has shown it.

The teacher is paraphrase-multilingual-MiniLM-L12-v2. It knows no Bengali, which therefore rests on the model-written
posts of `written.csv`. Training takes half a CPU hour.
"""

import gzip
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import logit
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.preprocessing import StandardScaler

from tipwire import models
from tipwire.core.messages import TERMS, TOKENS
from tipwire.core.posts import Post
from tipwire.fakenews.parts import needing
from tipwire.ingest import read_posts
from tipwire.language import SUPPORTED, language
from tipwire.language.subwords import subwords, vocabulary
from tipwire.language.tokens import sanitise
from tipwire.models.linear import Classes, Weights
from tipwire.models.vectors import SubwordVectors
from tipwire.summarize.category import BEATS, beat_of_texts
from tipwire.summarize.sentiment import MOODS, vote
from tipwire.training import category, genres, news
from tipwire.training.corpora import Corpora, own_table, token_matrix
from tipwire.training.encoder import Encoder, Vectors
from tipwire.training.news import Floats
from tipwire.training.sentiment import EMOJI

CHECKPOINT = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
HEADLINES, MOOD_TWEETS = 2500, 600  # of each language, for the teacher to read
SOURCE_POSTS = 40  # of each crisis, and of each account that keeps to one beat
SAY = {"stream": 2.0, "written": 2.0, "tweets": 1.0, "labelled": 0.5, "headlines": 0.5}  # of a post from each source
LABEL_SHARE = 0.7  # of a labelled post's target; the rest is the teacher's
HEADLINE_SCORE, HEADLINE_SHARE = 0.85, 0.4  # likewise: that an outlet published it is a weak label
BAYES_SHARE = 0.3  # of a subword's first weight; the rest is from its vector
TEACHER_INVERSE_PENALTY, VECTOR_PENALTY, SUBWORD_PENALTY = 0.003, 3.0, 2.0
LEAST_USES = 2
LEVELS = 128  # of a weight from 0 to 1: rounded, the files compress well
LEAST_NEWS_POSTS = 5  # in a language, for it to be scored alone

IDF_POSTS = 10_000  # the corpus counts as so many, against those of a stream
FEW_POSTS = 1000  # shares among fewer are discounted

WIDTH = 160  # of the shipped vectors
WHITENING = 0.25
COMMONEST, RAREST = -7.0, -13.5  # a subword weighs nothing from this log-probability up, and no more from this down

_REPORTS = genres.GENRES.index("soft report") + 1  # the first genres


class Lesson(NamedTuple):
    text: str
    lang: str
    source: str  # a key of SAY
    genre: int | None = None
    beat: int | None = None


def train(corpora: Corpora, folder: Path) -> None:
    folder.mkdir()
    encoder = Encoder(CHECKPOINT)
    lessons = _lessons(corpora)
    texts = [lesson.text for lesson in lessons]
    says = np.array([SAY[lesson.source] for lesson in lessons])
    embedded = _embedded(encoder, texts)
    vectors = _subword_vectors(encoder)

    genre_odds = _taught(embedded, [lesson.genre for lesson in lessons], says)
    scores = genre_odds @ np.array(list(news.NEWS.values()))
    is_headline = np.array([lesson.source == "headlines" for lesson in lessons])
    scores[is_headline] += HEADLINE_SHARE * (HEADLINE_SCORE - scores[is_headline])
    student = Student(vectors, texts, says)
    student.weights(scores).save(folder / models.FILES["filter"])
    student.weights(genre_odds @ np.array(list(news.GRAVITY.values()))).save(folder / models.FILES["gravity"])

    is_report = genre_odds[:, :_REPORTS].sum(axis=1)
    beat_odds = _taught(embedded, [lesson.beat for lesson in lessons], says)
    Student(vectors, texts, says * is_report).classes(BEATS, beat_odds).save(folder / models.FILES["category"])

    posts = [lesson.text for lesson in lessons if lesson.source in ("stream", "written")]
    _mood(corpora, encoder, vectors, posts).save(folder / models.FILES["sentiment"])

    reports = [lesson for lesson, chance in zip(lessons, is_report, strict=True) if chance > 0.5]
    _shipped_vectors(vectors, reports).save(folder / models.VECTORS)
    _idf(corpora, lessons).save(folder / models.FILES["idf"])
    (folder / models.SUBWORDS).write_bytes(gzip.compress(_sentencepiece_model(), mtime=0))


def evaluate(corpora: Corpora) -> dict[str, float]:
    """The shipped models, on posts that no training read."""
    return _filter_scores(corpora) | _mood_scores(corpora) | _category_scores(corpora)


class Student:
    """Fits scores of these texts: by their subwords' vectors, and then by the subwords themselves."""

    def __init__(self, vectors: Vectors, texts: list[str], says: Floats) -> None:
        self._vectors = vectors
        self._says = says
        self._posts = list(map(subwords, texts))
        self._subwords = news.scaled_matrix(self._posts, paired=False)[:, : len(vectors)]

    def weights(self, scores: Floats) -> Weights:
        """Naive Bayes has its share wherever a subword was seen."""
        targets = logit(scores)
        first = (1 - BAYES_SHARE) * self._by_vectors(targets) + BAYES_SHARE * self._by_bayes(scores)
        features = news.scaled_matrix(self._posts, paired=True)
        weights, constant = self._corrected(first, features, targets)
        return Weights(weights[:TOKENS], float(constant), weights[TOKENS:] * np.float32(news.PAIR_SCALE), subwords=True)

    def classes(self, names: tuple[str, ...], probabilities: Floats) -> Classes:
        """Its scores are rough probabilities."""
        weights, constants = self._corrected(self._by_vectors(probabilities), self._subwords, probabilities)
        return Classes(names, np.arange(len(weights)), weights, constants, subwords=True)

    def _by_vectors(self, targets: Floats) -> Floats:
        model = Ridge(VECTOR_PENALTY).fit(self._subwords @ self._vectors, targets, self._says)
        return np.asarray(self._vectors @ model.coef_.T)

    def _by_bayes(self, scores: Floats) -> Floats:
        log_odds = news.bayes(self._subwords.sign(), scores, self._says) * (self._subwords.sum(axis=0) > 0)
        slope = LinearRegression().fit((self._subwords @ log_odds)[:, None], logit(scores), self._says).coef_[0]
        return np.asarray(slope * log_odds)

    def _corrected(self, first: Floats, features: csr_array, targets: Floats) -> tuple[NDArray[np.float32], Floats]:
        used = np.flatnonzero(features.sign().sum(axis=0) >= LEAST_USES)
        errors = targets - self._subwords @ first
        correction = Ridge(SUBWORD_PENALTY, solver="sparse_cg").fit(features[:, used], errors, self._says)
        weights = np.zeros((features.shape[1], *first.shape[1:]), np.float32)
        weights[: len(first)] = first
        weights[used] += correction.coef_.T
        return np.round(weights * np.float32(LEVELS)) / np.float32(LEVELS), correction.intercept_


def _taught(embedded: Vectors, labels: list[int | None], says: Floats) -> Floats:
    """Each post's probability of each class, by the teacher and by its own label if it has one."""
    rows = [row for row, label in enumerate(labels) if label is not None]
    known = np.array([labels[row] for row in rows])
    teacher = LogisticRegression(C=TEACHER_INVERSE_PENALTY, max_iter=1000)
    teacher.fit(embedded[rows], known, np.maximum(says[rows], 1))
    probabilities: Floats = teacher.predict_proba(embedded)
    probabilities[rows] *= 1 - LABEL_SHARE
    probabilities[rows, known] += LABEL_SHARE
    return probabilities


def _mood(corpora: Corpora, encoder: Encoder, vectors: Vectors, posts: list[str]) -> Classes:
    """The teacher passes the labels on to the languages that have none."""
    tweets, shown = _tweets(corpora, "train"), _some_tweets(corpora)
    embedded = _embedded(encoder, [text for _, text, _ in shown] + posts)
    labels = [*(mood for _, _, mood in shown), *[None] * len(posts)]
    taught = _taught(embedded, labels, np.ones(len(labels)))[len(shown) :]
    tweets += [("", sign, 1 + polarity) for polarity, signs in EMOJI.items() for sign in signs]
    targets = np.vstack([taught, np.eye(len(MOODS))[[mood for _, _, mood in tweets]]])
    texts = posts + [text for _, text, _ in tweets]
    return Student(vectors, texts, np.ones(len(texts))).classes(MOODS, targets)


def _embedded(encoder: Encoder, texts: list[str]) -> Vectors:
    return np.asarray(StandardScaler().fit_transform(encoder.of_texts(list(map(genres.plain, texts)))))


def _subword_vectors(encoder: Encoder) -> Vectors:
    """What the teacher makes of each subword alone, beside the vector with which it begins to read it."""
    pieces = vocabulary().id_to_piece(list(range(len(vocabulary()))))
    halves = [half - half.mean(axis=0) for half in (encoder.of_subwords(pieces), encoder.inputs(pieces))]
    return np.hstack([half / np.sqrt(np.square(half).sum(axis=1).mean()) for half in halves])


def _shipped_vectors(vectors: Vectors, reports: list[Lesson]) -> SubwordVectors:
    """Fewer numbers for each subword, weighted by its rarity; and the direction that is usual in each language."""
    rarity = np.clip(COMMONEST - np.array(vocabulary().get_score(list(range(len(vectors))))), 0, COMMONEST - RAREST)
    reduction = PCA(WIDTH, svd_solver="covariance_eigh").fit(vectors)
    reduced = rarity[:, None] * reduction.transform(vectors) / reduction.explained_variance_**WHITENING
    usual = {lang: np.zeros(WIDTH) for lang in SUPPORTED}
    for report in reports:
        usual[report.lang] += reduced[subwords(report.text)].sum(axis=0)
    return SubwordVectors.of(reduced, usual)


def _idf(corpora: Corpora, lessons: list[Lesson]) -> Weights:
    """One table for all the languages: each term is as common as it is in the language that uses it most."""
    texts = {(lesson.lang, lesson.text) for lesson in lessons}
    texts.update((row["lang"], row["text"]) for row in corpora.rows("languages/headlines"))
    texts.update((lang, text) for lang, text, _ in _tweets(corpora, "train") if lang != "hi")  # which is romanised
    shares = np.zeros(TOKENS, np.float32)
    for code in SUPPORTED[1:]:
        posts = [language(code).tokenise(text) for lang, text in texts if lang == code]
        uses = token_matrix(posts).sum(axis=0)
        uses[TERMS:] = uses[uses < LEAST_USES] = 0
        shares = np.maximum(shares, uses / max(len(posts), FEW_POSTS))
    return Weights(IDF_POSTS * shares, IDF_POSTS)


def _sentencepiece_model() -> bytes:
    with needing("neural"):
        from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(CHECKPOINT, "sentencepiece.bpe.model")).read_bytes()


def _lessons(corpora: Corpora) -> list[Lesson]:
    """Each text once, without those that begin as a post of the test set does."""
    tested = {_beginning(row["text"]) for row in corpora.rows("languages/news_test")}
    by_text = {lesson.text: lesson for lesson in _all_lessons(corpora)}
    return [lesson for text, lesson in by_text.items() if _beginning(text) not in tested]


def _beginning(text: str) -> str:
    return re.sub(r"\W", "", sanitise(text).lower())[:40]


def _all_lessons(corpora: Corpora) -> Iterator[Lesson]:
    taken: Counter[str] = Counter()
    for text, _, source, source_beat in category.examples_of(corpora):
        if source_beat and taken[source] < SOURCE_POSTS:
            taken[source] += 1
            yield Lesson(text, "en", "labelled", beat=BEATS.index(source_beat))
    genre_of, beat_of = genres.labels(), category.labels()
    for example in genres.all_examples(corpora):
        if (digest := example.digest) in genre_of or digest in beat_of:
            yield Lesson(example.text, "en", "labelled", genre_of.get(digest), beat_of.get(digest))
    for post in read_posts([corpora.path("streams/raw_v1"), corpora.path("streams/raw_2021")]):
        if isinstance(post, Post) and post.lang in SUPPORTED and post.lang != "en":
            yield Lesson(post.text, post.lang, "stream", genre_of.get(genres.digest(post.text)))
    headlines = {(row["lang"], genres.digest(row["text"]), row["text"]) for row in corpora.rows("languages/headlines")}
    for lang, own in groupby(sorted(headlines), itemgetter(0)):
        if lang != "en":
            yield from (Lesson(text, lang, "headlines") for _, _, text in islice(own, HEADLINES))
    yield from (Lesson(text, lang, "tweets") for lang, text, _ in _some_tweets(corpora) if lang not in ("en", "hi"))
    for row in own_table("written"):
        beat = BEATS.index(row["beat"]) if row["beat"] else None
        yield Lesson(row["text"], row["lang"], "written", genres.GENRES.index(row["genre"]), beat)


def _tweets(corpora: Corpora, split: str) -> list[tuple[str, str, int]]:
    """The language, text and mood of each. They come by language, and shuffled within it."""
    rows = [row for row in corpora.rows("languages/tweets") if row["split"] == split]
    rows.sort(key=lambda row: (row["lang"], genres.digest(row["text"])))
    return [(row["lang"], row["text"], MOODS.index(row["sentiment"])) for row in rows]


def _some_tweets(corpora: Corpora) -> list[tuple[str, str, int]]:
    """As many as the teacher has time for."""
    by_language = groupby(_tweets(corpora, "train"), itemgetter(0))
    return [tweet for _, own in by_language for tweet in islice(own, MOOD_TWEETS)]


def _filter_scores(corpora: Corpora) -> dict[str, float]:
    model = Weights.load(models.MULTILINGUAL / models.FILES["filter"])
    rows = [row for row in corpora.rows("languages/news_test") if row["lang"] != "en"]
    scores = np.array([model.probability(subwords(row["text"])) for row in rows])
    is_news, langs = np.array([row["label"] == "news" for row in rows]), np.array([row["lang"] for row in rows])
    scored = [lang for lang in SUPPORTED if is_news[langs == lang].sum() >= LEAST_NEWS_POSTS]
    each = {f"filter_auc_{lang}": roc_auc_score(is_news[langs == lang], scores[langs == lang]) for lang in scored}
    return {"filter_auc": roc_auc_score(is_news, scores), **each}


def _mood_scores(corpora: Corpora) -> dict[str, float]:
    """Mean recall, of which chance has a third."""
    model = Classes.load(models.MULTILINGUAL / models.FILES["sentiment"], MOODS)
    scores = {}
    for lang, tweets in groupby(_tweets(corpora, "test"), itemgetter(0)):
        truth, votes = zip(*((mood - 1, vote(model, text)) for _, text, mood in tweets), strict=True)
        scores[f"mood_recall_{lang}"] = recall_score(truth, votes, average="macro")
    del scores["mood_recall_en"]  # which has a model of its own
    return scores


def _category_scores(corpora: Corpora) -> dict[str, float]:
    """How often an NTREX article gets the category of its English original, and its title's mean news score."""
    model = Classes.load(models.MULTILINGUAL / models.FILES["category"], BEATS)
    news_model = Weights.load(models.MULTILINGUAL / models.FILES["filter"])
    articles = [
        list(islice(rows, 6)) for _, rows in groupby(corpora.rows("languages/ntrex"), lambda row: row["document"])
    ]
    originals = [category.english_beat([row["en"] for row in rows]) for rows in articles]
    scores: dict[str, Any] = {}
    for lang in SUPPORTED[1:]:
        found = [beat_of_texts(model, [row[lang] for row in rows]) for rows in articles]
        scores[f"category_agrees_{lang}"] = np.mean([a == b for a, b in zip(originals, found, strict=True) if a])
        scores[f"title_score_{lang}"] = np.mean([news_model.probability(subwords(rows[0][lang])) for rows in articles])
    return scores
