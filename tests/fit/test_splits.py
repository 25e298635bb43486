from dataclasses import replace

import numpy as np
import pytest
from fit.problems import (
    SEED,
    TEST,
    TRAIN,
    assert_same,
    chosen,
    mixed,
    plain_encoder,
    run,
    with_target,
)
from sklearn import (
    decomposition,
    dummy,
    ensemble,
    linear_model,
    neighbors,
    neural_network,
    svm,
    tree,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from foldwise.config.model import ModelConfig
from foldwise.config.resampling import Resampling
from foldwise.fit import describe, fit_final, fit_split, split_seed
from foldwise.fit.fitted import LOWEST_SCORE

PEERS = {
    "baseline": (dummy.DummyClassifier, dummy.DummyRegressor, {}),
    "tree": (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor, {}),
    "knn": (neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor, {}),
    "linear": (linear_model.LogisticRegression, linear_model.LinearRegression, {}),
    "svm": (svm.SVC, svm.SVR, {}),
    "mlp": (neural_network.MLPClassifier, neural_network.MLPRegressor, {"max_iter": 20}),
    "forest": (
        ensemble.RandomForestClassifier,
        ensemble.RandomForestRegressor,
        {"n_estimators": 9},
    ),
    "boosting": (
        ensemble.HistGradientBoostingClassifier,
        ensemble.HistGradientBoostingRegressor,
        {"max_iter": 9},
    ),
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("learner", PEERS)
def test_predictions_equal_those_of_a_plain_pipeline(learner, n_classes):
    classifier, regressor, params = PEERS[learner]
    peer = (classifier if n_classes else regressor)(**params)
    if "random_state" in peer.get_params():
        peer.set_params(random_state=SEED)
    encoder = plain_encoder(scaler=learner in ("knn", "linear", "svm", "mlp"))
    problem = mixed(n_classes)
    assert_same(run(problem, learner, params=params), make_pipeline(encoder, peer), problem)


def test_a_chosen_scaler_is_not_undone():
    fit = run(mixed(), "svm", steps=[{"minmax": {"feature_range": [-1, 1]}}])
    assert_same(fit, make_pipeline(plain_encoder(scaler=MinMaxScaler((-1, 1))), svm.SVC()), mixed())


def test_pca_sees_standardised_numbers_and_its_output_is_not_scaled_again():
    fit = run(mixed(), "svm", steps=[{"pca": {"n_components": 3}}])
    assert_same(fit, make_pipeline(plain_encoder(), decomposition.PCA(3), svm.SVC()), mixed())


def test_selection_after_editing_names_the_users_columns():
    steps = ["wilson", {"info_gain": {"k": 2}}, {"pca": {"n_components": 2}}]
    fit = run(mixed(), "knn", steps=steps)
    assert chosen(fit, "attribute") == [("info_gain", "colour"), ("info_gain", "height")]


@pytest.mark.parametrize("steps", [["cnn"], ["rnn"], ["minmax", "rnn"], ["pca", "cnn"]])
def test_the_learner_measures_distances_as_the_editor_did(steps):
    problem = mixed(3)
    fit = run(problem, "knn", test=TRAIN, steps=steps, params={"n_neighbors": 1})
    assert (fit.predicted == problem.rows.y[TRAIN]).all()


@pytest.mark.parametrize(("learner", "absent"), [("linear", 0), ("svm", LOWEST_SCORE)])
def test_a_class_missing_from_training_keeps_its_own_column(learner, absent):
    two = mixed(2)
    fit, expected = run(with_target(mixed(3), two.rows.y * 2), learner), run(two, learner)
    assert (fit.scores[:, 1] == absent).all()
    np.testing.assert_array_equal(fit.scores[:, [0, 2]], expected.scores)
    np.testing.assert_array_equal(fit.predicted, expected.predicted * 2)


def test_under_leave_one_out_the_baseline_sees_all_rows():
    problem = with_target(mixed(3), np.arange(120) % 3)
    problem = replace(problem, resampling=Resampling(scheme="loo"))
    fit = run(problem, "baseline", np.arange(1, 120), np.array([0]))
    assert fit.predicted.tolist() == [0]
    assert fit.scores[0] == pytest.approx([1 / 3] * 3)


def test_randomness_follows_seed_repeat_and_fold_unless_the_user_fixes_it():
    def scores(fold, **params):
        model = ModelConfig(learner="forest", params={"n_estimators": 3} | params)
        return fit_split(model, mixed(), TRAIN, TEST, 0, fold).scores.tolist()

    assert scores(0) == scores(0) != scores(1)
    assert scores(0, random_state=5) == scores(1, random_state=5)
    assert len({split_seed(*place) for place in np.ndindex(12, 12, 12)}) == 12**3


def test_threads_change_no_bit():
    params = {"n_estimators": 12}
    one, two = (run(mixed(0), "forest", params=params, resources={"threads": n}) for n in (1, 2))
    np.testing.assert_array_equal(one.predicted, two.predicted)


@pytest.mark.parametrize("learner", ["tree", "rules", "one_rule", "pruned_tree"])
def test_descriptions_are_in_the_users_names_and_units(learner):
    problem = mixed()
    plain, scaled = (
        describe(fit_final(ModelConfig(learner=learner, steps=steps), problem), ("bad", "good"))
        for steps in ([], ["standardize"])
    )
    assert all(word in plain for word in ("height", "bad", "good", " 16"))
    assert plain.splitlines()[:2] == scaled.splitlines()[:2]


def test_a_described_tree_names_levels_and_the_classes_in_training():
    problem = mixed(3)
    problem = with_target(problem, np.where(problem.X[:, 0] == 3, 2, 1))
    text = describe(fit_final(ModelConfig(learner="tree"), problem), problem.rows.classes)
    assert text == "colour != violet: good (119 rows)\ncolour = violet: great (1 row)"
