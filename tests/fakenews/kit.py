"""Small invented corpora, and the rule for tests that need an extra."""

import os
import random
import subprocess
import sys
from contextlib import contextmanager
from importlib.util import find_spec

import pytest

from tipwire.core.errors import TipwireError
from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.labelled import Labelled

# For each language: how a fake text runs, how a real one does, and the endings that they share.
_PHRASES = {
    "en": (
        ("Secret elites|Shocking insiders|Evil doctors|Crooked bankers", "hide|poison|destroy|censor"),
        ("The council|The ministry|The committee|The agency", "approved|published|reviewed|funded"),
        "the miracle cure|the terrible truth|your amazing children|the hidden plot",
        "the annual budget|a transport report|the housing plan|a regional survey",
        "in the city|near the harbour|on the coast|at the school|after the storm|before the election|during the night",
    ),
    "pt": (
        ("Os golpistas|Os bandidos|Os traidores|Os farsantes", "escondem|envenenam|destroem|censuram"),
        ("O conselho|O ministério|O tribunal|O instituto", "aprovou|publicou|analisou|financiou"),
        "a cura milagrosa|a verdade terrível|o plano secreto|a fraude absurda",
        "o orçamento anual|um relatório técnico|o projeto municipal|uma pesquisa regional",
        "na cidade|perto do porto|no litoral|na escola|depois da chuva|antes da eleição|durante a noite",
    ),
    "bn": (
        ("গোপন চক্র|ভয়ংকর প্রতারক|রহস্যময় জাদুকর|ভণ্ড কবিরাজ", "লুকিয়েছে|ছড়িয়েছে|পুড়িয়েছে|ঠকিয়েছে"),
        ("নির্বাচন কমিশন|শিক্ষা মন্ত্রণালয়|সংসদীয় কমিটি|জেলা প্রশাসন", "জানিয়েছে|পাঠিয়েছে|বাড়িয়েছে|দেখিয়েছে"),
        "অলৌকিক ওষুধ|অবিশ্বাস্য গুজব|চাঞ্চল্যকর ভিডিও|ভৌতিক কাণ্ড",
        "বার্ষিক বাজেট|পরিবহন প্রতিবেদন|আবাসন প্রকল্প|আঞ্চলিক জরিপ",
        "ঢাকা শহরে|বন্দরের কাছে|নদীর তীরে|স্কুলের মাঠে|ঝড়ের পরে|ভোটের আগে|গভীর রাতে",
    ),
}


def corpus(size=120, lang="en", seed=0, fake_share=0.5):
    """Distinct texts of two sentences, in groups of six, whose words give their labels away."""
    draw, texts = random.Random(seed), {}
    while len(texts) < size:
        fake = int((len(texts) + 1) * fake_share) > int(len(texts) * fake_share)
        texts.setdefault(" ".join(sentence(fake, lang, draw) for _ in range(2)), fake)
    return Labelled.of(texts, texts.values(), (row // 6 for row in range(size)))


def sentence(fake, lang="en", draw=random):
    fake_start, real_start, fake_object, real_object, endings = _PHRASES[lang]
    slots = (*fake_start, fake_object, endings) if fake else (*real_start, real_object, endings)
    return " ".join(draw.choice(slot.split("|")) for slot in slots) + ("।" if lang == "bn" else ".")


def needs(*modules):
    """Call it in a test or fixture, or at the top of a module, before importing an extra's library."""
    for module in modules:
        if find_spec(module) is None:
            lacking(f"{module} is not installed")


def lacking(reason):
    """Skips, unless TIPWIRE_TEST_EXTRAS=1 says that everything should be there."""
    if os.environ.get("TIPWIRE_TEST_EXTRAS") == "1":
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


@contextmanager
def extras():
    """Treats a recipe's request for an extra as `lacking` does."""
    try:
        yield
    except TipwireError as error:
        if "pip install" not in str(error):
            raise
        lacking(str(error))


def fitted(recipe, lang="en", data=None, **options):
    data = data or corpus(lang=lang)
    with extras():
        return Classifier(recipe, lang=lang, options=options).fit(data.texts, data.fake, data.groups)


def accuracy(model, data=None):
    data = data or corpus(60, model.card.lang, seed=1)
    return ((model.probabilities(data.texts) >= 0.5) == data.fake).mean()


def reloaded(model, folder):
    model.save(folder / "model.npz")
    return Classifier.load(folder / "model.npz")


def imported_by(code):
    """The modules that a new process has loaded once it has run this."""
    script = f"{code}; import sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
