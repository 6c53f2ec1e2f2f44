import numpy as np
import pytest
from sklearn.decomposition import LatentDirichletAllocation

from tests.fakenews.kit import accuracy, corpus, fitted, reloaded
from tipwire.core.errors import TipwireError
from tipwire.fakenews.checking import evidence
from tipwire.fakenews.labelled import Labelled
from tipwire.fakenews.recipes.topics import PASSES, THE_REST

FAKE = "Secret elites hide the miracle cure. Evil doctors poison your amazing children."
REAL = "The council approved the annual budget. The ministry published a transport report."
ODD = ["", "🙂", "plot", "the hidden plot " * 500, REAL]


@pytest.fixture(scope="module")
def ldavae():
    return fitted("ldavae", batch=16)


def test_it_joins_ten_topics_to_a_latent_vector_of_32(ldavae):
    features = ldavae.features.transform([FAKE, REAL])
    assert features.shape == (2, 42)
    assert features[:, :10].sum(axis=1) == pytest.approx(1)
    assert accuracy(ldavae) >= 0.9


def test_a_texts_score_holds_alone_in_a_batch_and_after_reloading(ldavae, tmp_path):
    assert ldavae.scores(ODD) == pytest.approx([ldavae.scores([text])[0] for text in ODD], abs=1e-3)
    again = reloaded(ldavae, tmp_path)
    assert again.scores(ODD).tolist() == ldavae.scores(ODD).tolist()
    assert evidence(again, ODD) == evidence(ldavae, ODD)


def test_the_latent_vector_is_shown_as_the_rest_of_the_evidence(ldavae):
    fake, real = (dict(found) for found in ldavae.features.evidence([FAKE, REAL], ldavae.learner))
    assert fake.pop(THE_REST) > 0 > real.pop(THE_REST)
    assert {name.partition(":")[0] for name in fake | real} == {"topic"}


def test_training_leaves_word2vec_fixed_and_the_regularisers_shrink_their_own_layers():
    plain, shrunk = (fitted("vae", epochs=4, batch=16, head_l2=l2).features.state() for l2 in (0, 100))
    assert np.array_equal(plain["network.embedding.weight"], shrunk["network.embedding.weight"])
    head, decoder = (
        np.linalg.norm(shrunk[name]) / np.linalg.norm(plain[name])
        for name in ("network.head.0.0.0.weight", "network.decoder.words.weight")
    )
    assert head < 0.7 < decoder


def test_topics_explain_the_score():
    fake, real, blank = evidence(fitted("lda", topics=2), [FAKE, REAL, "zebra"])
    assert fake[0].effect > 0 > real[0].effect
    assert any(word in fake[0].text for word in ("miracle", "terrible", "amazing", "hidden", "poison", "hide"))
    assert not blank


def test_topic_shares_are_those_of_scikit_learn():
    topics, texts = fitted("lda", topics=3, calibration="none").features, corpus().texts
    lda = LatentDirichletAllocation(3, max_iter=PASSES, learning_method="online", random_state=0)
    expected = lda.fit_transform(topics._counts(texts))
    assert np.abs(topics.transform(texts) - expected).mean() < 0.005


def test_texts_that_share_no_word_have_no_topics():
    with pytest.raises(TipwireError, match="no topics"):
        fitted("lda", data=Labelled.of(["red", "green", "blue", "pink"], [1, 0, 1, 0]))
