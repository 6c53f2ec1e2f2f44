from datetime import timedelta

import pytest

from tests.streams import START
from tipwire import DEMO, TipwireError, evaluate
from tipwire.training.evaluation import read_labels
from tipwire.training.scoring import Alert, score_alerts, score_clusters


def test_cluster_scores_worked_by_hand():
    labels = {"1": "a", "2": "a", "3": "a", "4": "b", "5": "b", "6": "", "7": ""}
    scores = score_clusters(labels, {"1": "x", "2": "x", "6": "x", "3": None, "4": "y", "5": "y"})
    assert scores["f1"] == pytest.approx((2 / 3 + 1) / 2)
    assert scores["stray"] == pytest.approx(1 / 5)


def test_alert_scores_worked_by_hand():
    labels = {f"{event}{n}": event for event in ("a", "b", "c", "") for n in range(40)}
    times = {post: START + timedelta(minutes=int(post.lstrip("abc"))) for post in labels}

    def alert(minute, *ids):
        return Alert(START + timedelta(minutes=minute), ids, ids[0])

    timely, repeat, false, late = (
        alert(2, "0", "a1", "a2"),
        alert(5, "a4", "a5"),
        alert(6, "c1", "3"),
        alert(31, "b1", "b2"),
    )
    assert score_alerts(labels, times, [timely, repeat, false, late]) == pytest.approx(
        {
            "alerts": 4,
            "precision": 3 / 4,
            "recall": 1 / 3,
            "useful": 1 / 2,
            "alert_f1": 0.4,
            "alerts_per_event": 1.5,
            "median_posts_to_alert": (3 + 32) / 2,
            "early": 1 / 3,
            "headline_on_topic": 2 / 3,
        }
    )


@pytest.mark.parametrize(
    "text",
    [
        "id,event\n1,Fire\n2,\n",
        "\ufeffMy labels\r\n\r\nLabel;Tweet ID\r\nfire; 1\r\n;\r\n;2",
        "post_id\tevent\n1\tfire\n2",
    ],
)
def test_labels_read_the_same_however_they_were_saved(tmp_path, text):
    (path := tmp_path / "labels.csv").write_bytes(text.encode())
    assert read_labels(path) == {"1": "fire", "2": ""}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2", "columns id and event"),
        ("id,event\n1.23E+17,fire", "line 2: the id .* was rounded by a spreadsheet"),
        ("id,event\n1,fire\n1,flood", "line 3: post 1 is in two events"),
        ("id,event\n1,fire", "no post of this stream"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "labels.csv").write_text(text)
    with pytest.raises(TipwireError, match=cause):
        evaluate(DEMO, path)
