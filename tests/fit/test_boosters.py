import pickle
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import skops.io
from fit.problems import FEATURES, SEED, TEST, TRAIN, chosen, inner_cv, mixed, run, with_target
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import make_pipeline

from foldwise.config.model import ModelConfig
from foldwise.domain import Feature
from foldwise.errors import InputError
from foldwise.fit import TRUSTED_TYPES, check_model, fit_final, predict_with
from foldwise.learners.boosters import LightGBM, confine_boosters

lightgbm, xgboost, catboost = map(pytest.importorskip, ("lightgbm", "xgboost", "catboost"))

PARAMS = {
    "lightgbm": {"min_child_samples": 3, "min_data_per_group": 3, "colsample_bytree": 0.7},
    "xgboost": {"subsample": 0.7},
    "catboost": {"depth": 3},
}
ROUNDS = {"n_estimators": 12}
each_booster = pytest.mark.parametrize("name", PARAMS)


def frame_of(problem, name):
    """The table as a user would give it to the library."""
    frame = pd.DataFrame(problem.X, columns=[feature.name for feature in FEATURES])
    for feature in (feature for feature in FEATURES if feature.levels):
        codes = frame[feature.name].fillna(-1).astype(int)
        frame[feature.name] = pd.Categorical.from_codes(codes, feature.levels)
        if name == "catboost":
            frame[feature.name] = frame[feature.name].astype(object).fillna("missing")
    return frame


def library_own(name, n_classes, **params):
    kind = "Classifier" if n_classes else "Regressor"
    module, stem, needed = {
        "lightgbm": (lightgbm, "LGBM", {"verbose": -1, "n_jobs": 1}),
        "xgboost": (xgboost, "XGB", {"enable_categorical": True, "n_jobs": 1}),
        "catboost": (
            catboost,
            "CatBoost",
            {"cat_features": ["colour", "shape"], "verbose": 0, "allow_writing_files": False},
        ),
    }[name]
    return getattr(module, stem + kind)(random_state=SEED, **needed, **PARAMS[name], **params)


def assert_predicts_as(fit, peer, frame):
    np.testing.assert_allclose(fit.predicted, np.ravel(peer.predict(frame.iloc[TEST])), atol=1e-12)
    if fit.scores is not None:
        np.testing.assert_allclose(fit.scores, peer.predict_proba(frame.iloc[TEST]), atol=1e-7)


