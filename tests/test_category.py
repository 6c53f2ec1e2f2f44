"""A story's category, and the training recipe."""

import gzip
import json
from collections import Counter
from math import hypot

import pytest

from tests.streams import FERRY, RATES
from tipwire import Settings
from tipwire.language import language
from tipwire.language.tokens import terms_of
from tipwire.summarize.category import category
from tipwire.training import category as recipe
from tipwire.training.corpora import Corpora

STORIES = {
    "disaster": FERRY,
    "conflict": ["Rebels shell army base as ceasefire collapses", "Troops return fire after rebels attack base"],
    "politics": ["Prime minister calls early election", "Parliament dissolved ahead of election"],
    "business": RATES,
    "sport": ["What a disaster! United crash out of the cup", "Late goal knocks United out of the cup"],
    "entertainment": ["Singer announces new album and world tour"],
    "science": ["Astronomers find water on a distant planet"],
}


def centroid(*texts):
    counts = Counter(term for text in texts for term in terms_of(language("en").tokenise(text)))
    return {term: count / hypot(*counts.values()) for term, count in counts.items()}


@pytest.mark.parametrize("beat", STORIES)
def test_each_beat_is_recognised(beat):
    assert category(centroid(*STORIES[beat]), language("en")) == beat


def test_no_guess_is_made_without_known_words_or_a_model():
    assert category({}, language("en")) is None
    assert category(centroid("zorp blick frabjous"), language("en")) is None
    assert category(centroid(*FERRY), language("fr")) is None


def test_training_spreads_from_seeds_and_sources_and_skips_held_out_ones(tmp_path):
    news = ["troops zorp", "election blick", "earnings", "album", "telescope"]
    files = {
        "account_timelines": [
            *({"text": text, "group": "news", "user": "wire"} for text in news),
            {"text": "quidditch", "group": "news_sport", "user": "scores"},
            {"text": "football heldout", "group": "news_sport", "user": "TimesSport"},
            {"text": "football advert", "group": "brand", "user": "shop"},
        ],
        "crisislex_t26": [{"text": "frumious", "label": "Related and informative", "event": "flood"}],
        "crisislex_t6": [{"text": "chatter", "label": "off-topic", "event": "flood"}],
    }
    for folder in ("news_filter", "en"):
        (tmp_path / folder).mkdir()
    for name, rows in files.items():
        lines = "\n".join(map(json.dumps, rows * 20))
        (tmp_path / "news_filter" / f"{name}.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    recipe.train(Corpora(tmp_path), tmp_path / "en/category.npz")
    learnt = {"zorp": "conflict", "blick": "politics", "quidditch": "sport", "frumious": "disaster"}
    expected = learnt | dict.fromkeys(["heldout", "advert", "chatter"])
    own = Settings(model_folder=str(tmp_path))
    assert {word: category(centroid(word), language("en", own)) for word in expected} == expected
    assert recipe.evaluate(Corpora(tmp_path)) == {"mean_recall": 1, "sport_recall": 1}
