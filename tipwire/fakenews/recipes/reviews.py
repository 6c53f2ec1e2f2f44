"""Deceptive reviews: Naive Bayes on words, then with verbs and nouns, then with the share of opinion."""

from tipwire.fakenews.features.bags import Counts
from tipwire.fakenews.features.cues import OpinionShare, VerbsAndNouns
from tipwire.fakenews.features.side_by_side import SideBySide
from tipwire.fakenews.learners.classic import chosen_learner
from tipwire.fakenews.parts import Features
from tipwire.fakenews.recipe import Option, Options, Recipe

_WORDS: dict[str, Option] = {
    "features": 100_000, "ngrams": 1, "stop_words": True, "stem": False, "learner": "bayes", "search": 0
}  # fmt: skip
_TAGS = _WORDS | {"pipeline": "en_core_web_sm"}
_OPINION = _TAGS | {"lexicon": ""}


def _with_tags(options: Options) -> Features:
    return SideBySide(tags=VerbsAndNouns(options.pipeline, options.lang), words=Counts.of(options))


def _with_opinion(options: Options) -> Features:
    return SideBySide(opinion=OpinionShare(options.lexicon), rest=_with_tags(options))


RECIPES = {
    "reviews": Recipe("Unigram Naive Bayes with Laplace smoothing", Counts.of, chosen_learner, _WORDS),
    "reviews-pos": Recipe("reviews, with counts of verbs and nouns", _with_tags, chosen_learner, _TAGS),
    "reviews-opinion": Recipe("reviews-pos, with the share of opinion words", _with_opinion, chosen_learner, _OPINION),
}