@each_booster
@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_predictions_equal_the_librarys_own(name, n_classes, weighted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weights = 1.0 + np.arange(120) % 4
    problem = mixed(n_classes, **{"weights": weights} if weighted else {})
    frame, peer = frame_of(problem, name), library_own(name, n_classes, **ROUNDS)
    fit = run(problem, name, params=PARAMS[name] | ROUNDS)
    given = weights[TRAIN] if weighted else None
    peer.fit(frame.iloc[TRAIN], problem.rows.y[TRAIN], sample_weight=given)
    assert_predicts_as(fit, peer, frame)
    assert not list(tmp_path.iterdir())


def test_class_weights_take_class_names():
    problem, frame = mixed(), frame_of(mixed(), "lightgbm")
    fit = run(problem, "lightgbm", params=PARAMS["lightgbm"] | {"class_weight": {"bad": 5}})
    peer = library_own("lightgbm", 2, class_weight={0: 5, 1: 1})
    assert_predicts_as(fit, peer.fit(frame.iloc[TRAIN], problem.rows.y[TRAIN]), frame)


@each_booster
def test_early_stopping_finds_the_librarys_rounds_and_then_uses_every_row(name):
    problem, rate = mixed(), {"learning_rate": 0.4}
    frame, y = frame_of(problem, name), problem.rows.y
    fit = run(problem, name, params=PARAMS[name] | rate | {"early_stopping_rounds": 5})
    *_, (train, test) = inner_cv(5).split(frame.iloc[TRAIN], y[TRAIN])
    peer = library_own(name, 2, n_estimators=1000, early_stopping_rounds=5, **rate)
    watched = {"eval_set": [(frame.iloc[test], y[test])]}
    if name == "lightgbm":
        watched = {"eval_X": frame.iloc[test], "eval_y": y[test]}
    peer.fit(frame.iloc[train], y[train], **watched)
    rounds = peer.best_iteration + 1 if name == "xgboost" else peer.best_iteration_
    rounds += name == "catboost"  # it counts from 0 too
    assert chosen(fit, "parameter") == [("n_estimators", str(rounds))] and rounds < 200
    if name == "catboost":  # it would choose these otherwise for so few rounds
        kept = ("leaf_estimation_iterations", "max_ctr_complexity")
        rate |= {key: peer.get_all_params()[key] for key in kept}
    peer = library_own(name, 2, n_estimators=rounds, **rate).fit(frame.iloc[TRAIN], y[TRAIN])
    assert_predicts_as(fit, peer, frame)


@pytest.mark.parametrize("by", ["groups", "times"])
def test_early_stopping_keeps_groups_whole_and_time_in_order(by, monkeypatch):
    calls, train = [], LightGBM._train

    def spy(self, training, rounds, validation):
        calls.append([None if e is None else set(e.X[:, 0] // 5) for e in (training, validation)])
        return train(self, training, rounds, validation)

    monkeypatch.setattr(LightGBM, "_train", spy)
    problem = mixed(**{by: np.arange(120) // 5})
    problem = replace(problem, X=np.arange(120.0)[:, None], features=(Feature("row"),))
    run(problem, "lightgbm", params={"early_stopping_rounds": 2})
    (seen, watched), final = calls
    assert watched and not seen & watched and final == [seen | watched, None]
    assert seen | watched == set(TRAIN // 5)
    assert by == "groups" or max(seen) < min(watched)


@pytest.mark.parametrize("roles", [{}, {"groups": np.arange(120) // 5}])
@pytest.mark.parametrize("tune", [None, {"grid": {"num_leaves": [3, 5]}}])
def test_early_stopping_holds_out_rows_before_a_step_copies_them(roles, tune, monkeypatch):
    calls, train = [], LightGBM._train

    def spy(self, training, rounds, validation):
        calls.append((training, rounds, validation, train(self, training, rounds, validation)))
        return calls[-1][-1]

    monkeypatch.setattr(LightGBM, "_train", spy)
    problem = replace(mixed(**roles), X=np.arange(120.0)[:, None], features=(Feature("row"),))
    steps = ["imblearn.over_sampling.RandomOverSampler"]
    fit = run(problem, "lightgbm", params={"early_stopping_rounds": 2}, steps=steps, tune=tune)
    for first, second in zip(calls[::2], calls[1::2], strict=True):
        seen, watched = first[0].X[:, 0], first[2].X[:, 0]
        assert len(set(seen)) < len(seen) and len(set(watched)) == len(watched)
        width = 5 if roles else 1
        assert not set(seen // width) & set(watched // width)
        assert set(second[0].X[:, 0]) == {*seen, *watched}
        assert second[1:3] == (first[3][1], None)
    assert chosen(fit, "parameter")[-1] == ("n_estimators", str(calls[-1][1]))


@each_booster
def test_a_step_that_changes_nothing_leaves_early_stopping_as_it_is(name):
    params = PARAMS[name] | {"early_stopping_rounds": 3, "n_estimators": 40}
    problem = replace(mixed(), X=np.nan_to_num(mixed().X[:, 1:3]), features=FEATURES[1:3])
    plain = run(problem, name, params=params)
    stepped = run(problem, name, params=params, steps=["sklearn.preprocessing.FunctionTransformer"])
    np.testing.assert_array_equal(stepped.scores, plain.scores)
    assert stepped.choices == plain.choices


@pytest.mark.parametrize(
    "settings",
    [
        {"params": {"boosting_type": "dart", "early_stopping_rounds": 5}},
        {"params": {"early_stopping_rounds": 5}, "tune": {"grid": {"boosting_type": ["dart"]}}},
    ],
)
def test_early_stopping_with_dart_is_refused(settings):
    with pytest.raises(InputError, match="cannot stop early with `boosting_type: dart`"):
        check_model("m", ModelConfig(learner="lightgbm", **settings))


@each_booster
@pytest.mark.parametrize("n_classes", [2, 3])
def test_early_stopping_copes_with_a_class_that_only_the_holdout_has(name, n_classes):
    y = np.arange(120) % (n_classes - 1)
    y[89] = n_classes - 1
    problem = with_target(mixed(n_classes, times=np.arange(120)), y)
    fit = run(problem, name, params={"early_stopping_rounds": 2} | ROUNDS)
    assert fit.scores.shape == (len(TEST), n_classes)


@each_booster
def test_a_final_model_loads_with_no_further_trust_and_takes_unseen_levels(name):
    model = ModelConfig(learner=name, params=PARAMS[name] | {"early_stopping_rounds": 3} | ROUNDS)
    final = fit_final(model, mixed(3))
    loaded = skops.io.loads(skops.io.dumps(final), trusted=list(TRUSTED_TYPES))
    new = np.vstack([mixed().X, [-1, 170, 0, -1, 70], [np.nan, 170, 0, np.nan, 70]])
    scores = predict_with(final, new, 3).scores
    np.testing.assert_array_equal(scores[-2], scores[-1])
    for copy in (loaded, pickle.loads(pickle.dumps(loaded))):
        np.testing.assert_array_equal(predict_with(copy, new, 3).scores, scores)


@each_booster
def test_threads_change_no_bit_and_splits_have_their_own_seeds(name):
    settings = {"params": PARAMS[name] | ROUNDS}
    one, two = (run(mixed(), name, resources={"threads": n}, **settings) for n in (1, 2))
    np.testing.assert_array_equal(one.scores, two.scores)
    assert two.model.learner.n_jobs == 2
    assert not np.array_equal(run(replace(mixed(), seed=1), name, **settings).scores, one.scores)


@each_booster
def test_a_misspelt_parameter_is_refused_before_any_fit(name):
    with pytest.raises(
        InputError, match=r"no parameter 'learning_rat'\. Did you mean 'learning_rate'"
    ):
        check_model("m", ModelConfig(learner=name, params={"learning_rat": 0.1}))


def test_a_missing_library_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(InputError, match="pip install lightgbm"):
        check_model("m", ModelConfig(learner="lightgbm"))


def test_classes_by_import_path_get_the_threads_and_the_seed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path, threads, seed in [
        ("lightgbm.LGBMClassifier", "n_jobs", "random_state"),
        ("xgboost.XGBClassifier", "n_jobs", "random_state"),
        ("catboost.CatBoostClassifier", "thread_count", "random_seed"),
    ]:
        params = run(mixed(), path, params={"n_estimators": 2}).model.learner.get_params()
        assert (params[threads], params[seed]) == (1, SEED)
    assert not list(tmp_path.iterdir())


def test_nested_boosters_are_confined_and_the_users_own_settings_stay():
    members = [
        catboost.CatBoostClassifier(),
        catboost.CatBoostClassifier(),
        catboost.CatBoostClassifier(random_state=7, thread_count=3),
        lightgbm.LGBMClassifier(n_jobs=-1),
    ]
    pipeline = make_pipeline(VotingClassifier([(f"m{k}", m) for k, m in enumerate(members)]))
    confine_boosters(pipeline.get_params().values(), seed=40, threads=2)
    first, second, own, light = (member.get_params() for member in members)
    assert (first["random_seed"], second["random_seed"], first["thread_count"]) == (40, 41, 2)
    assert (own["thread_count"], "random_seed" in own, light["n_jobs"]) == (3, False, 2)
