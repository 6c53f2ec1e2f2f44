import pytest
from hypothesis import given
from hypothesis import strategies as st

from tipwire.core.messages import TOKENS
from tipwire.language import Language, language
from tipwire.language.tokens import links, sanitise, terms_of, words


def terms(text, lang="en"):
    return terms_of(language(lang).tokenise(text))


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("RT @wire: Floods hit Kerala https://t.co/x1 😱", "flood hit kerala"),
        ("#PrayForNYC2012", "pray nyc 2012"),
        ("@harbour-gazette.bsky.social @ana@my-host.example Floods @wire-Kerala", "flood kerala"),
        ("fire&amp;smoke", "fire smoke"),
        ("The U.S. didn't sign Obama's deal", "U.S. sign obama deal"),
        ("Valparaíso 𝐪𝐮𝐚𝐤𝐞", "valparaiso quake"),
        ("storm storms STORM", "storm"),
    ],
)
def test_spellings_of_one_thing_give_the_same_terms(text, same):
    assert terms(text) == terms(same)
    assert len(terms(text)) == len(same.split())


def test_a_decimal_is_one_term():
    assert len(terms("6.8")) == 1
    assert terms("6.8") != terms("8.6")


def test_stems_and_stop_words_follow_the_language():
    assert terms("l'incendie des forêts", "fr") == terms("incendies forêt", "fr") != terms("incendies forêt")


def test_scripts_without_spaces_or_with_vowel_signs_give_terms():
    assert set(terms("地震", "ja")) < set(terms("東京で地震が発生", "ja"))
    assert len(terms("ঢাকায় ভূমিকম্প", "bn")) == 2


def test_an_unknown_language_keeps_its_words():
    assert len(terms("the floods", "zzz")) == 2


def test_words_lose_case_and_apostrophes():
    assert words("I’m at @home, MINE") == ["im", "at", "mine"]


def test_links_leave_out_punctuation_and_cut_off_urls():
    assert links("See (https://example.org/a?b=1). Also https://t.co/ab…") == ["https://example.org/a?b=1"]


@given(st.text())
def test_any_text_gives_distinct_tokens_in_range(text):
    tokens = language("en").tokenise(text)
    assert len(set(tokens)) == len(tokens)
    assert all(0 <= token < TOKENS for token in tokens)
    assert "https://" not in sanitise(f"{text} https://example.org")


@pytest.mark.parametrize(
    ("text", "same"),
    [("(Flood),", "flood"), ("#Flood!?", "# ! ? flood"), ("#FlashFlood", "# flash flood"), ("RT: awww.", "a")],
)
def test_punctuation_gives_only_its_marks(text, same):
    assert language("en").tokenise(text) == language("en").tokenise(same)


def test_tokens_do_not_depend_on_what_is_remembered(monkeypatch):
    sentence = "Floods, floods and #FLOODS hit Kerala's coast! 😱"
    expected = language("en").tokenise(sentence)
    monkeypatch.setattr("tipwire.language.tokens.MEMO_SIZE", 2)
    forgetful = Language("en").tokenise
    assert forgetful(sentence) == forgetful(sentence) == expected
