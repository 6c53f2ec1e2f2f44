"""The detector's parameters, which `tipwire tune` fits within the bounds given here.

A bar is the cosine that a match needs. It is a base, plus each of its parameters times what that is named for.
"""

from typing import Annotated

from msgspec import Meta, Struct

Small = Annotated[float, Meta(ge=0, le=0.15)]
Medium = Annotated[float, Meta(ge=0, le=0.5)]
Large = Annotated[float, Meta(ge=0, le=1)]
Hours = Annotated[float, Meta(ge=0.1, le=12)]


class Parameters(Struct, frozen=True, kw_only=True):
    # The bar for a post to join a story
    post_bar: Medium = 0.167
    post_one_word: Large = 0.31  # one shared word is weak evidence
    post_idle: Medium = 0.07  # an idle story draws fewer posts
    post_idle_hours: Hours = 1.7
    post_story_size: Small = 0.014  # a large one shares words with anything
    post_chatter: Medium = 0.094
    post_density: Small = 0.02  # a busy stream has more chance matches
    post_early_density: Small = 0.025

    # The bar for two stories to merge
    merge_bar: Medium = 0.04
    merge_least_bar: Medium = 0.1
    merge_one_word: Large = 0.165
    merge_gap: Medium = 0.145
    merge_gap_hours: Hours = 3.5
    merge_smaller_size: Small = 0.031  # a splinter joins sooner than an equal does
    merge_larger_size: Small = 0.012  # this one lowers the bar
    merge_crowded_size: Small = 0.025
    merge_uniformity: Medium = 0.17  # a story told in varied words, such as a match, has varied splinters
    merge_news_gap: Medium = 0.17  # chatter stays out of news
    merge_density: Small = 0.042

    # What moves a cluster's mean news score, before that is held against MIN_STORY_NEWS
    open_one_word: Large = 0.7  # off, if its posts have just one word in common
    open_one_source: Medium = 0.25  # off
    open_seven_sources: Medium = 0.055  # off
    open_many_sources: Medium = 0.1  # on, from fourteen
    open_repeat_slack: Medium = 0.14  # a cluster this close to merging with an opened story waits
