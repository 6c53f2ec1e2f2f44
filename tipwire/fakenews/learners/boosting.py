"""Grows trees with XGBoost, LightGBM and CatBoost. Only training needs those libraries."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse

from tipwire.fakenews.extras import needing
from tipwire.fakenews.learners.formulas import Array
from tipwire.fakenews.learners.trees import SummedTrees, Tree
from tipwire.fakenews.parts import Matrix

Json = dict[str, Any]


def xgboost(features: Matrix, fake: Array, seed: int, rounds: int = 100, **settings: Any) -> SummedTrees:
    with needing("boosting"):
        from xgboost import DMatrix, train

    settings |= {"objective": "binary:logistic", "base_score": 0.5, "seed": seed}
    booster = train(settings, DMatrix(features, fake, missing=0), rounds)
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    return SummedTrees.of(map(_xgboost_tree, model["trees"]))


def lightgbm(features: Matrix, fake: Array, seed: int, rounds: int = 100, **settings: Any) -> SummedTrees:
    with needing("boosting"):
        from lightgbm import Dataset, train

    settings.setdefault("min_data_in_leaf", min(20, max(1, len(fake) // 20)))  # or a small file grows no branch
    settings |= {"objective": "binary", "seed": seed, "verbosity": -1, "deterministic": True, "force_col_wise": True}
    rows = sparse.csr_matrix(features) if sparse.issparse(features) else features
    model = train(settings, Dataset(rows, fake), rounds).dump_model()
    return SummedTrees.of(_lightgbm_tree(tree["tree_structure"]) for tree in model["tree_info"])


def catboost(features: Matrix, fake: Array, seed: int, rounds: int = 200, **settings: Any) -> SummedTrees:
    with needing("boosting"):
        from catboost import CatBoostClassifier

    booster = CatBoostClassifier(rounds, random_seed=seed, silent=True, allow_writing_files=False, **settings)
    booster.fit(sparse.csr_matrix(features) if sparse.issparse(features) else features, fake.astype(int))
    with TemporaryDirectory() as folder:
        path = Path(folder, "trees.json")
        booster.save_model(str(path), "json")
        model = json.loads(path.read_bytes())
    return SummedTrees.of(map(_catboost_tree, model["oblivious_trees"]), booster.get_scale_and_bias()[1])


def _xgboost_tree(tree: Json) -> Tree:
    conditions = np.array(tree["split_conditions"], np.float32)  # at a leaf, its value
    below = np.nextafter(conditions, np.float32(-np.inf))  # XGBoost goes left on "less than"
    left, right = tree["left_children"], tree["right_children"]
    return Tree(left, right, tree["split_indices"], below, conditions, tree["default_left"])


def _lightgbm_tree(root: Json) -> Tree:
    nodes, entries = [root], []
    for node in nodes:  # which grows, breadth first
        if "leaf_value" in node:
            entries.append((-1, -1, 0, 0.0, node["leaf_value"]))
        else:
            entries.append((len(nodes), len(nodes) + 1, node["split_feature"], node["threshold"], 0.0))
            nodes += [node["left_child"], node["right_child"]]
    return Tree(*zip(*entries, strict=True))


def _catboost_tree(tree: Json) -> Tree:
    """Each level asks one question, and the last question gives the highest bit of the leaf's number."""
    levels = enumerate(reversed(tree["splits"] or []))
    splits = [split for level, split in levels for _ in range(1 << level)]
    forks = [
        (2 * at + 1, 2 * at + 2, split["float_feature_index"], np.float32(split["border"]), 0.0)
        for at, split in enumerate(splits)
    ]
    return Tree(*zip(*forks, *((-1, -1, 0, 0.0, value) for value in tree["leaf_values"]), strict=True))
