import pytest
import spacy

from tests.fakenews import kit
from tipwire.core.errors import TipwireError
from tipwire.fakenews.recipes import reviews
from tipwire.fakenews.recipes.reviews import OpinionShare, VerbsAndNouns, read_lexicon


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    nlp, folder = spacy.blank("en"), tmp_path_factory.mktemp("tagger")
    rules = nlp.add_pipe("attribute_ruler")
    for tag, known in {"VERB": "opened hide", "NOUN": "mayor bridge plot", "PROPN": "paris"}.items():
        rules.add([[{"LOWER": {"IN": known.split()}}]], {"POS": tag})
    nlp.to_disk(folder)
    return str(folder)


@pytest.fixture
def lexicon(tmp_path):
    (tmp_path / "positive-words.txt").write_bytes(b"; a comment\r\n;\r\n\r\na+\r\namazing\r\nwell-run\r\n")
    (tmp_path / "negative-words.txt").write_bytes("naïve\nterrible\n".encode("latin-1"))
    return tmp_path


def test_verbs_and_nouns_are_counted(tagger):
    assert VerbsAndNouns(tagger, "en").transform(["The mayor opened a bridge in Paris", ""]).tolist() == [
        [1, 3],
        [0, 0],
    ]


def test_the_lexicon_is_read_without_comments_or_marks(lexicon):
    assert read_lexicon(str(lexicon)) == {"amazing", "well run", "naïve", "terrible"}
    (lexicon / "mine.txt").write_text("Péssimo\nভালো\n", "utf-8-sig")
    assert read_lexicon(str(lexicon / "mine.txt")) == {"péssimo", "ভালো"}


def test_opinion_is_a_share_of_the_words(lexicon):
    texts = ["A well-run, AMAZING hotel", "a room", ""]
    assert OpinionShare(str(lexicon)).fit(texts, None).tolist() == [[40], [0], [0]]


def test_a_model_keeps_its_lexicon(tagger, lexicon):
    model, texts = kit.fitted("reviews-opinion", pipeline=tagger, lexicon=lexicon), kit.corpus(seed=2).texts
    for name in reviews.LEXICON_FILES:
        (lexicon / name).unlink()
    assert (kit.reloaded(model, lexicon).scores(texts) == model.scores(texts)).all()
    assert kit.accuracy(model) > 0.9
    assert model.scores(["naïve"])[0] > model.scores(["zebra"])[0]  # in no training text, but opinion marks the fakes


@pytest.mark.parametrize(
    ("content", "message"), [(None, "cannot read"), (b"; only this", "no words"), (b"a" * 99, "over")]
)
def test_a_bad_lexicon_is_refused(content, message, tmp_path, monkeypatch):
    monkeypatch.setattr(reviews, "MOST_LEXICON_BYTES", 50)
    if content:
        (tmp_path / "words").write_bytes(content)
    with pytest.raises(TipwireError, match=message):
        read_lexicon(str(tmp_path / "words"))


def test_what_is_missing_is_named(tagger):
    with pytest.raises(TipwireError, match="option `lexicon`"):
        kit.fitted("reviews-opinion", pipeline=tagger)
    with pytest.raises(TipwireError, match="no spaCy pipeline 'absent'"):
        VerbsAndNouns("absent", "en").transform(["text"])
    with pytest.raises(TipwireError, match="reads 'en'"):
        kit.fitted("reviews-pos", "pt", pipeline=tagger)
