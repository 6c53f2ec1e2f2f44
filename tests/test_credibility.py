"""The classify stage, and the training of its model."""

import gzip
import json
import os
import subprocess
import sys
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import logit

from tests.streams import FERRY, RATES, START, post, posts, run
from tipwire import DEMO, TipwireError, models, replay, training
from tipwire.classify.model import Model, judge
from tipwire.classify.signals import signals
from tipwire.core.messages import Member
from tipwire.core.posts import Profile
from tipwire.language import language
from tipwire.language.tokens import style_of, terms_of
from tipwire.training import credibility
from tipwire.training.corpora import Corpora

MODEL = Model.load(models.SHIPPED / "en" / "credibility.npz")
NEW, OLD = (Profile(created_at=START - timedelta(days=days)) for days in (3, 900))
DENIALS = ["This is fake.", "Not true, I am at the port", "It's a hoax, stop sharing it", "That has been debunked"]


def member(item):
    tokens = language("en").tokenise(item.text)
    return Member(item, terms_of(tokens), style_of(tokens), [], None, comment=item.reply_to is not None)


def score(stream, sources=1):
    return judge(signals([member(item) for item in stream], sources, MODEL.readers, language("en")), MODEL)


def replies(texts, **fields):
    return posts(texts, start=60, reply_to="claim", **fields)


def reason(scored, words):
    return next((found for found in scored.reasons if words in found.text), None)


def test_a_disaster_report_is_not_called_fake_for_its_topic():
    assert run(posts(FERRY), min_uniques=3)[0].credibility.verdict == "not enough evidence"
    for event in run(posts(FERRY), min_uniques=7):
        assert event.credibility.fake_probability < 0.15
        assert event.credibility.verdict == "widely reported, not verified"


def test_wording_counts_but_never_accuses():
    alarming = score([post("BREAKING: Reports of 12 dead, gunman holding hostages, police say")])
    assert score([post("Our thoughts are with you all")]).fake_probability < alarming.fake_probability < 0.25
    assert alarming.rumour_probability > 0.5
    assert alarming.verdict == "not enough evidence"


@pytest.mark.parametrize("copy", [{}, {"repost_of": "p0", "repost_user": "wire"}])
def test_repeating_a_claim_earns_it_nothing(copy):
    first = post(FERRY[0])
    assert score([first, *posts([FERRY[0]] * 200, **copy)]).fake_probability == score([first]).fake_probability
    assert run(posts([FERRY[0]] * 50, **copy))[-1].credibility.verdict == "not enough evidence"


def test_independent_sources_lower_the_score_and_copies_dilute_them():
    stream = posts(FERRY)
    alone, among_copies = score(stream, 10), score(stream + posts([FERRY[0]] * 20), 10)
    assert alone.fake_probability < score(stream, 1).fake_probability
    assert reason(alone, "10 independent").effect < reason(among_copies, "10 independent").effect < 0
    assert among_copies.verdict == "not enough evidence"


@pytest.mark.parametrize("as_replies", [True, False])
def test_each_denial_raises_the_score(as_replies):
    stream = posts(FERRY, profile=NEW) + replies(["Source?", "so sad"])
    denials = replies(DENIALS * 4) if as_replies else posts([f"Ferry report {n} is false." for n in range(16)])
    scores = [score(stream + denials[:n], 10 if as_replies else 10 + n) for n in range(17)]
    assert all(before.fake_probability < after.fake_probability for before, after in pairwise(scores))
    assert [scores[n].verdict for n in (3, 16)] == ["disputed", "likely false"]


def test_replies_rescore_their_parents_story():
    stream = posts(FERRY)
    denials = posts(DENIALS, start=200, reply_to=stream[0].id)
    opened, *_, closed = (event.credibility for event in run(stream + denials))
    assert closed.fake_probability > 2 * opened.fake_probability
    assert (closed.verdict, closed.reasons[0].post_ids) == ("disputed", [denial.id for denial in denials])


def test_reposts_of_a_denial_are_not_more_deniers():
    stream = posts(FERRY)
    denial = post(DENIALS[0], 20, reply_to=stream[0].id)
    closed = run([*stream, denial, *posts([denial.text] * 6, 30, repost_of=denial.id)])[-1]
    assert (closed.posts, closed.credibility.verdict == "disputed") == (17, False)


def test_affirming_or_grieving_replies_dispute_nothing():
    stream, texts = posts(FERRY), ["This is not a hoax.", "It's not fake news", "this can't be real"]
    assert not reason(run([*stream, *posts(texts * 2, 20, reply_to=stream[0].id)])[-1].credibility, "denied")


def test_one_author_denies_once():
    stream = posts(FERRY)
    once, often = (score(stream + replies(DENIALS[:1] * n, user="crank")) for n in (1, 30))
    assert (once.fake_probability, once.verdict) == (often.fake_probability, often.verdict)


def test_questions_raise_the_score_and_sympathy_does_not():
    stream = [post(FERRY[0])]
    assert reason(score(stream + replies(["What is your source?", "Is this confirmed?"] * 2)), "questioned").effect > 0
    grief = replies(["So sad", "Praying for them", "Please tell me it's not true", "I hope this isn't true"])
    assert score(stream + grief) == score(stream)


@pytest.mark.parametrize(
    "text",
    ["Police seize fake passports", "Sprinter out after a false start", "He is fake tanning", "Is it not true?"],
)
def test_a_word_is_not_a_denial(text):
    assert not language("en").claims(text).refutes


