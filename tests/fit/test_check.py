import pytest
from fit.problems import mixed
from pydantic import ValidationError

from foldwise.config.model import ModelConfig
from foldwise.errors import InputError
from foldwise.fit import check_model, unsuited
from foldwise.fit.parts import compile_model


def faults(**settings):
    with pytest.raises(InputError) as raised:
        check_model("m", ModelConfig(**{"learner": "knn"} | settings))
    return raised.value.problems


def select(*learners):
    return {"learner": "select", "params": {"models": {n: {"learner": n} for n in learners}}}


@pytest.mark.parametrize(
    ("settings", "told", "key"),
    [
        ({"learner": "forrest"}, "Did you mean 'forest'?", "learner"),
        ({"learner": "absent.Model"}, "No module named 'absent'", "learner"),
        ({"learner": "sklearn.svm.Absent"}, "cannot be imported", "learner"),
        ({"learner": "sklearn.svm"}, "is not a class", "learner"),
        ({"learner": "sklearn.decomposition.PCA"}, "needs `fit` and `predict`", "learner"),
        ({"learner": "sklearn.pipeline.Pipeline"}, "cannot be made", "params"),
        ({"params": {"n_neighbours": 3}}, "Did you mean 'n_neighbors'?", "params"),
        ({"params": {"n_neighbors": 0}}, "must be an int in the range", "params"),
        ({"learner": "linear", "params": {"C": -1}}, "must be a float in the range", "params"),
        ({"learner": "linear", "params": {"max_itr": 9}}, "Did you mean 'max_iter'?", "params"),
        ({"learner": "naive_bayes", "params": {"alpha": "x"}}, "`alpha` is 'x'", "params"),
        ({"learner": "rules", "params": {"features": []}}, "no parameter 'features'", "params"),
        ({"steps": ["infogain"]}, "Did you mean 'info_gain'?", "steps"),
        ({"steps": ["sklearn.svm.SVC"]}, "is not a step", "steps"),
        ({"steps": [{"chi2": {"k": 0}}]}, "`k` is 0", "steps"),
        ({"steps": [{"pca": {"components": 2}}]}, "Did you mean 'n_components'?", "steps"),
        ({"steps": [{"wrapper": {"folds": 1}}]}, "`folds` is 1", "steps"),
        ({"tune": {"grid": {"weight": ["uniform"]}}}, "Did you mean 'weights'?", "tune"),
        ({"tune": {"grid": {"n_neighbors": [1, -1]}}}, "Got -1", "tune"),
        ({"tune": {"random": {"n_neighbors": {"low": 1, "high": 1.5}}}}, "Got 1.", "tune"),
        ({"tune": {"grid": {"pca.whiten": [True]}}}, "no step 'pca'", "tune"),
        ({"steps": ["cfs"], "tune": {"grid": {"cfs.k": [1]}}}, "no parameter 'k'", "tune"),
        ({"tune": {"grid": {"p": [1]}, "metric": "acuracy"}}, "'accuracy'?", "tune.metric"),
        ({"threshold": {"metric": "roc_auc"}}, "No threshold changes", "threshold.metric"),
        (select("tree", "nkn"), "Did you mean 'knn'?", "params.models.nkn.learner"),
    ],
)
def test_a_fault_names_its_cause_and_its_key(settings, told, key):
    fault = faults(**settings)[0]
    assert told in fault
    assert fault.endswith(f"(models.m.{key})")


def test_all_faults_are_told_together():
    assert len(faults(params={"a": 1, "p": -1, "weights": 2}, steps=["b", {"pca": {"c": 1}}])) == 5


@pytest.mark.parametrize(
    ("settings", "n_classes", "told"),
    [
        ({"learner": "naive_bayes"}, 0, "naive_bayes is for classification"),
        ({"learner": "model_tree"}, 2, "model_tree is for regression"),
        ({"steps": ["wilson"]}, 0, "wilson is for classification"),
        ({"task": "regression"}, 2, "`task: regression`"),
        ({"threshold": 0.3}, 3, "two classes, and there are 3"),
        ({"calibrate": "sigmoid"}, 0, "`calibrate` is for classification"),
        ({"learner": "svm", "threshold": 0.3}, 2, "Add `calibrate: sigmoid`"),
        ({"learner": "fit.own.Careless", "calibrate": "sigmoid"}, 2, "only predicts labels"),
        ({"learner": "sklearn.svm.SVR"}, 2, "is for regression"),
        ({"learner": "linear", "params": {"C": 2}}, 0, "no parameter 'C'"),
        ({"learner": "tree", "params": {"criterion": "entropy"}}, 0, "'criterion' parameter"),
        ({"learner": "tree", "params": {"class_weight": {"bda": 2}}}, 2, "Did you mean 'bad'?"),
        ({"tune": {"grid": {"p": [1]}, "metric": "rmse"}}, 2, "does not suit classification"),
        ({"learner": "svm", "tune": {"grid": {"C": [1]}, "metric": "brier"}}, 2, "probabilities"),
        (select("rules", "lvq"), 0, "No model to select from suits"),
    ],
)
def test_a_sound_model_may_not_suit_the_task(settings, n_classes, told):
    model = ModelConfig(**{"learner": "knn"} | settings)
    check_model("m", model)
    assert told in unsuited(model, mixed(n_classes))


@pytest.mark.parametrize(
    "tune",
    [
        {"grid": {"C": []}},
        {"grid": {name: list(range(10)) for name in "abcdefghi"}},
        {"random": {"C": {"low": 2, "high": 1}}},
        {"random": {"C": {"low": 0, "high": 1, "log": True}}},
    ],
)
def test_a_search_with_nothing_or_too_much_to_try_is_refused(tune):
    with pytest.raises(ValidationError):
        ModelConfig(tune=tune)


@pytest.mark.parametrize(
    ("key", "shared", "own"),
    [
        ("features", ["height"], ["height", "noise"]),
        ("input", "matrix", "sparse"),
        ("target_transform", "log", "sqrt"),
        ("weighting", "learner", "metrics"),
    ],
)
def test_a_setting_of_select_that_clashes_with_a_candidates_is_refused(key, shared, own):
    params = {"models": {"a": {"learner": "knn", key: own}}}
    [fault] = faults(learner="select", params=params, **{key: shared})
    assert fault.startswith(f"a has `{key}: {own}`") and fault.endswith(f"(models.m.{key})")


def test_select_keeps_a_candidates_settings_and_fills_in_the_rest():
    own = {"features": ["x"], "input": "matrix", "missing_indicators": True}
    models = {"a": {"learner": "knn"} | own, "b": {"learner": "knn"}}
    model = ModelConfig(
        learner="select", params={"models": models}, features=["x", "z"], input="matrix"
    )
    check_model("m", model)
    configs = [each.config for each in compile_model(model).alternatives().values()]
    found = [(m.features, m.input, m.missing_indicators) for m in configs]
    assert found == [(["x"], "matrix", True), (["x", "z"], "matrix", False)]
