import json
import subprocess
import sys
from datetime import UTC, datetime
from itertools import count

import msgspec

from tipwire.core.messages import Message
from tipwire.core.posts import Deletion, Post
from tipwire.core.settings import Settings
from tipwire.filter import Filter
from tipwire.runtime.annotation import annotated

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
REPORT = "Police say 4 dead and dozens missing after the river floods Dale"


def post(text, lang="en"):
    return Post("1", NOON, "made_up", text, lang)


def annotate(*records):
    return list(annotated(records, Settings()))


def test_the_news_score_is_the_filters():
    [filtered] = Filter(Settings()).process([Message("replay/en", 0, 0.0, post(REPORT))])
    assert annotate(post("lunch"), post(REPORT))[1].news == filtered.body.news


def test_the_toll_prefers_totals():
    report, update = annotate(post(REPORT), post("2 more died overnight, and the death toll is now 9"))
    assert (report.toll, report.tags) == ({"dead": 4, "missing": 24}, ("casualties", "official"))
    assert update.toll == {"dead": 9}


def test_a_call_for_help_comes_before_a_report_and_that_before_chatter():
    texts = ["We are trapped on the roof, please send a boat", REPORT, "What a lovely lunch"]
    call, report, chatter = [each.priority for each in annotate(*map(post, texts))]
    assert 1 >= call > report > chatter >= 0


def test_a_language_is_tagged_or_detected_or_unknown():
    spanish = "Las inundaciones dejan treinta muertos en la ciudad, según las autoridades"
    posts = annotate(post(REPORT, "cy"), post(spanish, None), post("123", None))
    assert [each.lang for each in posts] == ["cy", "es", None]
    assert (posts[2].news, posts[2].priority, posts[2].toll) == (None, 0, {})


def test_it_streams_and_keeps_deletions_in_place():
    records = (post(REPORT) if number % 2 else Deletion("1") for number in count())
    stream = annotated(records, Settings())
    assert next(stream) == Deletion("1")
    assert next(stream).text == REPORT


def test_the_command_adds_to_each_post(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_bytes(msgspec.json.encode(post(REPORT)))
    command = [sys.executable, "-m", "tipwire", "posts", path, "--annotate"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert printed.items() >= json.loads(path.read_bytes()).items()
    assert printed["toll"] == {"dead": 4, "missing": 24}
