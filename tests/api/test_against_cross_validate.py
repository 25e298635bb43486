"""Over drawn estimators, splitters, weights, groups and routing, each fold's score is that of
`cross_validate`, or else the difference is refused or warned of."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import model_selection as ms
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import foldwise

N = 96
WRAPPERS = ("none", "pipeline", "search", "searched_pipeline", "calibrated", "voting", "bagging")
SPLITTERS = (
    3,
    ms.KFold(3, shuffle=True, random_state=0),
    ms.GroupKFold(3),
    ms.GroupShuffleSplit(2, test_size=0.4, random_state=0),
    ms.TimeSeriesSplit(2),
    ms.ShuffleSplit(2, test_size=0.4, random_state=0),
)


def drawn_estimator(rng, wrapper, is_routed, has_groups):
    """With the keys under which its weights go when routing is off."""

    def asking(part, choices=(True, True, False, "other")):
        request = choices[rng.integers(len(choices))]
        return part.set_fit_request(sample_weight=request) if is_routed else part

    def leaf():
        return asking(rng.choice([LogisticRegression(), DecisionTreeClassifier(max_depth=2)]))

    def pipeline():
        return Pipeline([("scale", asking(StandardScaler())), ("learn", leaf())])

    def search(inner, key):
        scorer, cv = get_scorer("neg_brier_score"), ms.GroupKFold(2) if has_groups else 2
        if is_routed:
            scorer.set_score_request(sample_weight=bool(rng.integers(2)))
        return ms.GridSearchCV(inner, {key: [None, {0: 3}, {1: 3}]}, scoring=scorer, cv=cv)

    plain, steps = ["sample_weight"], ["scale__sample_weight", "learn__sample_weight"]
    make, keys = {
        "none": (leaf, plain),
        "pipeline": (pipeline, steps),
        "search": (lambda: search(leaf(), "class_weight"), plain),
        "searched_pipeline": (lambda: search(pipeline(), "learn__class_weight"), steps),
        "calibrated": (
            lambda: asking(CalibratedClassifierCV(pipeline(), cv=2), [True]),
            plain + steps,
        ),
        "voting": (lambda: VotingClassifier([("a", leaf()), ("b", leaf())], voting="soft"), plain),
        "bagging": (lambda: asking(BaggingClassifier(leaf(), 3), [True, False]), plain),
    }[wrapper]
    estimator = make()
    seeds = {key: 0 for key in estimator.get_params() if key.endswith("random_state")}
    return estimator.set_params(**seeds), keys


def compare(seed, wrapper, is_routed, out):
    """Returns "equal", "refused" or "warned"."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(N, 3)), rng.permutation(N), list("abc"))
    y = (X["a"] + rng.normal(size=N) > 0).astype(int)
    weights, other = rng.lognormal(size=(2, N))
    cv = SPLITTERS[rng.integers(len(SPLITTERS))]
    groups = rng.choice(list("jihgfedcba"), N) if "Group" in str(cv) else None
    estimator, keys = drawn_estimator(rng, wrapper, is_routed, groups is not None)
    name = rng.choice(["accuracy", "neg_log_loss", "neg_brier_score"])
    scorer, is_argument = get_scorer(name), rng.random() < 0.5

    if is_routed:
        scorer.set_score_request(sample_weight=[True, True, False, "other"][rng.integers(4)])
        asked = str([estimator.get_metadata_routing(), scorer.get_metadata_routing()])
        params = {"other": other} if "'other'" in asked else {}
        params |= {"sample_weight": weights} if "'sample_weight': True" in asked else {}
        params |= {} if groups is None else {"groups": groups}
        theirs = {"params": params, "scoring": scorer}
        moved = {key: params[key] for key in ("sample_weight", "groups") if key in params}
        ours = moved | {"params": {key: params[key] for key in params.keys() - moved}}
        ours = ours | {"scoring": scorer} if is_argument else theirs
    else:
        params = dict.fromkeys(keys, weights)
        params |= {"groups": groups} if "search" in wrapper and groups is not None else {}
        ours = theirs = {"params": params, "groups": groups, "scoring": scorer}
        if is_argument:  # which weights the metrics too

            def weighted(model, X_test, y_test):
                rows = X.index.get_indexer(X_test.index)
                return scorer(model, X_test, y_test, sample_weight=weights[rows])

            ours = {"sample_weight": weights, "groups": groups, "scoring": scorer}
            theirs = theirs | {"scoring": weighted}

    expected = None
    with warnings.catch_warnings(action="ignore"), suppress(ValueError, TypeError):
        expected = ms.cross_validate(estimator, X, y, cv=cv, error_score="raise", **theirs)
    quick = {"cores": 1, "finalize": "none", "comparison": {"test": "corrected_t"}}
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            results = foldwise.evaluate(X, y, {"m": estimator}, out, cv=cv, **ours, **quick)
        except foldwise.InputError:
            return "refused"
    found = results.scores.query("model == 'm'").sort_values(["repeat", "fold"])["value"]
    if expected and len(found) and np.allclose(found, expected["test_score"], rtol=1e-7):
        return "equal"
    assert caught and "ignored_setting" in set(results.checks["check"]), (estimator, cv, ours)
    return "warned"


@pytest.mark.parametrize("is_routed", [False, True], ids=["unrouted", "routed"])
def test_fold_scores_agree_or_the_difference_is_told(is_routed, tmp_path):
    with sklearn.config_context(enable_metadata_routing=is_routed):
        outcomes = [
            compare(seed, wrapper, is_routed, tmp_path) for seed, wrapper in enumerate(WRAPPERS * 2)
        ]
    assert outcomes.count("equal") >= len(outcomes) - 2, outcomes  # refusing all would not do
