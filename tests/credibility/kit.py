"""Short ways to score invented posts, and to read the reasons."""

from datetime import timedelta

from tests.streams import START, posts
from tipwire import models
from tipwire.classify.model import Model
from tipwire.classify.signals import Investigator
from tipwire.classify.verdict import judge
from tipwire.core.messages import Member
from tipwire.core.posts import Profile
from tipwire.language import language
from tipwire.language.tokens import style_of, terms_of

MODEL = Model.load(models.SHIPPED / "en" / "credibility.npz")
NEW, OLD = (Profile(created_at=START - timedelta(days=days)) for days in (3, 900))
DENIALS = ["This is fake.", "Not true, I am at the port", "It's a hoax, stop sharing it", "That has been debunked"]


def member(item):
    tokens, is_reply = language("en").tokenise(item.text), item.reply_to is not None
    news = language("en").weights("filter").probability(tokens)
    return Member(item, tuple(terms_of(tokens)), tuple(style_of(tokens)), (), news, is_reply, answers_report=is_reply)


def score(stream, **lists):
    evidence = Investigator(language("en"), MODEL.readers, **lists).evidence([member(item) for item in stream])
    return judge(evidence, MODEL.fake, MODEL.rumour)


def cited(scored, kind):
    return next((found.post_ids for found in scored.reasons if found.kind == kind), None)


def ids(stream):
    return [item.id for item in stream]


def replies(texts, **fields):
    return posts(texts, start=60, reply_to="claim", **fields)


def reason(scored, words):
    return next((found for found in scored.reasons if words in found.text), None)
