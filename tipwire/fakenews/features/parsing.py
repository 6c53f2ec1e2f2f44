"""Loads the spaCy pipeline that a user names."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tipwire.errors import TipwireError

if TYPE_CHECKING:
    from spacy.language import Language

COMPONENTS = {"POS": "a tagger or morphologizer", "DEP": "a parser", "LEMMA": "a lemmatizer"}
_UNUSED = ("ner", "entity_ruler", "entity_linker", "senter", "spancat", "textcat", "textcat_multilabel")


def pipeline(name: str, needs: tuple[str, ...] = ("POS",)) -> "Language":
    """An installed pipeline, or the one in a folder, which must set the token attributes in `needs`."""
    if not name:
        raise TipwireError(f"this recipe needs a spaCy pipeline. {_advice(needs)}")
    return _load(located(name), needs)


def located(name: str) -> str:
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
