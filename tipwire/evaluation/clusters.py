"""How well the clusters match the labelled events."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean

from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score


def score_clusters(labels: Mapping[str, str], stories: Mapping[str, str | None]) -> dict[str, float]:
    """`labels` gives each post's event, or "" for background. A post in no story is a cluster of its own."""
    cluster_of = {post: stories.get(post) or f"post {post}" for post in labels}
    pairs = [(event, cluster_of[post]) for post, event in labels.items() if event]
    events, clusters = zip(*pairs, strict=True)
    event_sizes, cluster_sizes, on_event = Counter(events), Counter(cluster_of.values()), Counter(clusters)
    f1 = {pair: 2 * shared / (event_sizes[pair[0]] + cluster_sizes[pair[1]]) for pair, shared in Counter(pairs).items()}
    best = {event: score for (event, _), score in sorted(f1.items(), key=lambda item: item[1])}
    matched = {cluster for (event, cluster), score in f1.items() if score == best[event]}
    return {
        "f1": fmean(best.values()),
        "stray": 1 - sum(on_event[cluster] for cluster in matched) / sum(cluster_sizes[cluster] for cluster in matched),
        "ari": adjusted_rand_score(events, clusters),
        "ami": adjusted_mutual_info_score(events, clusters),
    }
