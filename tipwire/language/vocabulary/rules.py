"""Makes a language's rules from its vocabulary.

A doubtful figure is left out: "30 dead and injured" gives no toll, and a year makes the rest of a post history. A
headline with no verb is a denial only if the post also names an authority. Japan's seismic intensity is no magnitude.
"""

from collections.abc import Callable
from functools import cache, lru_cache

from tipwire.core.events import Turn
from tipwire.language.claims import HazardKind, Rules
from tipwire.language.patterns import CACHED, HERE, Rule, tidy, word_count
from tipwire.language.vocabulary import Vocabulary, codes, load
from tipwire.language.vocabulary.gloss import DIGITS, YEAR
from tipwire.language.vocabulary.phrases import NEVER, Patterns, forms, phrases
from tipwire.language.vocabulary.tolls import TollReader
from tipwire.language.voices import VoiceRules

_SENTENCE = "[^.!?|;]"
_STRETCH = r"((?:[^.!?|;]|\.(?! |$)){2,140})"  # of a denial, to the end of its sentence
_OPENING = r"(?:^|(?<=[.!?|;:,】]))(?: ?@\w+)*+ ?+"
_LEAD = r"([^.!?|;:,】]{2,100}?)"  # the same, where the denial follows it
_NO_QUESTION = r"(?![^.!|]{0,60}\?)"
_MAGNITUDE = r"(?<![\d.,])(\d(?:[.,]\d)?)(?![\d%]|[.,]\d| ?km)"
_ASIDE = r"\bv[ií]a @\w+|@\w+|(?:#\w+\W*){2,}$|#\w+$|(?<!\S)\W+(?!\S)"
_REACTION = r"\?\W*$|[\U0001F600-\U0001F64F💔❤]|:'?-?\("


@cache
def rules_of(code: str) -> Rules | None:
    """None if the language has no vocabulary."""
    return _Builder(load(code)).rules() if code in codes() else None