def test_a_story_about_a_hoax_is_not_denied_by_those_who_agree():
    stream = posts([f"Bomb threat at gate {n} was a hoax, police say" for n in range(6)]) + replies(DENIALS[:1] * 3)
    assert reason(score(stream, 6), "denied") is None


def test_new_accounts_that_copy_in_a_burst_are_a_campaign():
    stream = posts([f"{FERRY[0]} {n}" for n in range(8)], profile=NEW)
    scored = score(stream)
    assert (scored.verdict, scored.reasons[0].post_ids) == ("suspicious spread", [item.id for item in stream[:5]])


@pytest.mark.parametrize(
    "stream",
    [
        posts([FERRY[0]] * 8, profile=OLD),
        posts([FERRY[0]] * 8, profile=NEW, gap=3600),
        posts([FERRY[0]] * 8, profile=NEW, user="one"),
        [post(FERRY[0], profile=NEW, repost_of=f"original{n}") for n in range(8)],
        posts(FERRY, profile=NEW),
    ],
    ids=["old accounts", "slow", "one account", "reposts", "own words"],
)
def test_what_is_no_campaign(stream):
    assert reason(score(stream), "burst") is None


def test_a_missing_profile_field_counts_for_nothing():
    unknown, partial, old, new = (
        score(posts(FERRY, profile=profile)).fake_probability for profile in (None, Profile(followers=0), OLD, NEW)
    )
    assert unknown == partial == old < new


def test_an_account_date_may_lack_a_time_zone():
    assert reason(score(posts(FERRY, profile=Profile(created_at=NEW.created_at.replace(tzinfo=None)))), "month old")


def test_the_reasons_add_up_to_the_score():
    stream = posts([FERRY[2]] * 6, profile=NEW) + posts(FERRY[3:]) + replies([*DENIALS, *["Source?"] * 4])
    scored = score(stream, 8)
    effects = [found.effect for found in scored.reasons]
    assert MODEL.fake.constant + sum(effects) == pytest.approx(logit(scored.fake_probability), abs=0.1)
    assert effects == sorted(effects, key=abs, reverse=True)
    assert all(set() < set(found.post_ids) <= {item.id for item in stream} for found in scored.reasons)
    assert scored.rumour_probability >= scored.fake_probability


def test_the_demos_hoax_stands_out():
    closed = [event for event in replay(DEMO) if event.type == "closed"]
    *true, hoax = sorted(closed, key=lambda event: event.credibility.fake_probability)
    assert "Sydney" in hoax.headline.text
    assert hoax.credibility.verdict in ("disputed", "likely false")
    assert hoax.credibility.fake_probability > 3 * true[-1].credibility.fake_probability


def test_the_hash_seed_changes_nothing():
    code = "import tipwire; print(ascii([event.credibility for event in tipwire.replay(tipwire.DEMO)]))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"}, text=True)
    assert printed.strip() == ascii([event.credibility for event in replay(DEMO)])


def tweet(text, second=0, **fields):
    return {"id_str": f"{text}{second}", "text": text, "timestamp": second, "user": {}, **fields}


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    stances = {"poppycock": "deny", "says who": "query", "how sad": "comment"}
    files = {
        "pheme": [
            {
                "source": tweet(text),
                "replies": [tweet("how sad", 60), tweet("too late", 3601)],
                "label": label,
                "is_rumour": label == "false",
                "event": event,
            }
            for label, texts in (("false", FERRY), ("non-rumour", RATES))
            for text in texts
            for event in "abc"
        ],
        "rumoureval2019": [
            {"thread_id": "1", "event": event, "replies": [tweet(text, stance=stance)] * 20}
            for event, labelled in (("a", stances | {"balderdash": "deny"}), ("b", stances), (None, stances))
            for text, stance in labelled.items()
        ],
    }
    for name, rows in files.items():
        path = folder / "veracity" / name / "threads.jsonl.gz"
        path.parent.mkdir(parents=True)
        path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    return folder


def test_a_model_trained_into_the_users_folder_scores_stories(corpora, tmp_path):
    training.train("credibility", tmp_path, corpora)
    stream = posts(FERRY)
    ferry, rates, denied = (
        run(records, model_folder=str(tmp_path))[-1].credibility
        for records in (stream, posts(RATES), stream + posts(["poppycock"] * 4, start=20, reply_to=stream[0].id))
    )
    assert rates.fake_probability < ferry.fake_probability < denied.fake_probability
    assert reason(denied, "denied by 4 authors")


def test_evaluation_separates_what_can_be_separated(corpora):
    figures = training.evaluate("credibility", corpora)
    assert figures["false_auc"] == figures["mean_event_rumour_auc"] == 1


def test_only_the_first_hours_replies_are_read(corpora):
    assert [found.post.text for found in credibility.read_threads(Corpora(corpora))[0].sample[1:]] == ["how sad"]


def test_the_test_event_is_left_out_of_stance_training(corpora):
    (word,) = language("en").tokenise("balderdash")
    assert [fold.model.readers.denial.tokens[word] > 0 for fold in credibility.folds(Corpora(corpora))] == [0, 1, 1]


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", format=np.array([{}], object))
    np.savez(tmp_path / "older.npz", format=1)
    with pytest.raises(TipwireError, match="not a tipwire model"):
        Model.load(tmp_path / "pickled.npz")
    with pytest.raises(TipwireError, match="format 1"):
        Model.load(tmp_path / "older.npz")
