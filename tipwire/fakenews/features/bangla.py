"""Cleaning and light stemming for Bangla, which Snowball lacks."""

import unicodedata

import regex

_OLD_KHANDA_TA = "\u09a4\u09cd\u200d"
_INVISIBLE = regex.compile("[\u200c\u200d\u00ad\ufeff]")  # joiners and soft hyphens, which would split a word
_DIGIT = regex.compile("[০-৯]")

_VOWEL = "[অ-ঔা-ৌ]"
_EMPHASIS = "[ইও]"
_CASE = f"দের|কে|ের|(?<={_VOWEL})(?:য়ের|তে|য়|র)|ে"
_NUMBER = "গুলো|গুলি|গুলা|সমূহ|খানা|খানি|েরা|রা|টি|টা"
_VERB = "(?:িয়ে|ে|চ্)?ছ(?:িলাম|িলেন|িলে|িল|েন|ে|ি)|লাম|লেন|বেন|তেন|বে"
# A stem keeps two letters, and never ends inside a conjunct.
_STEM = r"\p{L}\p{M}*\p{L}.*?(?<!্)"
_WORD = regex.compile(unicodedata.normalize("NFKC", f"({_STEM})(?:{_VERB}|(?:{_NUMBER})?(?:{_CASE})?){_EMPHASIS}?"))


def cleaned(text: str) -> str:
    """The text with one spelling of each letter and digit."""
    text = _INVISIBLE.sub("", text.replace(_OLD_KHANDA_TA, "ৎ"))
    return _DIGIT.sub(lambda digit: str(int(digit[0])), text)


def stem(word: str) -> str:
    """The word without its endings of tense, number, case and emphasis.

    A root may end like an ending, so cutting goes on until none is left: its bare and inflected forms then agree.
    """
    while (match := _WORD.fullmatch(word)) and match[1] != word:
        word = match[1]
    return word
