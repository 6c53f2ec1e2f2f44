"""Reads (subject, relation, object) triples off a dependency parse.

The labels are those of Universal Dependencies, and of spaCy's English and German pipelines.
"""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

SUBJECTS = {"nsubj", "nsubjpass", "sb"}
OBJECTS = {"obj", "iobj", "obl", "dobj", "pobj", "attr", "acomp", "oa", "da", "pd"}
PREPOSITIONS = {"prep", "agent", "dative"}  # in English, these stand between a verb and its object
NAME_PARTS = {"flat", "compound", "pnc"}
MAX_ROLE = 8  # subjects or objects of one verb, so that a long list cannot make a vast product


class Triple(NamedTuple):
    subject: str
    relation: str
    object: str


def triples(doc: "Doc") -> list[Triple]:
    """The distinct triples of a text, in lower-case lemmas."""
    found = (triple for word in doc for triple in _around(word) if triple.subject != triple.object)
    return list(dict.fromkeys(found))


def lemma(word: "Token") -> str:
    return (word.lemma_ or word.text).lower()


def _around(predicate: "Token") -> Iterator[Triple]:
    copulas = _children(predicate, {"cop"})  # in "Lula is president", the predicate is the object
    objects = _names([predicate] if copulas else _objects(predicate))
    if objects:
        relation = lemma(copulas[0] if copulas else predicate)
        for subject, thing in product(_names(_subjects(predicate)), objects):
            yield Triple(subject, relation, thing)


def _subjects(predicate: "Token") -> list["Token"]:
    """A verb with no subject shares that of the verb that it is joined to, or completes."""
    while not (own := _children(predicate, SUBJECTS)):
        if predicate.dep_ not in ("conj", "xcomp") or predicate.head == predicate:
            break
        predicate = predicate.head
    if predicate.dep_.endswith("relcl"):  # in "the mayor who opened it", the subject is the mayor
        return [predicate.head if word.pos_ == "PRON" and _is_relative(word) else word for word in own]
    return own


def _is_relative(pronoun: "Token") -> bool:
    return "Prs" not in pronoun.morph.get("PronType", [])


def _objects(verb: "Token") -> list["Token"]:
    return [word for head in (verb, *_children(verb, PREPOSITIONS)) for word in _children(head, OBJECTS)]


def _names(words: list["Token"]) -> list[str]:
    """Also of the words that "and" joins to them. A pronoun names something else in every text, so it is left out."""
    listed = [each for word in words for each in (word, *word.conjuncts) if each == word or each.pos_ != "VERB"]
    return [_name(word) for word in listed if word.pos_ not in ("PRON", "PUNCT")][:MAX_ROLE]


def _name(word: "Token") -> str:
    return " ".join(map(lemma, sorted([word, *_children(word, NAME_PARTS)])))


def _children(word: "Token", labels: set[str]) -> list["Token"]:
    return [child for child in word.children if child.dep_.partition(":")[0] in labels]
