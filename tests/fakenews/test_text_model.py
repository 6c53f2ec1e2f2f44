"""TEXT_MODEL: a saved model as the classify stage's reader of wording."""

import pytest
from scipy.special import logit

from tests.fakenews import kit
from tests.streams import FERRY, posts, run
from tipwire import DEMO, Labelled, Settings, TipwireError, replay
from tipwire.classify.model import Model
from tipwire.language import language, missing_models
from tipwire.runtime.kafka.recovery import fingerprint

REPORTS = [text for text in FERRY for text in (text, f"{text} on Monday", f"Update: {text}")]
HOAX = "Os golpistas escondem a cura milagrosa na cidade"
BASE = Model.load(language("en").model("credibility")).fake.constant  # the log-odds of a story with no evidence


@pytest.fixture
def saved(tmp_path):
    def saved(data=None, lang="en"):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.npz"
        kit.fitted("bag-of-words", lang, data).save(path)
        return str(path)

    return saved


def scored(stream, path, **options):
    return run(stream, TEXT_MODEL=path, **options)[-1].credibility


def test_the_model_decides_what_wording_counts_for(saved):
    others = kit.corpus(len(REPORTS)).texts
    accusing, clearing = (
        scored(posts(FERRY), saved(Labelled.of(REPORTS + others, [fake] * len(REPORTS) + [not fake] * len(others))))
        for fake in (True, False)
    )
    usual = scored(posts(FERRY), "")
    assert clearing.fake_probability < usual.fake_probability < accusing.fake_probability
    assert "text model's fake examples" in accusing.reasons[0].text
    assert accusing.reasons[0].post_ids
    effects = sum(reason.effect for reason in accusing.reasons)
    assert logit(accusing.fake_probability) == pytest.approx(BASE + effects, abs=0.05)
    assert accusing.verdict != "likely false"


def test_how_rare_fakes_were_in_training_does_not_move_a_story(tmp_path):
    data, found = kit.corpus(300, fake_share=0.05) + Labelled.of(REPORTS, [False] * len(REPORTS)), []
    for even_odds in (False, True):
        kit.fitted("wording", data=data, even_odds=even_odds).save(tmp_path / f"{even_odds}.npz")
        found.append(scored(posts(FERRY), str(tmp_path / f"{even_odds}.npz")).fake_probability)
    assert found[0] == pytest.approx(found[1], abs=0.002)
    assert found[0] < scored(posts(FERRY), "").fake_probability


def test_a_language_without_a_credibility_model_gets_scores(saved):
    stream = posts([f"{HOAX}, diz governo {hour}h" for hour in range(10)], lang="pt")
    assert scored(stream, "", lang="pt").fake_probability is None
    found = scored(stream, saved(lang="pt"), lang="pt")
    assert logit(found.fake_probability) > BASE + 1
    assert found.rumour_probability is None
    assert found.reasons[0].text.startswith("worded like")
    unjudged = scored(stream, saved(lang="bn"), lang="pt")
    assert (unjudged.fake_probability, unjudged.verdict) == (None, "not enough evidence")
    assert any("another language" in reason.text for reason in unjudged.reasons)


def test_batching_changes_nothing(monkeypatch):
    whole = list(replay(DEMO, settings={"TEXT_MODEL": "fakenews-en"}))
    monkeypatch.setattr("tipwire.runtime.replay.BATCH", 7)
    assert list(replay(DEMO, settings={"TEXT_MODEL": "fakenews-en"})) == whole
    assert any("text model's" in reason.text for event in whole for reason in event.credibility.reasons)


def test_a_bad_path_is_refused_before_any_post_is_read():
    with pytest.raises(TipwireError, match="TEXT_MODEL: there is no model file"):
        replay(DEMO, settings={"TEXT_MODEL": "missing.npz"})


def test_checkpoints_depend_neither_on_the_setting_nor_on_the_shipped_text_models():
    found = fingerprint(Settings(text_model="any.npz"))
    assert found == fingerprint(Settings())
    assert [entry.partition(":")[0] for entry in found["the idf model"].split()] == ["en", "multilingual"]
    assert missing_models(["pt"], Settings())["pt"] == missing_models(["fr"], Settings())["fr"]
