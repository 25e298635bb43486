"""Synonyms, settings, users' functions and scikit-learn's scorers."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError
from score import own_metrics
from sklearn import metrics as sk
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, PoissonRegressor, RidgeClassifier

from foldwise.config import metrics as config
from foldwise.domain import Rows
from foldwise.errors import InputError
from foldwise.score import (
    METRICS,
    asked_task,
    available_metrics,
    metrics_for,
    primary_metric,
    primary_reason,
    score_split,
    try_metrics,
    usual_name,
)
from foldwise.score.names import all_names

RANDOM = np.random.default_rng(0)
YES_NO = Rows("classification", np.arange(40) % 2, ("no", "yes"), 1)
NUMBERS = Rows("regression", np.arange(40.0) - 1)
CALLED = RANDOM.integers(2, size=40)
CHANCES = RANDOM.dirichlet([1, 1], 40)
COSTS = {"yes": {"no": 5}}
parse = TypeAdapter(config.MetricSpecs).validate_python


def own(function, **more):
    return {"mine": {"metric": f"score.own_metrics.{function}", "higher_is_better": True, **more}}


def only(spec, rows):
    try_metrics([spec], rows)
    (metric,) = metrics_for([spec], rows).values()
    return metric


def test_synonyms_keep_their_spelling_and_mean_the_usual_metric():
    words = {"sensitivity": "recall", "AUC": "roc_auc", "ppv": "precision", "Log-Loss": "log_loss"}
    found = metrics_for(list(words), YES_NO)
    assert {word: usual_name(word) for word in found} == words
    for word, name in words.items():
        assert found[word].compute is METRICS[name].compute
        assert available_metrics(None, YES_NO)[word].compute is METRICS[name].compute
    assert len(all_names()) == sum(1 + len(metric.synonyms) for metric in METRICS.values())


def test_the_task_that_metrics_ask_for_is_found_without_numpy():
    assert asked_task(["RMSE", {"q": {"metric": "pinball"}}, own("profit")]) == "regression"
    assert asked_task(["f1_macro"]) == asked_task([own("f", needs="scores")]) == "classification"
    assert {asked_task(s) for s in (None, ["accuracy", "mae"], ["typo"], [own("f")])} == {None}
    code = "import sys, foldwise.score as s; s.asked_task(['auc']); exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_ways_to_write_metrics():
    assert parse("auc") == parse({"auc": None}) == parse([{"auc": {}}, "auc"]) == ["auc"]
    specs = parse(["cost", {"f2": {"metric": "fbeta", "beta": 2}}, {"hit rate": "recall"}])
    assert parse(specs) == specs
    assert list(metrics_for(specs, YES_NO, COSTS)) == ["cost", "f2", "hit rate"]
    assert config.picked(specs, ["f2", "auc"]) == [specs[1], "auc"]
    for wrong, cause in (
        ([{"fbeta": {"beta": 1}}, {"fbeta": {"beta": 2}}], "Two metrics are named 'fbeta'"),
        ([{"fbeta": None, "beta": 2}], "Write each metric as"),
        ([{"fbeta": 2}], "Write the settings of fbeta"),
        ([own("f", needs="proba")], "mine.needs: Input should be 'labels'"),
    ):
        with pytest.raises(ValidationError, match=cause):
            parse(wrong)


def test_a_definition_changes_with_just_what_shapes_the_metric():
    def of(name, beta, cost):
        return config.definition([{"fbeta": {"beta": beta}}], name, {"yes": {"no": cost}})

    assert of("fbeta", 2, 5) == of("fbeta", 2, 6) != of("fbeta", 3, 5)
    assert of("cost", 2, 5) == of("cost", 3, 5) != of("cost", 2, 6)
    assert config.definition(["recall"], "recall") == config.definition([], "recall")
    assert config.import_paths(["f1", own("profit")]) == ["score.own_metrics.profit"]
    assert config.import_paths(["f1", "auc"]) == []


def test_costs_are_never_ignored():
    assert primary_metric(None, YES_NO, COSTS) == "cost"
    assert "`costs`" in primary_reason(None, YES_NO, COSTS)
    metrics = metrics_for(["auc"], YES_NO, COSTS)
    assert list(metrics) == ["auc", "cost"]
    assert metrics["cost"].range == (0, 5)
    assert metrics["cost"].chance(YES_NO) == 0.5  # of always answering yes


@pytest.mark.parametrize(
    ("spec", "rows", "cause"),
    [
        ("sensitivty", YES_NO, "Did you mean 'sensitivity'"),
        ("cost", YES_NO, "cost needs the dataset's `costs`"),
        ("net_benefit", YES_NO, "needs its threshold"),
        ({"net_benefit": {"threshold": 10}}, YES_NO, "between 0 and 1, such as 0.1, not 10"),
        ({"fbeta": {"beta": "two"}}, YES_NO, "must be a number above 0"),
        ({"pinball": {"quantil": 0.5}}, NUMBERS, "Did you mean 'quantile'"),
        ({"f1": {"higher_is_better": False}}, YES_NO, "takes no `higher_is_better`"),
        ({"f1": {"metric": "fbeta", "beta": 2}}, YES_NO, "the name of another metric"),
        ("mape", NUMBERS, "the target is 0 in 1 of 40 rows"),
        ("rmsle", NUMBERS, "the target is -1 or less in 1 of"),
        ("poisson_deviance", NUMBERS, "the target is below 0 in 1 of"),
        ("gamma_deviance", NUMBERS, "the target is 0 or less in 2 of"),
        ("score.own_metrics.profit", YES_NO, "Say whether a higher value"),
        (own("absent"), YES_NO, "cannot be imported: AttributeError"),
        (own("np"), YES_NO, "is not a function"),
        (own("raises"), YES_NO, "raised KeyError: 'price'"),
        (own("forgets_to_return"), YES_NO, "returned None"),
        (own("per_row"), YES_NO, "not one finite number"),
        (own("profit", gian=2), YES_NO, "unexpected keyword argument 'gian'"),
        (own("hits"), YES_NO, "same value whatever the actual classes are.*such as 'no'"),
        (own("hits"), YES_NO.with_roles(weights=np.ones(40)), "argument `sample_weight`"),
        ({"s": {"scorer": "score.own_metrics.uses_features"}}, YES_NO, "neither the features"),
        ({"s": {"scorer": "f1_makro"}}, YES_NO, "Did you mean 'f1_macro'"),
    ],
)
def test_what_is_wrong_is_told_before_any_fit(spec, rows, cause):
    with pytest.raises(InputError, match=cause):
        try_metrics([spec], rows)


def test_a_function_gets_the_users_classes_its_settings_and_the_weights():
    weights, names = RANDOM.random(40), np.array(YES_NO.classes)
    rows = YES_NO.with_roles(weights=weights)
    expected = own_metrics.profit(names[rows.y], names[CALLED], weights, gain=3)
    assert score_split(only(own("profit", gain=3), rows), rows, CALLED) == pytest.approx(expected)
    rows = replace(YES_NO, classes=("0", "1"))
    assert score_split(only(own("hits"), rows), rows, CALLED) == own_metrics.hits(rows.y, CALLED)


@pytest.mark.parametrize("positive", [0, 1])
def test_a_function_of_scores_gets_the_positive_class(positive):
    rows = replace(YES_NO, positive=positive)
    function = "sklearn.metrics.average_precision_score"
    metric = only({"m": {"metric": function, "higher_is_better": True, "needs": "scores"}}, rows)
    expected = score_split(METRICS["average_precision"], rows, CALLED, CHANCES)
    assert score_split(metric, rows, CALLED, CHANCES) == pytest.approx(expected)


def test_a_function_that_fails_later_gives_no_score_and_the_cause():
    metric = only(own("needs_twenty_rows"), YES_NO)
    assert np.isnan(score_split(metric, YES_NO.take(np.arange(5)), CALLED[:5]))
    assert metric.why_undefined().endswith("needs_twenty_rows raised ValueError: Too few rows")


def test_a_function_is_not_loaded_until_it_is_used():
    specs = [own("absent"), "accuracy"]
    assert primary_metric(specs, YES_NO) == "mine"
    available = available_metrics(specs, YES_NO)
    assert {"mine", "accuracy"} <= set(available) and not {"rmse", "cost"} & set(available)
    assert "typo" not in available and "pinball" not in available
    with pytest.raises(InputError, match="needs its beta"):
        available["fbeta"]


def test_objects_are_stored_and_told_apart(tmp_path):
    def store(function):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.pickle"
        path.write_bytes(pickle.dumps(function))
        return str(path)

    scorer = sk.make_scorer(sk.fbeta_score, beta=2, pos_label="no", greater_is_better=False)
    given = {"f1": scorer, "gain": {"metric": own_metrics.profit, "higher_is_better": True}}
    specs = parse(config.with_objects_stored(given, store))
    assert config.pickles(config.with_paths(specs, lambda path: path[-8:])) == [
        "0.pickle",
        "1.pickle",
    ]
    actual, called = np.array(YES_NO.classes)[[YES_NO.y, CALLED]]
    found = [score_split(m, YES_NO, CALLED) for m in metrics_for(specs, YES_NO).values()]
    f2 = sk.fbeta_score(actual, called, beta=2, pos_label="no")
    assert found == pytest.approx([-f2, own_metrics.profit(actual, called)])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("learner", "labels", "is_weighted"),
    [
        (LogisticRegression(), [0, 1], False),
        (LogisticRegression(), [1, 2], True),
        (RidgeClassifier(), [0, 1], False),
        (LogisticRegression(), ["c", "a", "b"], True),
        (PoissonRegressor(), None, False),
        (PoissonRegressor(), None, True),
    ],
)
def test_each_of_scikit_learns_scorers_gives_its_own_value(learner, labels, is_weighted):
    X, codes = make_classification(
        80, 5, n_informative=3, n_classes=len(labels or "abc"), flip_y=0.3, random_state=0
    )
    roles = {"weights": RANDOM.random(80)} if is_weighted else {}
    y = codes + 1.0 if labels is None else np.array(labels)[codes]
    learner.fit(X, y)
    rows, predicted, scores = Rows("regression", y, roles=roles), learner.predict(X), None
    if labels:
        positive = labels.index(1) if len(labels) == 2 else None
        rows = Rows("classification", codes, tuple(map(str, labels)), positive, roles)
        predicted = np.array([labels.index(label) for label in predicted])
        if hasattr(learner, "predict_proba"):
            scores = learner.predict_proba(X)[:, np.searchsorted(learner.classes_, labels)]
        else:
            scores = learner.decision_function(X)[:, None] * [-1, 1]
    compared = 0
    for name in sk.get_scorer_names():
        by = {"sample_weight": rows.weights} if is_weighted else {}
        try:
            expected = sk.get_scorer(name)(learner, X, y, **by)
        except (ValueError, TypeError, AttributeError):
            continue
        if name == "average_precision" and len(labels or ()) > 2:
            continue  # it prefers decision values, which rank otherwise than the probabilities
        metric = only({name: {"scorer": name, "labels": labels}}, rows)
        assert score_split(metric, rows, predicted, scores) == pytest.approx(expected), name
        assert metric.higher_is_better and (is_weighted or not metric.pooled), name
        assert metric.range[0] <= expected <= metric.range[1], name
        compared += 1
    assert compared >= 10


def test_a_scorer_keeps_its_conventions():
    rows = replace(YES_NO, classes=("0", "1"))
    never = np.zeros(40, int)
    assert score_split(only({"p": {"scorer": "precision"}}, rows), rows, never) == 0
    assert only({"s": {"scorer": "average_precision"}}, rows).needs == "scores"
    assert only("neg_brier_score", rows).range == (-1, 0)
