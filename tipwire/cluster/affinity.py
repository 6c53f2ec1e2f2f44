"""How well a post fits a story or a topic, and how well two of them fit each other.

Each fit is a cosine less a bar, so that above zero is a match. A story's bars are the higher: it takes more than the
words of a subject to be about one happening.
"""

from math import inf, log, log1p, sqrt

from tipwire.cluster.buckets import elect, vote
from tipwire.cluster.layout import NONE, TERM_BUCKETS
from tipwire.cluster.places import PLACED, apart, elsewhere
from tipwire.cluster.vectors import mark, overlap, own_overlap
from tipwire.core.compiled import Record, Records, prefetch, routine

CANDIDATES = 8  # the profiles that share most terms are compared in full
HOUR = 3600
IDLE_TIME, GAP_TIME = 1.7 * HOUR, 3.5 * HOUR  # shorter ones count for little
LEAST_MERGE_BAR = 0.1


@routine
def best_for_post(search: Record, index: Record, topics: Record, of_stories: bool, post: Record) -> int:
    """The slot in the index that a post should join. The post has been marked."""
    p, best, best_fit = search.parameters, NONE, 0.0
    base = p.story_bar if of_stories else p.topic_bar
    one_word = min(p.story_one_word if of_stories else p.topic_one_word, 1.0)
    for place in range(_candidates(search, index, post, CANDIDATES)):
        slot = search.poll.items[place]
        profile = index.profiles[slot]
        shared, strongest = overlap(search, post, profile)
        if (shared - one_word * strongest) / profile.norm - base <= best_fit:  # all that follows only lowers it
            continue
        if of_stories:
            topic = topics.profiles[index.topic_of[slot]]
            shared, strongest = own_overlap(search, post, profile, topic, p.story_ownership)
        fit = shared / profile.norm - _join_bar(search, of_stories, post, profile, strongest / profile.norm)
        if fit > best_fit:
            best, best_fit = slot, fit
    return best


def best_to_merge(searches: Records, indexes: Records, of_stories: bool, opened: bool, slot: int) -> tuple[int, float]:
    """The profile that fits this one best, perhaps among the opened alone, and its fit, which may be below zero."""
    search, index, best, best_fit = searches[0], indexes[0], NONE, -inf
    one = index.profiles[slot]
    mark(search, one)
    for place in range(_candidates(search, index, one, CANDIDATES)):
        candidate = search.poll.items[place]
        if candidate == slot or (opened and not index.opened[candidate]):
            continue
        other = index.profiles[candidate]
        shared, strongest = overlap(search, one, other)
        norms = one.norm * other.norm
        fit = shared / norms - _merge_bar(search, of_stories, one, other, strongest / norms)
        if fit > best_fit:
            best, best_fit = candidate, fit
    return best, best_fit


def best_to_fold(searches: Records, indexes: Records, topics: Records, slot: int) -> int:
    """The opened story of its topic that a cluster belongs with, by the words that are that story's own."""
    search, stories = searches[0], indexes[0]
    one, topic = stories.profiles[slot], stories.topic_of[slot]
    best, best_fit = NONE, search.parameters.story_fold_bar
    mark(search, one)
    for place in range(_candidates(search, stories, one, 2 * CANDIDATES)):
        candidate = search.poll.items[place]
        if stories.opened[candidate] and stories.topic_of[candidate] == topic:
            other = stories.profiles[candidate]
            overlap(search, one, other)
            shared, strongest = own_overlap(search, one, other, topics[0].profiles[topic], 1.0)
            fit = (shared - strongest) / (one.norm * other.norm)
            if fit > best_fit and apart(one, other) < PLACED:
                best, best_fit = candidate, fit
    return best


@routine
def _candidates(search: Record, index: Record, vector: Record, most: int) -> int:
    """Each term gives the square of its weight to the profiles in its bucket. Returns the number of leaders."""
    terms, weights, poll = vector.terms, vector.weights, search.poll
    for place in range(vector.length):
        prefetch(index.by_term, terms[place] % TERM_BUCKETS)
    for place in range(vector.length):
        vote(poll, index.by_term, terms[place] % TERM_BUCKETS, weights[place] * weights[place])
    leaders = elect(poll, most)
    for place in range(leaders):
        profile = index.profiles[poll.items[place]]
        prefetch(profile.terms, 0)
        prefetch(profile.terms, 16)
        prefetch(profile.weights, 0)
    return leaders


@routine
def _join_bar(search: Record, of_stories: bool, post: Record, profile: Record, strongest: float) -> float:
    """`strongest` is the largest part of the cosine that one term gives."""
    p, away = search.parameters, elsewhere(post, profile)
    size = log(min(max(profile.size + 0.0, 1.0), 1000.0))
    bar = p.join_idle * log1p((post.last_time - profile.last_time) / IDLE_TIME)
    bar += p.join_chatter * (1 - post.mean_news)
    if of_stories:
        bar += p.story_bar if away < PLACED else inf
        bar += p.story_one_word * strongest
        bar += p.story_size * size
        bar += p.story_density * min(search.density, 1.0)
    else:
        bar += p.topic_bar
        bar += p.topic_one_word * strongest
        bar += p.topic_size * size
        bar += p.topic_density * sqrt(search.density)
        bar += p.topic_elsewhere * away
    return float(bar)


@routine
def _merge_bar(search: Record, of_stories: bool, one: Record, other: Record, strongest: float) -> float:
    p, away = search.parameters, apart(one, other)
    bar: float = p.merge_gap * log1p(_gap(one, other) / GAP_TIME)
    if of_stories:
        bar += p.story_merge_bar if away < PLACED else inf
        bar += p.story_one_word * strongest
        bar += p.story_merge_density * min(search.density, 1.0)
    else:
        small, large = (one, other) if one.size < other.size else (other, one)
        bar += p.topic_merge_bar
        bar += p.topic_merge_one_word * strongest
        bar += p.topic_merge_size * log(max(small.size + 0.0, 1.0))
        bar += p.topic_merge_uniformity * min(large.norm / max(large.size + 0.0, 1.0), 1.0)
        bar += p.topic_merge_news_gap * abs(one.mean_news - other.mean_news)
        bar += p.topic_merge_density * search.density
        bar += p.topic_elsewhere * away
    return max(bar, LEAST_MERGE_BAR)


@routine
def _gap(one: Record, other: Record) -> float:
    """The time between them, less that for which both have been running."""
    running: float = min(one.last_time - one.mean_time, other.last_time - other.mean_time)
    between: float = abs(one.mean_time - other.mean_time)
    return max(between - 1.5 * max(running, 0.0), 0.0)
