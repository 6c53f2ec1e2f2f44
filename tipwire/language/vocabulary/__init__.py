"""A language's words for the news, from which `rules` makes its rules. They are in `words/CODE.toml`.

Each value is a list of phrases, parted by commas or lines, in which:

    (a|b)   is either, and (s) may be left out
    *       is any ending, or in `people` any beginning too
    #       is a number, in digits or a word for two or more
    …       is up to a few words
    §       is the thing in question: the figure, what is denied, or a hazard's size

The lists of `Numbers`, `Grammar` and `Harm` are looked up word by word, so they take only brackets, and * in a single
word. Any list may be left out.
"""

from pathlib import Path

import msgspec
from msgspec import Struct

from tipwire.core.events import Turn
from tipwire.language.claims import HazardKind
from tipwire.language.figures import Kind

FOLDER = Path(__file__).with_name("words")


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Script(_Table, frozen=True):
    spaced: bool = True  # or else a phrase is found anywhere, even within a word
    word_length: float = 2  # in characters, if it is not spaced
    marks: str = ""  # a range of vowel signs, which patterns do not take for letters
    drops_accents: bool = True  # people do, so a phrase is also found without them
    prefixes: str = ""  # that cling to any word


class Numbers(_Table, frozen=True):
    units: str = ""  # in order from 1
    tens: str = ""  # from 20
    hundreds: str = ""  # from 100
    scales: dict[int, str] = {}  # they multiply
    vague: dict[int, str] = {}  # by the least that each means
    none: str = ""
    one: str = ""  # articles, and nouns that mean one person
    two: str = ""  # nouns that mean two


class Grammar(_Table, frozen=True):
    people: str = ""
    plurals: str = ""  # endings, by which an unlisted word after a number is taken for people who died or were hurt
    adjectives: str = ""  # endings, of those that follow their noun
    animals: str = ""  # and whatever else may be dead or missing
    measures: str = ""  # after a number: years, per cent, dollars
    labels: str = ""  # before a number: flight, magnitude
    fillers: str = ""  # passed over: "have been", "at least", "seriously", "number of"
    articles: str = ""
    of: str = ""
    to: str = ""
    prepositions: str = ""
    ands: str = ""
    pauses: str = ""  # as good as a comma: "when", "because"
    including: str = ""
    rises: str = ""  # what a toll does, or how bodies are found
    victims: str = ""  # these are the dead only where they rise or are found
    others: str = ""  # what else people do or undergo, and idioms that hold a word of harm


class Harm(_Table, frozen=True):
    nouns: str = ""  # and participles, which stand next to their number: "30 dead"
    verbs: str = ""  # these may be further off, on either side: "30 people on the bus died"
    causes: str = ""  # the number follows: "kills 30", "the death of 30"


class Context(_Table, frozen=True):
    """What surrounds a figure or a hazard."""

    breaks: str = ""  # these begin a new clause
    past: str = ""
    since: str = ""  # § is a year, which does not make its clause history if that has one of `worst`
    worst: str = ""
    not_current: str = ""  # statistics, forecasts, trials, jokes, and the figure that is corrected
    illness: str = ""  # where the word for the injured also means the infected
    estimated: str = ""
    corrects: str = ""
    partial: str = ""  # "3 more dead", "among the dead"
    compares: str = ""
    all_found: str = ""
    quakes: str = ""  # without one, a magnitude is something else's
    lifted: str = ""  # near a hazard: it is over, only possible, or a drill


class Truth(_Table, frozen=True):
    denies: str = ""  # § is what is denied
    events: str = ""  # that may be said not to have happened
    no_event: str = ""  # a weaker denial, which counts only where § begins with one of the events
    none_of: str = ""  # before one of the events, in a headline that cites an authority: "No blast, police say"
    pronouns: str = ""  # these stand for no claim in particular
    refutes: str = ""  # says outright that something is false
    wishes: str = ""  # before a denial, makes it a hope
    affirms: str = ""  # it only sounds like a denial
    negations: str = ""  # they precede what they negate
    negates: str = ""  # § is a word that did not happen
    details: str = ""  # besides tolls: a further event, a cause, or who is to blame
    questions: str = ""  # a reply that asks for evidence


class Voices(_Table, frozen=True):
    authorities: str = ""
    says: str = ""  # before or after them
    confirms: str = ""
    hearsay: str = ""
    eyewitness: str = ""
    help: str = ""
    offers: str = ""
    remarks: str = ""


class Vocabulary(_Table, frozen=True):
    script: Script = Script()
    numbers: Numbers = Numbers()
    grammar: Grammar = Grammar()
    harm: dict[Kind, Harm] = {}
    context: Context = Context()
    hazards: dict[HazardKind, str] = {}
    truth: Truth = Truth()
    voices: Voices = Voices()
    turns: dict[Turn, str] = {}


def codes() -> list[str]:
    """The languages that have a vocabulary."""
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load(code: str) -> Vocabulary:
    return msgspec.toml.decode((FOLDER / f"{code}.toml").read_bytes(), type=Vocabulary)
