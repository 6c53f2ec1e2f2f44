"""How a post stands to what it tells: whose word it gives, and whether it doubts or contradicts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from tipwire.language.patterns import CACHED, Rule, cue_words, tidy

Basis = Literal["hearsay", "official", "eyewitness"]

REPLY_READ = 200  # characters: a reply takes its stand at its start


@dataclass(frozen=True, eq=False, kw_only=True)
class VoiceRules:
    """One language's patterns."""

    bases: tuple[tuple[Basis, Rule], ...]  # the first that matches counts
    negates: Rule  # its group is the word that the post negates
    detail: Rule  # in what is denied: it is a further event, a toll, a cause or who is to blame
    picture: Rule | None = None  # words for a photo or video
    hedges: str = ""  # the words with which a report says how sure it is
    doubts: Mapping[str, Rule] = field(default_factory=dict)  # by the credibility model's name for each
    quoted: Rule = field(default_factory=lambda: Rule(r"@\w+"))  # in a reply: what is not its author's own words

    @lru_cache(CACHED)  # noqa: B019 (rules live for ever)
    def basis(self, text: str) -> Basis | None:
        cues = cue_words(text)
        for basis, rule in self.bases:
            if rule.is_cued(cues) and rule.search(tidy(text).lower()):
                return basis
        return None

    def negated(self, text: str) -> list[str]:
        if not self.negates.is_cued(cue_words(text)):
            return []
        return [match[match.lastindex or 0] for match in self.negates.pattern.finditer(tidy(text).lower())]

    def own_words(self, reply: str) -> str:
        return tidy(self.quoted.pattern.sub(" ", reply[: 4 * REPLY_READ]))[:REPLY_READ]

    def asks_for_proof(self, reply: str) -> bool:
        return "proof" in self.doubts_in(self.own_words(reply))

    def doubts_in(self, words: str) -> list[str]:
        lower = words.lower()
        return [name for name, rule in self.doubts.items() if rule.search(lower)]
