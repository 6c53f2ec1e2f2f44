"""The detector's parameters, which `tipwire tune` fits within the bounds given here.

A bar is the cosine that a match needs. It is a base, plus each of its parameters times what that is named for.
"""

from typing import Annotated

from msgspec import Meta, Struct

Small = Annotated[float, Meta(ge=0, le=0.15)]
Medium = Annotated[float, Meta(ge=0, le=0.5)]
Large = Annotated[float, Meta(ge=0, le=1)]


class Parameters(Struct, frozen=True, kw_only=True):
    name_weight: Annotated[float, Meta(ge=0, le=2)] = 1.0  # of a term that is part of a named entity

    # In the bar for a post to join a story or a topic
    join_idle: Medium = 0.085  # what has been idle draws fewer posts
    join_chatter: Medium = 0.03  # the lower the post's news score, the more it needs

    # The bar for a post to join a story
    story_bar: Medium = 0.07
    story_one_word: Annotated[float, Meta(ge=0, le=1.5)] = 1.0  # one shared word is weak evidence
    story_size: Small = 0.012  # a large story shares words with anything
    story_density: Small = 0.04  # a busy stream has more chance matches
    story_ownership: Large = 0.5  # how far a word counts for less if the rest of the topic uses it too
    story_link: Large = 0.2  # the whole bar, between two posts that share a link

    # The bar for two stories to merge
    story_merge_bar: Medium = 0.18
    story_merge_density: Medium = 0.1
    story_fold_bar: Small = 0.02  # the whole bar, for a cluster that has gone quiet without opening

    # The bar for a post to join a topic
    topic_bar: Medium = 0.11
    topic_one_word: Large = 0.25
    topic_size: Small = 0.012
    topic_density: Small = 0.05
    topic_elsewhere: Large = 0.75  # the post names another place; this also holds merging back

    # The bar for two topics to merge
    topic_merge_bar: Medium = 0.055
    topic_merge_one_word: Large = 0.25
    topic_merge_size: Small = 0.018  # of the smaller: a splinter joins sooner than an equal does
    topic_merge_uniformity: Medium = 0.17  # a topic told in varied words, such as a match, has varied splinters
    topic_merge_news_gap: Medium = 0.12  # chatter stays out of news
    topic_merge_density: Small = 0.07
    merge_gap: Medium = 0.11  # the time between them; this counts for stories too

    # What is added to a cluster's mean news score, before that is held against MIN_STORY_NEWS
    open_gravity: Large = 0.57
    open_authors: Medium = 0.11
    open_sources: Medium = 0.27
    open_outlet: Small = 0.04  # it links to a known outlet
    open_talk: Medium = 0.15  # the rest of its topic, if it is the first story there

    # And what is taken off
    open_doubt: Large = 0.24  # from every cluster
    open_bots: Medium = 0.22
    open_slow: Medium = 0.05  # the time that its latest posts took to come
    open_follow_up: Medium = 0.05  # its topic has a story already
    open_old_words: Large = 0.24  # and uses its words
    open_repeat: Large = 0.67  # it nearly merges with what has opened, and may yet
    open_repeat_slack: Medium = 0.235  # how near that is
