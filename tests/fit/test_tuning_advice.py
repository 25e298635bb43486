import pytest
from fit.problems import mixed, run

from foldwise.config.model import ModelConfig
from foldwise.config.tune import Range
from foldwise.fit.advice.tuning import edge_checks, tuning_checks
from foldwise.fit.spaces import edge_of

GRID = {"grid": {"n_neighbors": [3, 5, 7]}}
KNN = {"learner": "knn", "tune": GRID}


@pytest.mark.parametrize(
    ("settings", "task", "primary", "key"),
    [
        (KNN, "classification", "roc_auc", "tune.metric"),
        (KNN, "regression", "mae", "tune.metric"),
        ({"learner": "knn", "steps": ["wrapper"]}, "classification", "f1", "steps.wrapper.metric"),
        (
            {"learner": "select", "params": {"models": {"a": {"learner": "knn"}}}},
            "classification",
            "f1",
            "params.metric",
        ),
        (
            {"learner": "select", "params": {"models": {"a": KNN}, "metric": "f1"}},
            "classification",
            "f1",
            "params.models.a.tune.metric",
        ),
        (KNN, "classification", "accuracy", None),
        (KNN, "classification", "error", None),
        (KNN, "regression", "r2", None),
        (KNN | {"tune": GRID | {"metric": "accuracy"}}, "classification", "roc_auc", None),
        (KNN | {"tune": "default"}, "classification", "roc_auc", None),
        ({"learner": "knn"}, "classification", "roc_auc", None),
    ],
)
def test_tuning_for_another_metric_warns_unless_it_was_chosen(settings, task, primary, key):
    checks = tuning_checks("m", ModelConfig(**settings), task, primary)
    assert [f"`{key}: {primary}`" in check.message for check in checks] == [True] * bool(key)


def test_a_default_search_with_nothing_to_search_says_so():
    [check] = tuning_checks("m", ModelConfig(learner="linear", tune="default"), "regression", "mae")
    assert check.check == "nothing_to_tune"


@pytest.mark.parametrize(
    ("key", "value", "values", "side"),
    [
        ("n_neighbors", 7, [3, 7, 5], "high"),
        ("n_neighbors", 3, [3, 5, 7], "low"),
        ("n_neighbors", 5, [3, 5, 7], None),
        ("n_neighbors", 1, [1, 5, 7], None),
        ("n_neighbors", 7, [3, 7], None),
        ("C", 1, [1, 10, 100], "low"),
        ("max_depth", 8, [2, 4, 8, None], None),
        ("max_features", 1.0, [0.2, 0.5, 1.0], None),
        ("ccp_alpha", 0.0, [0.0, 0.1, 0.2], None),
        ("C", 50, Range(low=0.01, high=100, log=True), "high"),
        ("C", 1, Range(low=0.01, high=100, log=True), None),
        ("C", 1, Range(low=0.01, high=100), "low"),
    ],
)
def test_an_edge_is_an_end_beyond_which_there_is_room(key, value, values, side):
    assert edge_of(key, value, values) == side


def test_only_a_value_that_keeps_lying_at_the_edge_warns():
    def warned(*values, model=KNN, also=()):
        rows = [(0, fold, "parameter", "n_neighbors", str(v)) for fold, v in enumerate(values)]
        return [check.message for check in edge_checks("m", ModelConfig(**model), [*rows, *also])]

    [message] = warned(7, 7, 7, 7, 5)
    assert "`n_neighbors` at the high end of its range in 4 of 5 splits" in message
    assert not warned(7, 7, 3, 3, 5) and not warned(7)
    select = {"learner": "select", "params": {"models": {"a": KNN, "b": {"learner": "tree"}}}}
    picks = [(0, fold, "model", "select", "ab"[fold > 3]) for fold in range(9)]
    assert "m (a) chose" in warned(7, 7, 7, 7, model=select, also=picks)[0]


def test_the_default_space_reports_its_own_edges(monkeypatch):
    pytest.importorskip("optuna")
    from foldwise.fit.spaces import SPACES

    # Larger leaves lower the log loss, so the search beats the untuned tree.
    leaves = {"min_samples_leaf": Range(low=2, high=8, integer=True)}
    monkeypatch.setitem(SPACES, "tree", lambda shape: leaves)
    tune = {"search": "default", "metric": "log_loss"}
    choices = run(mixed(), "tree", tune=tune).choices
    rows = [(0, fold, *choice) for fold in range(4) for choice in choices]
    [check] = edge_checks("m", ModelConfig(learner="tree", tune=tune), rows)
    assert "`min_samples_leaf` at the high end" in check.message
