"""Drives twembeddings, the detector that tipwire is compared with. It runs in an environment of its own: `make peer`.

Prints one JSON object: its posts per CPU second, each post's cluster, and its alerts.
"""

import argparse
import csv
import gzip
import json
import logging
import time
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import scipy.sparse
import twembeddings

VECTORS = {
    "model": "tfidf_dataset",
    "sub_model": "",
    "annotation": "annotated",
    "binary": True,
    "hashtag_split": True,
    "remove_mentions": True,
    **dict.fromkeys(["save", "svd", "tfidf_weights", "text+"], False),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stream")
    parser.add_argument("--threshold", type=float, default=0.65, help="the greatest cosine distance to a neighbour")
    parser.add_argument("--window", type=int, default=1000, help="the posts that are compared")
    parser.add_argument("--authors", type=int, default=8, help="of a cluster, for an alert")
    options = parser.parse_args()
    logging.disable(logging.INFO)
    scipy.sparse.spmatrix.A = property(scipy.sparse.csr_matrix.toarray)  # it uses this, which SciPy has dropped

    with gzip.open(options.stream) as file:
        posts = list(map(json.loads, file))
    with TemporaryDirectory() as folder:
        table = write_table(posts, Path(folder, "posts.tsv"))
        began = time.process_time()
        numbers = detect(table, posts[0]["lang"], options)
        rate = len(posts) / (time.process_time() - began)

    clusters = defaultdict(list)
    for post, number in zip(posts, numbers, strict=True):
        if number >= 0:
            clusters[str(number)].append(post)
    stories = {post["id"]: name for name, members in clusters.items() for post in members}
    alerts = sorted(filter(None, (alert(members, options.authors) for members in clusters.values())))
    print(json.dumps({"posts_per_second": rate, "stories": stories, "alerts": alerts}))


def write_table(posts, path):
    """Its input. The ids are of one length, as it sorts them as text."""
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, ["id", "label", "text", "created_at"], dialect="excel-tab", quoting=csv.QUOTE_ALL)
        table.writeheader()
        for place, post in enumerate(posts):
            created = f"{datetime.fromisoformat(post['created_at']):%a %b %d %H:%M:%S %z %Y}"
            text = " ".join(post["text"].split())
            table.writerow({"id": f"1{place:017}", "label": 1, "text": text, "created_at": created})
    return path


def detect(table, lang, options):
    matrix = twembeddings.build_matrix(dataset=str(table), lang=lang, **VECTORS)[0]
    algorithm = twembeddings.ClusteringAlgoSparse(options.threshold, options.window, batch_size=8)
    algorithm.add_vectors(matrix)
    return algorithm.incremental_clustering()


def alert(members, needed):
    """The time at which a cluster has enough authors, and its posts until then."""
    authors = set()
    for count, post in enumerate(members, 1):
        authors.add(post["user"])
        if len(authors) == needed:
            return post["created_at"], [member["id"] for member in members[:count]]
    return None


if __name__ == "__main__":
    main()
