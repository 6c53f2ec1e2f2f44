"""The summarize and classify stages, through whole replays."""

from statistics import fmean

import numpy as np

from tests.streams import FERRY, post, posts, run
from tipwire import Settings
from tipwire.cluster import Cluster
from tipwire.filter import Filter
from tipwire.ingest.lanes import Feed
from tipwire.models.weights import Weights
from tipwire.text import TOKENS, terms_of, tokeniser


def test_the_headline_is_closest_to_the_mean_tfidf_vector():
    stream = posts(FERRY)
    messages = Filter(Settings()).process(Feed("replay", ["en"], 60).messages(stream))
    members = Cluster(Settings()).process(messages)[-1].body.newest
    vectors = [dict(zip(member.terms, member.weights, strict=True)) for member in members]
    closeness = [sum(w * fmean(other.get(t, 0) for other in vectors) for t, w in vector.items()) for vector in vectors]
    closed = run(stream)[-1]
    cited = [excerpt.post_id for excerpt in (closed.headline, *closed.alternatives)]
    assert cited == [stream[place].id for place in np.argsort(closeness)[::-1][:4]]


def test_a_flood_of_replies_does_not_push_out_the_headline():
    stream = posts(FERRY)
    closed = run([*stream, *posts(["so sad, that poor ferry"] * 1500, start=20, reply_to=stream[0].id)])[-1]
    assert (closed.posts, closed.headline) == (1510, run(stream)[-1].headline)


def test_alternatives_are_not_copies():
    closed = run(posts([*FERRY[:3], *(f"{FERRY[0]} {word}" for word in range(5))]))[-1]
    texts = [excerpt.text for excerpt in (closed.headline, *closed.alternatives)]
    assert (len(texts), sum(FERRY[0] in text for text in texts)) == (3, 1)


def test_cited_posts_carry_their_urls_and_links_count_once_an_author():
    first = post(FERRY[0], url="https://example.org/1", links=("https://example.org/wire",))
    spam = posts([f"{FERRY[1]} https://example.org/spam"] * 5, start=1, user="spammer")
    closed = run([first, *spam, *posts([f"{text} https://example.org/wire" for text in FERRY[2:]], start=9)])[-1]
    assert (closed.first_post.post_id, closed.first_post.url) == (first.id, first.url)
    assert [(link.url, link.shares) for link in closed.links] == [
        ("https://example.org/wire", 9),
        ("https://example.org/spam", 1),
    ]


def test_a_plain_disaster_report_is_not_called_fake():
    credibility = run(posts(FERRY))[0].credibility
    assert 0 < credibility.fake_probability < 0.3
    assert credibility.verdict == "not enough evidence"


def test_the_score_comes_from_the_model_in_the_users_folder(tmp_path):
    weights = np.zeros(TOKENS, np.float32)
    weights[terms_of(tokeniser("en")("ferry"))] = 20
    (tmp_path / "en").mkdir()
    Weights(weights, -2).save(tmp_path / "en" / "credibility.npz")
    credibility = run(posts(FERRY), model_folder=str(tmp_path))[0].credibility
    assert credibility.fake_probability > 0.9
    assert credibility.verdict == "doubtful"
