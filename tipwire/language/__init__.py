"""A language: its tokens, its rules and its models. What it lacks is never borrowed from another.

To add one, put its models in `models/CODE/`, and the words for its rules in `vocabulary/words/CODE.toml`.
"""

from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path

from tipwire import models
from tipwire.core.errors import TipwireError
from tipwire.core.events import Turn
from tipwire.core.settings import Settings
from tipwire.language import english
from tipwire.language.claims import NO_CLAIMS, Claims, Rules
from tipwire.language.codes import code_of
from tipwire.language.subwords import segment
from tipwire.language.tokens import Tokeniser, stop_words, term_stemmer
from tipwire.language.vocabulary.rules import rules_of
from tipwire.models.linear import Weights

SUPPORTED = (
    "en", "es", "pt", "fr", "de", "it", "nl", "ru", "uk", "tr", "ar", "fa", "hi", "bn", "id", "ja", "ko", "zh", "th",
)  # fmt: skip

WITHOUT_SPACES = ("ja", "th", "zh")


class Language:
    """Get one from `language`, so that all share what it has loaded."""

    def __init__(self, code: str, model_folder: str = "") -> None:
        self.code = code
        self._model_folder = model_folder
        self._weights: dict[str, Weights | None] = {}

    @cached_property
    def rules(self) -> Rules | None:
        return english.RULES if self.code == "en" else rules_of(self.code)

    @cached_property
    def claims(self) -> Callable[[str], Claims]:
        return self.rules.claims if self.rules else lambda _: NO_CLAIMS

    @cached_property
    def turn(self) -> Callable[[str], Turn | None]:
        return self.rules.turn if self.rules else lambda _: None

    @cached_property
    def remark(self) -> Callable[[str], bool]:
        return self.rules.remark if self.rules else lambda _: False

    @cached_property
    def stop_words(self) -> frozenset[str]:
        return stop_words(self.code)

    @cached_property
    def tokenise(self) -> Tokeniser:
        return Tokeniser(self.stop_words, term_stemmer(self.code), segment if self.code in WITHOUT_SPACES else None)

    def model(self, name: str) -> Path | None:
        """The user's own model if there is one, or else the shipped one, which may be the multilingual one."""
        own = models.find(name, self.code, self._model_folder)
        if own or self.code not in SUPPORTED:
            return own
        return models.find(name, models.MULTILINGUAL.name, self._model_folder)

    def weights(self, name: str) -> Weights | None:
        """A model that is a weight for each token."""
        if name not in self._weights:
            path = self.model(name)
            is_shared = path and path.parent.name == models.MULTILINGUAL.name
            self._weights[name] = (_shared if is_shared else Weights.load)(path) if path else None
        return self._weights[name]


def language(code: str, settings: Settings | None = None) -> Language:
    return _language(code, settings.model_folder if settings else "")


def language_code(tag: str) -> str:
    """The language of a tag that a user gave, such as "pt-BR" or "English"."""
    code = code_of(tag)
    if code is None or code == "all":
        raise TipwireError(f"--lang takes a language code or name, such as en or Spanish, not {tag!r}")
    return code


def missing_models(codes: list[str], settings: Settings) -> dict[str, list[str]]:
    """The models that each language runs without."""
    wanted = [name for name in models.FILES if not (name == "entities" and settings.entity_model)]
    return {code: [name for name in wanted if not language(code, settings).model(name)] for code in codes}


_language = cache(Language)
_shared = cache(Weights.load)
