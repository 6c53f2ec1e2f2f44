"""Train the sentiment model on SemEval-2017, with lexicons folded into its weights."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.sparse import csr_array, dok_array, hstack
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, recall_score
from sklearn.preprocessing import normalize

from tipwire import models
from tipwire.core.errors import TipwireError
from tipwire.core.messages import TOKENS
from tipwire.models.linear import Classes
from tipwire.summarize.sentiment import MOODS, NEGATED, features, vote, word_token
from tipwire.training.corpora import Corpora, token_matrix

Lexicon = Iterable[tuple[str, float]]  # words, and how positive each is: about -1 or 1 for a plainly polar one

MIN_POSTS = 3
INVERSE_PENALTY = 0.7
EMOJI = {  # model-written, as the training tweets have none
    1: "😀😃😄😁😊☺🙂😍🥰😘🤗🤩🥳😎❤♥💕💖💗💙💚💛💜👍👏🙌💪🎉🎊✨💯🏆",
    -1: "😞😔😟😕🙁☹😣😖😫😩😢😭😤😠😡🤬😨😰😥😓😱😒🙄😑🤦🤢🤮💔👎🖕💩🤡",
}


def train(corpora: Corpora, path: Path) -> None:
    _fit(*_tweets(corpora, "train"), _lexicons(corpora)).save(path)


def evaluate(corpora: Corpora) -> dict[str, float]:
    """The shipped model's scores on SemEval-2017's test set, which training never reads."""
    model = Classes.load(models.SHIPPED / "en" / models.FILES["sentiment"], MOODS)
    texts, truth = _tweets(corpora, "test2017")
    votes = [vote(model, text) for text in texts]
    recalls = {
        f"{mood}_recall": recall for mood, recall in zip(MOODS, recall_score(truth, votes, average=None), strict=True)
    }
    return {"mean_recall": fmean(recalls.values()), **recalls, "accuracy": accuracy_score(truth, votes)}


def _fit(texts: list[str], votes: list[int], lexicons: csr_array) -> Classes:
    """A post's lexicon totals are linear in its tokens, so their weights fold into those of the tokens."""
    posts = normalize(token_matrix([features(text) for text in texts]))
    common = np.flatnonzero((posts > 0).sum(axis=0) >= MIN_POSTS)
    model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", max_iter=1000)
    model.fit(hstack([posts[:, common], posts @ lexicons], "csr"), votes)
    weights = lexicons @ model.coef_.T[len(common) :]
    weights[common] += model.coef_.T[: len(common)]
    known = np.flatnonzero(weights.any(axis=1))
    return Classes(MOODS, known, weights[known], model.intercept_)


def _lexicons(corpora: Corpora) -> csr_array:
    emoji = [(sign, polarity) for polarity, signs in EMOJI.items() for sign in signs]
    return hstack([_columns([*words, *emoji]) for words in (_hu_liu(corpora), _vader())], "csr")


def _columns(lexicon: Lexicon) -> dok_array:
    """A row a token, with its strength as negative, positive, negated negative or negated positive."""
    polarities = defaultdict(list)
    for word, polarity in lexicon:
        if features(word) == [token := word_token(word.lower())]:  # not a phrase, or an emoticon that gets cut up
            polarities[token].append(polarity)
    columns = dok_array((TOKENS, 4))
    for token, found in polarities.items():
        mean = fmean(found)
        columns[token, int(mean > 0)] = columns[token ^ NEGATED, 2 + (mean > 0)] = abs(mean)
    return columns


def _hu_liu(corpora: Corpora) -> Iterator[tuple[str, float]]:
    for name, polarity in (("negative", -1), ("positive", 1)):
        lines = corpora.path(f"veracity/opinion_lexicon/{name}-words.txt").read_text(encoding="latin-1").splitlines()
        yield from ((line, polarity) for line in lines if line.isalpha())


def _vader() -> Iterator[tuple[str, float]]:
    try:
        lines = (files("vaderSentiment") / "vader_lexicon.txt").read_text(encoding="utf-8").splitlines()
    except ModuleNotFoundError:
        raise TipwireError("training the sentiment model needs VADER's lexicon: pip install vaderSentiment") from None
    for word, rating, *_ in (line.split("\t") for line in lines if line):
        yield word, float(rating) / 2


def _tweets(corpora: Corpora, split: str) -> tuple[list[str], list[int]]:
    rows = [row for row in corpora.rows("sentiment/semeval2017") if row["split"] == split]
    return [row["text"] for row in rows], [MOODS.index(row["label"]) - 1 for row in rows]