class _Builder:
    """A post's cues are "harm", "hazard", "quake" and "denial", by the kinds of phrase that it has."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._words = vocabulary
        self._patterns = Patterns(vocabulary)
        self._any_of, self._gap = self._patterns.any_of, self._patterns.gap
        voices = vocabulary.voices
        authority = self._authority = self._any_of(voices.authorities)
        says = self._says = self._any_of(voices.says, voices.confirms)
        self._official = f"{authority}(?: ?:|{self._gap}{says})|{says}{self._gap}{authority}"
        self._denials = self._denial_rules()
        self._refutes = Rule(self._any_of(vocabulary.truth.refutes) + _NO_QUESTION, "denial")
        self._harms = [listed for it in vocabulary.harm.values() for listed in (it.nouns, it.verbs, it.causes)]

    def rules(self) -> Rules:
        words, any_of = self._words, self._any_of
        context, truth, voices = words.context, words.truth, words.voices
        figures = self._figures()
        about_truth = Rule(self._patterns.anchors(truth.denies, truth.no_event, truth.refutes, *self._none()))
        hazard = Rule(self._patterns.anchors(*(it for kind, it in words.hazards.items() if kind != "magnitude")))
        quake = Rule(any_of(context.quakes))
        undone = f"{any_of(truth.negations)}{self._gap}{HERE}|{any_of(context.past)}"
        dated = f"^(?!.*{any_of(context.worst)}).*(?!2000){YEAR.pattern}"
        turns: dict[Turn, str] = {"correction": context.corrects, **words.turns}
        return Rules(
            cues=_cues({b"harm": figures.harm, b"hazard": hazard, b"quake": quake, b"denial": about_truth}),
            length=self._length(),
            figures=figures,
            hazards=tuple((kind, self._hazard(kind)) for kind in words.hazards),
            size=figures.size,
            not_in_force=Rule(rf"{undone}|{self._beside(context.lifted)}|{dated}"),
            denials=self._denials,
            refutes=self._refutes,
            wishes=Rule(f"{any_of(truth.wishes)}{_SENTENCE}{{0,30}}$"),
            about_truth=about_truth,
            affirms=Rule(any_of(truth.affirms)),
            voices=self._voices(),
            turns=(*((turn, Rule(any_of(it))) for turn, it in turns.items()), ("statement", Rule(self._official))),
            no_turn=Rule(rf"{undone}|{any_of(truth.wishes)}{self._gap}{HERE}|{HERE}[^.!|]{{0,40}}\?"),
            remarks=(Rule(f"{_REACTION}|{any_of(voices.remarks)}"),),
            aside=Rule(_ASIDE),
            sentence_break=Rule(r"(?<=[.!?])(?<!\b\w\.) |(?<=[!?])(?=\w)|\|| - "),
            calls_for_help=Rule(any_of(voices.help)),
            all_found=Rule(any_of(context.all_found), "harm"),
            compares=Rule(any_of(context.compares)),
            offers=Rule(any_of(voices.offers)),
        )

    def _figures(self) -> TollReader:
        words, any_of = self._words, self._any_of
        context, truth = words.context, words.truth
        supposed = f"{any_of(truth.wishes)}{self._gap}{HERE}"
        included = f"{any_of(words.grammar.including)}[^,.!?|;]{{0,12}}{HERE}"
        return TollReader(
            vocabulary=words,
            cues=frozenset([b"harm"]),
            harm=Rule(self._patterns.anchors(*self._harms, words.grammar.victims, context.all_found)),
            clause_break=Rule(rf"[.!?]+(?= |$)|\.\.\.|[;|!?]| - |{any_of(context.breaks)}"),
            past=Rule(any_of(context.past)),
            worst=Rule(any_of(context.worst)),
            since=Rule(any_of(context.since, slot=YEAR.pattern)),
            denials=(*self._denials, self._refutes),
            illness=Rule(any_of(context.illness)),
            not_current=Rule(f"{any_of(context.not_current)}|{supposed}"),
            estimated=Rule(f"{any_of(words.voices.hearsay)}|{self._near(context.estimated)}"),
            confirmed=Rule(f"{self._official}|{any_of(words.voices.confirms)}"),
            corrects=Rule(any_of(context.corrects)),
            partial=Rule(f"{self._near(context.partial)}|{included}"),
        )

    def _hazard(self, kind: HazardKind) -> Rule:
        listed, numbers = self._words.hazards[kind], self._words.numbers
        if kind == "magnitude":
            return Rule(self._any_of(listed, slot=_MAGNITUDE), "quake")
        scale, vague = self._any_of(*numbers.scales.values()), self._any_of(*numbers.vague.values())
        count = rf"(?<![\d.,])((?:{DIGITS}|{vague})(?: ?{scale}\d*)?)"
        return Rule(self._any_of(listed, slot=count), "hazard")

    def _denial_rules(self) -> tuple[Rule, ...]:
        """The surest of what is denied come first."""
        truth = self._words.truth
        denials = phrases(truth.denies)
        leading = self._patterns.one_of((it for it in denials if not it.startswith(HERE)), _STRETCH)
        trailing = self._patterns.one_of(it[1:].strip() for it in denials if it.startswith(HERE))
        pronoun = self._any_of(truth.pronouns)
        rest = "[^,.!?|;]{0,80}" if self._words.script.spaced else "+"  # 火災によるけが人 is no fire, but its injured
        event = f"({self._any_of(truth.events)}{rest})"
        return (
            Rule(self._any_of(truth.no_event, slot=event) + _NO_QUESTION, "denial"),
            Rule(rf"{leading}(?![^.!|]*\?)", "denial"),
            Rule(f"{_OPENING}(?:{pronoun}'?|{_LEAD}) ?{trailing}{_NO_QUESTION}", "denial"),
            Rule(self._headline_denial() + _NO_QUESTION, "denial"),
        )

    def _headline_denial(self) -> str:
        """Only where or when may follow the event, as "no attack will stop us" denies none."""
        truth, grammar, any_of = self._words.truth, self._words.grammar, self._any_of
        rest = rf" {any_of(grammar.prepositions, grammar.to)}[^,.!?|;]{{0,80}}|(?=[,.!|;:]| ?-\s|$)"
        denial = f"(?:{_OPENING}|{self._says} ){any_of(truth.none_of)} ?({any_of(truth.events)}(?:{rest}))"
        return f"{self._authority}.*?{denial}|{denial}(?=.*{self._authority})"

    def _none(self) -> list[str]:
        """Each way to say that there is no such event."""
        truth = self._words.truth
        events = "|".join(phrases(truth.events))
        return [f"{none} ({events})" for none in forms(truth.none_of)]

    def _voices(self) -> VoiceRules:
        truth, voices, any_of = self._words.truth, self._words.voices, self._any_of
        word = f"({self._patterns.letter}+)" if self._words.script.spaced else r"(\w{2,3})"
        return VoiceRules(
            bases=(
                ("hearsay", Rule(any_of(voices.hearsay))),
                ("official", Rule(self._official)),
                ("eyewitness", Rule(any_of(voices.eyewitness))),
            ),
            negates=Rule(any_of(truth.negates, slot=word) + _NO_QUESTION),
            detail=Rule(any_of(truth.details, *self._harms)),
            doubts={"proof": Rule(any_of(truth.questions))},
        )

    def _beside(self, listed: str) -> str:
        """A pattern for a phrase in the sentence of §, on either side."""
        phrase = self._any_of(listed)
        return NEVER if phrase == NEVER else f"{phrase}{_SENTENCE}{{0,60}}{HERE}|{HERE}{_SENTENCE}{{0,60}}{phrase}"

    def _near(self, listed: str) -> str:
        """A pattern for a phrase a few words from §, or where the phrase itself has it."""
        placed = self._patterns.one_of(it for it in phrases(listed) if HERE in it)
        free = self._patterns.one_of(it for it in phrases(listed) if HERE not in it)
        return f"{placed}|{free}[^,.!?|;]{{0,40}}{HERE}|{HERE}{self._gap}{free}"

    def _length(self) -> Callable[[str], int]:
        script = self._words.script
        return word_count if script.spaced else lambda text: round(sum(map(str.isalnum, text)) / script.word_length)


def _cues(rules: dict[bytes, Rule]) -> Callable[[str], frozenset[bytes]]:
    @lru_cache(CACHED)
    def cues(text: str) -> frozenset[bytes]:
        lower = tidy(text).lower()
        return frozenset(cue for cue, rule in rules.items() if rule.search(lower))

    return cues
