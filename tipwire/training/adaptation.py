"""Adapts the filter to a desk's own labelled posts, or gives a new language one."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import expit, log_expit, logit
from sklearn.metrics import roc_auc_score

from tipwire import models
from tipwire.core.errors import TipwireError
from tipwire.core.files import replacement, writing
from tipwire.core.settings import Settings
from tipwire.fakenews.labelled import Labelled, distinct
from tipwire.ingest import Paths, listed
from tipwire.ingest.records import Row
from tipwire.language import language, language_code
from tipwire.language.detection import UNKNOWN, languages_of
from tipwire.language.subwords import shipped_vectors, subwords
from tipwire.models.linear import Weights
from tipwire.training.news import Floats, scaled_matrix
from tipwire.training.text_models import HOLDOUT, label_list, plain_label, read_rows

FEWEST = 10  # posts of each kind
PENALTY = 0.05  # on the square of each change of weight
VECTOR_SCALE = 2.0  # how freely a subword's change spreads to those of like meaning

_NEWS = {"news", "1", "yes", "y", "true", "relevant", "on-topic", "on topic", "keep"}
_NOT_NEWS = {
    *("not news", "not_news", "non-news", "0", "no", "n", "false", "irrelevant", "not relevant", "off-topic"),
    *("off topic", "drop", "other", "talk", "chatter", "noise", "spam"),
}


def train_filter(
    data: Paths,
    *,
    out: str | os.PathLike[str] = "models",
    lang: str | None = None,
    news: str | Collection[str] = (),
    columns: Mapping[str, str] | None = None,
    holdout: float = HOLDOUT,
    seed: int = 0,
    on_warning: Callable[[str], None] = lambda _: None,
) -> dict[str, Any]:
    """Write `out/LANG/filter.npz`, which learns from all the rows. The scores are of one that saw none of `holdout`."""
    if not 0 <= holdout < 1 or seed < 0:
        raise TipwireError("--holdout is a share, from 0 to under 1, and --seed is 0 or more")
    posts = _labelled(read_rows(listed(data), columns or {}, on_warning), news)
    code = _language(posts.texts, lang, on_warning)
    start = language(code).weights("filter") or Weights.load(models.MULTILINGUAL / models.FILES["filter"])
    tokenise = subwords if start.subwords else language(code).tokenise
    found: dict[str, Any] = {"lang": code, "posts": len(posts), "news": int(posts.fake.sum())}
    if holdout:
        found |= _gain(start, posts, tokenise, holdout, seed, on_warning)
    path = Path(out, code, models.FILES["filter"])
    _save(adapted(start, list(map(tokenise, posts.texts)), posts.fake), path)
    return found | {"model": str(path)}


def adapted(start: Weights, posts: list[list[int]], is_news: NDArray[np.bool_]) -> Weights:
    """Logistic regression for the changes of weight, so that what the labels do not touch stays as it was."""
    tokens = scaled_matrix(posts, paired=False)
    used = np.flatnonzero(tokens.sum(axis=0))
    vectors = _vectors() if start.subwords else np.zeros((0, 0), np.float32)
    features = hstack([tokens[:, used], csr_array(tokens[:, : len(vectors)] @ vectors)], format="csr")
    changes = _fit(features, logit(_scores(start, posts).clip(1e-4, 1 - 1e-4)), is_news)
    weights = start.tokens.copy()
    weights[used] += changes[: len(used)]
    weights[: len(vectors)] += vectors @ changes[len(used) :]
    return Weights(weights, start.constant, start.pairs, start.subwords)


def _fit(features: csr_array, log_odds: Floats, is_news: NDArray[np.bool_]) -> Floats:
    """The two kinds weigh the same, however few the news is."""
    signs = np.where(is_news, 1.0, -1.0)
    says = 0.5 / np.where(is_news, is_news.mean(), 1 - is_news.mean())

    def loss(changes: Floats) -> tuple[float, Floats]:
        margins = signs * (log_odds + features @ changes)
        slope = features.T @ (-signs * says * expit(-margins)) + PENALTY * changes
        return -says @ log_expit(margins) + PENALTY / 2 * changes @ changes, slope

    return np.asarray(minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x)


def _gain(
    start: Weights,
    posts: Labelled,
    tokenise: Callable[[str], list[int]],
    holdout: float,
    seed: int,
    warn: Callable[[str], None],
) -> dict[str, Any]:
    split = posts.split(holdout, seed)
    if split is None:
        raise TipwireError("no split of the groups leaves news and other posts on both sides: use --holdout 0")
    learn, test = split
    model = adapted(start, list(map(tokenise, learn.texts)), learn.fake)
    tested = list(map(tokenise, test.texts))
    found: dict[str, Any] = {"held_out": len(test)}
    for suffix, scores in {"_before": _scores(start, tested), "": _scores(model, tested)}.items():
        may_start = scores >= Settings().min_news_to_start
        found[f"auc{suffix}"] = round(float(roc_auc_score(test.fake, scores)), 3)
        found[f"news_may_start{suffix}"] = round(float(may_start[test.fake].mean()), 3)
        found[f"other_may_start{suffix}"] = round(float(may_start[~test.fake].mean()), 3)
    if test.fewer < FEWEST:
        warn(f"the held-out rows have only {test.fewer} of one kind, so the scores say little: label more posts")
    if found["auc"] < found["auc_before"]:
        warn("on the held-out rows it is worse than the shipped filter: label more posts before you use it")
    return found


def _scores(model: Weights, posts: list[list[int]]) -> Floats:
    return np.array([model.probability(tokens) for tokens in posts])


def _vectors() -> NDArray[np.float32]:
    shipped = shipped_vectors()
    vectors = shipped.levels * shipped.scales.astype(np.float32)[:, None]
    return np.asarray(vectors * (VECTOR_SCALE / np.linalg.norm(vectors, axis=1).mean()))


def _labelled(rows: list[Row], named: str | Collection[str]) -> Labelled:
    """Each text once. The class that `Labelled` calls fake is here the news."""
    counts = Counter(plain_label(row.label) for row in rows)
    wanted = set(map(plain_label, ",".join([named] if isinstance(named, str) else named).split(","))) - {""}
    if absent := wanted - counts.keys():
        raise TipwireError(f"--news: no post has the label {min(absent)!r}; the labels are {label_list(counts)}")
    if not wanted and counts.keys() - _NEWS - _NOT_NEWS:
        raise TipwireError(f"say which labels mean news, with --news LABEL: the labels are {label_list(counts)}")
    is_news = (plain_label(row.label) in (wanted or _NEWS) for row in rows)
    posts, _ = distinct(Labelled.of((row.text for row in rows), is_news, (row.group or None for row in rows)))
    if posts.fewer < FEWEST:
        have = f"{posts.fake.sum():,} and {(~posts.fake).sum():,}"
        raise TipwireError(f"a filter needs {FEWEST} different news posts and {FEWEST} others, and there are {have}")
    return posts


def _language(texts: Iterable[str], given: str | None, warn: Callable[[str], None]) -> str:
    detected = [*languages_of(list(texts)), UNKNOWN][0]
    if not given and detected == UNKNOWN:
        raise TipwireError("the language of the posts is unclear: name it with --lang")
    code = language_code(given) if given else detected
    if detected not in (code, UNKNOWN):
        warn(f"the posts seem to be in {detected}, and the filter will serve {code}")
    return code


def _save(model: Weights, path: Path) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacement(path) as partial, partial.open("wb") as file:
            model.save(file)
