"""Pictures and video, in each format that tells of them. Every post here is made up."""

import json

import msgspec
import pytest

from tipwire.core.posts import Media
from tipwire.ingest import read_posts
from tipwire.ingest.formats.json_record import parse_record
from tipwire.ingest.formats.values import MAX_MEDIA

NOON = "2023-05-04T12:00:00Z"
PICTURE, CLIP = "https://files.example/ferry.jpg", "https://files.example/ferry.mp4"
PHOTO_PAGE, VIDEO_PAGE = "https://x.com/ana/status/20/photo/1", "https://x.com/ana/status/20/video/1"
IMAGE = Media("image", PICTURE)

PHOTO = {"type": "photo", "media_url_https": PICTURE, "expanded_url": PHOTO_PAGE}
STILL = PHOTO | {"expanded_url": VIDEO_PAGE}
V1 = {"id_str": "20", "created_at": NOON, "text": "Ferry", "user": {"screen_name": "ana"}}
V2 = {"id": "20", "created_at": NOON, "text": "Ferry", "edit_history_tweet_ids": ["20"]}
KEYS, FILES = {"media_keys": ["3_1", "7_2"]}, [{"media_key": "3_1", "url": PICTURE}, {"media_key": "7_2"}]
SCRAPED = {"id": 20, "date": NOON, "user": {"username": "ana"}, "renderedContent": "Ferry", "rawContent": "Ferry"}
STATUS = {"id": "20", "created_at": NOON, "account": {"acct": "ana"}, "content": "<p>Ferry</p>"}
ATTACHED = [{"type": "image", "url": PICTURE}, {"type": "gifv", "url": CLIP}, {"type": "audio", "url": CLIP}]
FLAT = {"time": NOON, "text": "Ferry"}
BLOBS = {"images": [{"image": {"ref": {"$link": "abc"}}}]}
BLOB = Media("image", "https://cdn.bsky.app/img/feed_fullsize/plain/did:plc:ana/abc@jpeg")


def bluesky(embed):
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "1"}
    return {"did": "did:plc:ana", "time_us": 1683201600000000, "commit": commit | {"record": FLAT | {"embed": embed}}}


CASES = {
    "v1": (V1 | {"entities": {"media": [PHOTO]}}, [IMAGE]),
    "v1 with none": (V1 | {"entities": {"urls": []}}, []),
    "v1 video given as a photo": (V1 | {"entities": {"media": [STILL]}}, [Media("video", VIDEO_PAGE)]),
    "v1 extended": (V1 | {"entities": {"media": [PHOTO]}, "extended_entities": {"media": [PHOTO] * 2}}, [IMAGE] * 2),
    "v1 retweet of a long tweet": (
        V1 | {"retweeted_status": V1 | {"extended_tweet": {"full_text": "Ferry", "entities": {"media": [PHOTO]}}}},
        [IMAGE],
    ),
    "v2 page": ({"data": [V2 | {"attachments": KEYS}], "includes": {"media": FILES}}, [IMAGE, Media("video")]),
    "v2 flattened": (V2 | {"attachments": KEYS | {"media": FILES}}, [IMAGE, Media("video")]),
    "v2 as the live source asks for it": (
        V2 | {"entities": {"urls": [{"expanded_url": url} for url in (PHOTO_PAGE, PHOTO_PAGE, "https://a.example")]}},
        [Media("image", PHOTO_PAGE)],
    ),
    "snscrape": (SCRAPED | {"media": [{"fullUrl": PICTURE}, {"variants": []}]}, [IMAGE, Media("video")]),
    "mastodon": (STATUS | {"media_attachments": ATTACHED}, [IMAGE, Media("video", CLIP)]),
    "mastodon boost": (STATUS | {"reblog": STATUS | {"media_attachments": ATTACHED[:1]}}, [IMAGE]),
    "bluesky": (bluesky(BLOBS), [BLOB]),
    "bluesky quote": (bluesky({"record": {"record": {"uri": "at://a"}}, "media": BLOBS}), [BLOB]),
    "bluesky video": (bluesky({"video": {"ref": {"$link": "abc"}}}), [Media("video")]),
    "bluesky link card": (bluesky({"external": {"uri": "https://a.example"}}), []),
    "flat": (FLAT | {"media_urls": [PICTURE, CLIP]}, [IMAGE, Media("video", CLIP)]),
    "flat with an outlet for its media": (FLAT | {"media": "https://news.example"}, []),
    "flat text": (FLAT | {"text": "Ferry pic.twitter.com/a1"}, [Media("unknown", "https://pic.twitter.com/a1")]),
    "a script for an address": (
        STATUS | {"media_attachments": [{"type": "image", "url": "javascript:run()"}]},
        [Media("image")],
    ),
    "too many": (STATUS | {"media_attachments": ATTACHED[:1] * 500}, [IMAGE] * MAX_MEDIA),
}


@pytest.mark.parametrize(("record", "expected"), CASES.values(), ids=CASES)
def test_media_is_read_and_reads_back(record, expected):
    [post] = parse_record(json.dumps(record).encode())
    assert list(post.media) == expected
    assert parse_record(msgspec.json.encode(post)) == [post]


def test_a_table_may_list_media_in_a_cell(tmp_path):
    path = tmp_path / "export.csv"
    path.write_text(f"Date;Tweet;Photos\n{NOON};Ferry;\"['{PICTURE}']\"\n{NOON};Tug;[]\n")
    assert {post.text: post.media for post in read_posts([path])} == {"Ferry": (IMAGE,), "Tug": ()}
