"""Parses texts with the spaCy pipeline that a user names, and keeps their lemmas, arcs and triples."""

import os
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tipwire.core.errors import TipwireError
from tipwire.fakenews.parts import Progress, State, no_progress, packed

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

MAX_CHARACTERS = 30_000  # of a text; betweenness takes time in the square of its words
REMEMBERED = 10_000  # parses, so that training and then evaluating reads each text once

COMPONENTS = {"POS": "a tagger or morphologizer", "DEP": "a parser", "LEMMA": "a lemmatizer"}
_UNUSED = ("ner", "entity_ruler", "entity_linker", "senter", "spancat", "textcat", "textcat_multilabel")

# The labels of Universal Dependencies, and of spaCy's English and German pipelines.
SUBJECTS = {"nsubj", "nsubjpass", "sb"}
OBJECTS = {"obj", "iobj", "obl", "dobj", "pobj", "attr", "acomp", "oa", "da", "pd"}
PREPOSITIONS = {"prep", "agent", "dative"}  # in English, these stand between a verb and its object
NAME_PARTS = {"flat", "compound", "pnc"}
MAX_ROLE = 8  # subjects or objects of one verb, so that a long list cannot make a vast product


class Triple(NamedTuple):
    subject: str
    relation: str
    object: str


class Parse(NamedTuple):
    lemmas: list[str]  # of its words, without punctuation
    arcs: NDArray[np.int32]  # a row for each: the positions in `lemmas` of the head and of its dependent
    triples: list[Triple]


_recent: dict[tuple["Language", str], Parse] = {}


class Parser:
    """The user's pipeline, as a part. A saved model holds where it is, not the pipeline itself."""

    def __init__(self, name: str, lang: str) -> None:
        self._given, self._name, self._lang = name, _located(name), lang

    def parses(self, texts: Sequence[str], progress: Progress = no_progress) -> list[Parse]:
        nlp = pipeline(self._name, ("POS", "DEP", "LEMMA"), self._lang)
        keys = [(nlp, opening(text)) for text in texts]
        known = {key: parse for key in keys if (parse := _recent.get(key))}
        new = [key for key in dict.fromkeys(keys) if key not in known]
        for done, doc in enumerate(nlp.pipe((text for _, text in new), batch_size=16)):
            known[new[done]] = essentials(doc)
            progress("parsing", (done + 1) / len(new))
        if len(_recent) + len(new) > REMEMBERED:
            _recent.clear()
        _recent.update((key, known[key]) for key in new[:REMEMBERED])
        return [known[key] for key in keys]

    def state(self) -> State:
        return {"pipeline": packed(os.fsencode(self._name))}

    def restore(self, state: State) -> None:
        """A folder is looked for where it was in training, then as it was given."""
        trained_with = os.fsdecode(state["pipeline"].tobytes())
        gone = Path(trained_with).is_absolute() and not Path(trained_with).is_dir()
        self._name = _located(self._given) if gone else trained_with


def opening(text: str) -> str:
    """The part of a text that is read, without the layout, which tells where it was copied from."""
    encodable = text[:MAX_CHARACTERS].encode(errors="ignore").decode()  # spaCy fails on half an emoji
    return " ".join(unicodedata.normalize("NFC", encodable).split())


def essentials(doc: "Doc") -> Parse:
    words = [word for word in doc if not word.is_punct]
    position = {word.i: index for index, word in enumerate(words)}
    arcs = [(position[word.head.i], position[word.i]) for word in words if word.head.i in position]
    pairs = np.array([arc for arc in arcs if arc[0] != arc[1]], np.int32).reshape(-1, 2)
    return Parse([sys.intern(_lemma(word)) for word in words], pairs, triples(doc))


def triples(doc: "Doc") -> list[Triple]:
    """The distinct (subject, relation, object) triples of a text, in lower-case lemmas."""
    found = (triple for word in doc for triple in _around(word) if triple.subject != triple.object)
    return list(dict.fromkeys(found))


def pipeline(name: str, needs: tuple[str, ...] = ("POS",), lang: str = "") -> "Language":
    """An installed pipeline, or the one in a folder. It must read `lang`, and set the token attributes in `needs`."""
    if not name:
        raise TipwireError(f"this recipe needs a spaCy pipeline. {_advice(needs)}")
    nlp = _load(_located(name), needs)
    if lang and nlp.lang not in (lang, "xx"):
        raise TipwireError(
            f"the spaCy pipeline {name!r} reads {nlp.lang!r}, and the texts are in {lang!r}: "
            "set the option `pipeline` to another, or correct the language"
        )
    return nlp


def _located(name: str) -> str:
    """A package's name as it is, and a folder's as its full path."""
    with suppress(OSError):  # too long for a path
        if name and Path(name, "config.cfg").is_file():
            return str(Path(name).resolve())
    return name


@cache
def _load(name: str, needs: tuple[str, ...]) -> "Language":
    import spacy
    from spacy.util import get_installed_models

    # spaCy would import any package of this name, and the name may come from a saved model
    if not Path(name).is_absolute() and name not in get_installed_models():
        raise TipwireError(f"there is no spaCy pipeline {name!r}. {_advice(needs)}")
    try:
        nlp = spacy.load(name, exclude=_UNUSED if "DEP" in needs else (*_UNUSED, "parser"))
        lacking = [COMPONENTS[attribute] for attribute in needs if not _sets(nlp, attribute)]
    except (OSError, ValueError, KeyError, ImportError) as error:
        raise TipwireError(f"cannot load the spaCy pipeline {name!r}: {error}\n{_advice(needs)}") from None
    if lacking:
        raise TipwireError(f"the spaCy pipeline {name!r} lacks {' and '.join(lacking)}. {_advice(needs)}")
    return nlp


def _sets(nlp: "Language", attribute: str) -> bool:
    """Rules do not declare what they set, so they are tried."""
    declared = any(f"token.{attribute.lower()}" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names)
    return declared or nlp("The mayor opened a bridge.").has_annotation(attribute)


def _advice(needs: tuple[str, ...]) -> str:
    example = "pt_core_news_md" if "DEP" in needs else "en_core_web_sm"  # as the recipes that ask were published
    return (
        f"Install one for your language that has {', '.join(COMPONENTS[attribute] for attribute in needs)} "
        f"(as in `python -m spacy download {example}`), and set the option `pipeline` to its name or folder"
    )


def _lemma(word: "Token") -> str:
    return (word.lemma_ or word.text).lower()


def _around(predicate: "Token") -> Iterator[Triple]:
    copulas = _children(predicate, {"cop"})  # in "Lula is president", the predicate is the object
    objects = _names([predicate] if copulas else _objects(predicate))
    if objects:
        relation = _lemma(copulas[0] if copulas else predicate)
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
    return " ".join(map(_lemma, sorted([word, *_children(word, NAME_PARTS)])))


def _children(word: "Token", labels: set[str]) -> list["Token"]:
    return [child for child in word.children if child.dep_.partition(":")[0] in labels]
