import unicodedata

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils import murmurhash3_32

from tests.fakenews import kit
from tipwire.core.errors import TipwireError
from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.recipes.terms import Counts, Hashed, Tfidf, ngrams, words


def test_vowel_signs_and_conjuncts_survive():
    assert words("কাল, কালি; কুল। শিক্ষা চাঁদ দুঃখ!", "bn") == ["কাল", "কালি", "কুল", "শিক্ষা", "চাঁদ", "দুঃখ"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("সম\u09df", "সম\u09af\u09bc"),
        ("ল\u09cbক", "ল\u09c7\u09beক"),
        ("র\u200d্যাব", "র্যাব"),
        ("হঠা\u09a4\u09cd\u200d", "হঠাৎ"),
        ("২০২৪", "2024"),
    ],
)
def test_two_encodings_are_one_word(one, other):
    assert words(one, "bn") == words(other, "bn")
    assert len(words(one, "bn")) == 1


@pytest.mark.parametrize(
    "forms",
    [
        "ছেলে ছেলেটি ছেলেরা ছেলেদের ছেলেগুলোকে",
        "সরকার সরকারের সরকারকে সরকারও",
        "ঢাকা ঢাকায় ঢাকার ঢাকাতে",
        "দেশ দেশে দেশের দেশগুলোর",
        "লিখছেন লিখেছে লিখলাম লিখবেন",
    ],
)
def test_a_words_forms_share_a_stem(forms):
    assert len(set(words(forms, "bn", stem=True))) == 1


def test_stemming_keeps_short_words_and_conjuncts():
    assert words("মা ঘর বই কেন্দ্র মাটি", "bn", stem=True) == ["মা", "ঘর", "বই", "কেন্দ্র", "মাটি"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_stop_words_go_only_when_asked(form):
    text = unicodedata.normalize(form, "আমরা এবং কয়েকটি নদী")
    assert words(text, "bn", stop_words=True) == ["নদী"]
    assert len(words(text, "bn")) == 4


def test_other_languages():
    assert words("The rooms https://a.example/x were CLEANED", "en", stop_words=True, stem=True) == ["room", "clean"]
    assert words("Não há eleição", "pt") == ["não", "há", "eleição"]
    assert words("東京都 a", "ja") == ["東京", "京都", "a"]
    assert words("Sawubona mhlaba", "zu", stop_words=True, stem=True) == ["sawubona", "mhlaba"]


def test_ngrams():
    assert ngrams(["a", "b", "c"], 5) == ["a", "b", "c", "a b", "b c", "a b c"]


def test_hashes_are_signed_murmur():
    expected = np.zeros(5000)
    for term in ("red", "fox", "ran", "red fox", "fox ran", "red fox ran"):
        code = murmurhash3_32(term)
        expected[abs(code) % 5000] += np.sign(code) / 6**0.5
    assert expected.min() < 0 < expected.max()
    found = Hashed("en", 5000, 3, False, False).transform(["Red fox ran.", ""]).toarray()
    assert found == pytest.approx(np.stack([expected, 0 * expected]))


def test_tfidf_agrees_with_scikit_learn():
    texts, bag = kit.corpus().texts, Tfidf("en", 5000, 2, False, False)
    ours, theirs = bag.fit(texts, None), TfidfVectorizer(analyzer=bag.terms).fit_transform(texts)
    assert (ours @ ours.T).toarray() == pytest.approx((theirs @ theirs.T).toarray())


def test_counts_keep_the_most_widespread_terms():
    bag = Counts("en", 2, 1, False, False)
    bag.fit(["owl owl owl owl fox", "fox hen", "fox hen"], None)
    assert bag.transform(["hen owl hen yak fox"]).toarray().tolist() == [[1, 2]]


def test_texts_without_words_are_refused():
    with pytest.raises(TipwireError, match="no words"):
        Classifier("reviews").fit(["the", "!!"], [True, False])


@pytest.mark.parametrize(
    "options", [{"features": 0}, {"ngrams": 0}, {"ngrams": 99}, {"search": 9999}, {"learner": "x"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(TipwireError, match=next(iter(options))):
        Classifier("hashing", options=options)
