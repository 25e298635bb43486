"""What the user sets is honoured, refused before any fit, or warned of."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import model_selection as ms
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, make_scorer, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import foldwise

N = 120
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(N, 2)), [f"s{k}" for k in range(N)], ["a", "b"])
IS_HEAVY = RNG.random(N) < 0.25  # heavy rows follow a, and the many light ones follow b
Y = (np.where(IS_HEAVY, X["a"], X["b"]) > 0).astype(int)
WEIGHTS, GROUPS = np.where(IS_HEAVY, 50.0, 1.0), RNG.integers(0, 15, N)
QUICK = {"cv": 3, "cores": 1, "finalize": "none", "comparison": {"test": "corrected_t"}}


@pytest.fixture
def run(tmp_path):
    def evaluate(model, X=X, y=Y, **options):
        models = model if isinstance(model, dict) else {"m": model}
        return foldwise.evaluate(X, y, models, tmp_path, **QUICK | options)

    return evaluate


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def folds(results, metric="score"):
    return results.scores.query("model == 'm' and metric == @metric")["value"].to_numpy(float)


def cautions(results):
    return " ".join(results.verdicts.query("kind in ('caution', 'setting')")["text"])


@pytest.mark.parametrize("as_params", [False, True])
def test_a_fit_that_declines_the_weights_gets_none(run, routing, as_params):
    model = LogisticRegression().set_fit_request(sample_weight=False)
    scorer = make_scorer(accuracy_score).set_score_request(sample_weight=True)
    params = {"sample_weight": WEIGHTS}

    results = run(model, scoring=scorer, **{"params": params} if as_params else params)

    expected = ms.cross_val_score(model, X, Y, cv=3, scoring=scorer, params=params)
    np.testing.assert_allclose(folds(results), expected)


def test_the_final_model_and_its_refit_get_the_params(run, routing, tmp_path):
    model = LogisticRegression().set_fit_request(sample_weight="cost")

    results = run(model, scoring="accuracy", params={"cost": WEIGHTS}, finalize="best")

    refitted = foldwise.load_model(tmp_path / "models/data/m.skops", trusted="pickle", refit=True)
    for final in (results.final_model(), refitted):
        np.testing.assert_allclose(final.estimator.learner.coef_, model.fit(X, Y, WEIGHTS).coef_)


def test_metadata_reaches_a_scorer_and_a_splitter(run, routing):
    def recovered(actual, predicted, money):
        return float(np.sum(money * actual * predicted) / np.sum(money * actual))

    scorer = make_scorer(recovered).set_score_request(money="a")  # the name of a column too
    given = {"cv": ms.GroupKFold(3).set_split_request(groups="site"), "scoring": scorer}
    given["params"] = {"a": WEIGHTS, "site": GROUPS}

    results = run({"m": LogisticRegression(), "tree": "tree"}, **given)

    expected = ms.cross_val_score(LogisticRegression(), X, Y, **given)
    np.testing.assert_allclose(folds(results), expected)
    assert results.datasets[["groups", "features"]].to_numpy().tolist() == [[15, 2]]


def test_scorers_that_ask_for_different_weights_are_warned_of(run, routing):
    scoring = {
        name: make_scorer(f1_score).set_score_request(sample_weight=name == "heavy")
        for name in ("heavy", "plain")
    }
    model = LogisticRegression().set_fit_request(sample_weight=True)
    with pytest.warns(UserWarning, match="plain asks for other weights than heavy"):
        results = run(model, scoring=scoring, params={"sample_weight": WEIGHTS})
    assert "plain asks for other weights" in cautions(results)


@pytest.mark.parametrize(
    ("is_routed", "model", "given", "message"),
    [
        (True, LogisticRegression(), {"params": {"colour": Y}}, "Nothing requests 'colour'"),
        (True, LogisticRegression(), {"params": {"sample_weight": WEIGHTS}}, "set_fit_request"),
        (
            True,
            make_pipeline(StandardScaler(), LogisticRegression()),
            {"sample_weight": WEIGHTS},
            "StandardScaler.*set_fit_request",
        ),
        (False, LogisticRegression(), {"params": {"colour": Y}}, "takes no 'colour'"),
        (
            False,
            make_pipeline(LogisticRegression()),
            {"params": {"sample_weight": WEIGHTS}},
            "logisticregression__sample_weight",
        ),
        (False, "linear", {"params": {"sample_weight": WEIGHTS}}, "only estimator objects"),
        (False, CalibratedClassifierCV(KNeighborsClassifier()), {"sample_weight": WEIGHTS}, "weig"),
        (False, CalibratedClassifierCV(cv=ms.GroupKFold(2)), {"groups": GROUPS}, "routing"),
        (False, CalibratedClassifierCV(cv=ms.GroupKFold(2)), {}, "Give `groups`"),
        (False, XGBClassifier(early_stopping_rounds=5), {}, "learner: xgboost"),
        (False, make_pipeline(LGBMClassifier(early_stopping_round=5)), {}, "learner: lightgbm"),
        (False, CatBoostClassifier(cat_features=["a"]), {}, "learner: catboost"),
    ],
)
def test_what_cannot_be_honoured_is_refused(run, is_routed, model, given, message, tmp_path):
    with (
        sklearn.config_context(enable_metadata_routing=is_routed),
        pytest.raises(foldwise.InputError, match=message),
    ):
        run(model, **given)
    assert not list(tmp_path.glob("work/fits/*/m*/*/*"))


def test_an_inner_search_gets_the_groups_or_is_warned_of(run):
    def search(cv):
        return ms.GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3, 9, 15]}, cv=cv)

    model, cv = make_pipeline(StandardScaler(), search(ms.GroupKFold(3))), ms.GroupKFold(3)

    with pytest.warns(UserWarning, match="GridSearchCV in blind splits .* without the groups"):
        results = run({"m": model, "blind": search(2)}, cv=cv, groups=GROUPS, scoring="accuracy")

    params = {"gridsearchcv__groups": GROUPS}
    expected = ms.cross_val_score(model, X, Y, cv=cv, groups=GROUPS, params=params)
    np.testing.assert_allclose(folds(results, "accuracy"), expected)
    assert "in blind" in cautions(results) and "in m " not in cautions(results)


def test_weights_pass_through_a_calibration_to_its_pipeline(run):
    model = CalibratedClassifierCV(make_pipeline(StandardScaler(), LogisticRegression()), cv=3)

    with warnings.catch_warnings(action="error", category=UserWarning):
        results = run(model, scoring="roc_auc", sample_weight=WEIGHTS)

    assert folds(results, "roc_auc").min() > 0.9 > roc_auc_score(Y, X["b"], sample_weight=WEIGHTS)


def test_a_librarys_warning_reaches_the_caller_each_time(run):
    for _ in range(2):
        with pytest.warns(UserWarning, match="m: ConvergenceWarning"):
            run(LogisticRegression(max_iter=1))


def test_settings_without_effect_are_warned_of(run):
    cat = CatBoostClassifier(iterations=2, early_stopping_rounds=5, verbose=0)
    with pytest.warns(UserWarning) as caught:
        results = run({"m": cat, "tree": "tree"}, params={"sample_weight": WEIGHTS})
    for text in ("learner: catboost", "tree is fitted without"):
        assert text in cautions(results) and any(text in str(one.message) for one in caught)
    assert "Do not rely" not in results.verdict


def test_held_out_rows_that_are_tested_too_undermine_the_scores(run):
    model = XGBClassifier(n_estimators=3, early_stopping_rounds=1)
    with pytest.warns(UserWarning, match="eval_set.* 30 rows of X"):
        run(model, params={"eval_set": [(X[:30], Y[:30])], "verbose": False})


def test_a_part_that_was_fitted_before_undermines_the_scores(run):
    frozen = CalibratedClassifierCV(FrozenEstimator(DecisionTreeClassifier().fit(X, Y)))
    with pytest.warns(UserWarning, match="DecisionTreeClassifier in m was fitted before"):
        results = run({"m": frozen, "refitted": LogisticRegression().fit(X, Y)})
    assert results.verdict.startswith("Do not rely") and "in refitted" not in cautions(results)


@pytest.mark.parametrize("name", ["y", "sample_weight", "groups"])
def test_one_index_in_two_orders_is_a_caution(run, name):
    values = {"y": Y, "sample_weight": WEIGHTS, "groups": GROUPS}[name]
    with pytest.warns(UserWarning, match=f"X and {name} have the same index in different orders"):
        results = run("tree", **{name: pd.Series(values, X.index).sort_index()})
    assert results.verdict.startswith("Do not rely")


WEEK = np.tile(np.arange(20), 6)  # stored store by store
PANEL = X.assign(date=pd.Timestamp("2020-01-06") + pd.to_timedelta(WEEK * 7, "D"))


@pytest.mark.parametrize("panel", [PANEL, PANEL.set_index("date")], ids=["column", "index"])
def test_splits_that_contradict_the_dates_are_a_caution(run, panel):
    with pytest.warns(UserWarning, match="'date' holds dates.*later rows than they test"):
        results = run("tree", panel, cv=ms.TimeSeriesSplit(3))
    assert results.verdict.startswith("Do not rely")


def test_splits_that_follow_the_dates_are_periods(run):
    cv = [(k > WEEK, (k <= WEEK) & (k + 4 > WEEK)) for k in (8, 12, 16)]
    results = run("tree", PANEL, cv=cv, comparison=None)
    by_time = run("tree", PANEL.iloc[np.argsort(WEEK)], cv=ms.TimeSeriesSplit(3), comparison=None)
    facts = ["scheme", "test"]
    assert results.datasets[facts].equals(by_time.datasets[facts])
    assert results.datasets["scheme"].item() == "temporal"
    assert "unknown_splits" not in set(results.checks["check"]) and not cautions(results)


def test_scikit_learns_order_and_keywords_work(tmp_path):
    model, options = LogisticRegression(), QUICK | {"out": tmp_path, "scoring": "accuracy"}
    for results in (
        foldwise.evaluate(model, X, Y, **options),
        foldwise.evaluate([model], X=X, y=Y, **options),
        foldwise.evaluate(estimator=model, X=X, y=Y, **options),
        foldwise.evaluate(X, y=Y, models=model, **options),
    ):
        found = results.scores.query("model == 'LogisticRegression'")["value"]
        np.testing.assert_allclose(found, ms.cross_val_score(model, X, Y, cv=3))
    with pytest.raises(foldwise.InputError, match="Several targets are not supported"):
        foldwise.evaluate(X, np.c_[Y, Y], model, **options)


@pytest.mark.parametrize(
    ("n_values", "given", "task"),
    [
        (12, {"scoring": "accuracy"}, "classification"),
        (12, {"scoring": make_scorer(f1_score, average="macro")}, "classification"),
        (12, {"metric": "kappa"}, "classification"),
        (3, {"metric": "rmse"}, "regression"),
    ],
)
def test_the_metric_settles_the_task(run, n_values, given, task):
    assert run("tree", y=np.arange(N) % n_values, **given).datasets["task"].item() == task


def test_a_file_is_typed_as_the_training_frame_was(run, tmp_path):
    frame = X.assign(
        town=pd.Categorical(RNG.choice(["01", "1", "NA"], N), ["NA", "1", "01"]),
        floor=pd.Categorical(RNG.choice([3, 10], N)),
        is_new=IS_HEAVY,
    )
    y = frame["town"].cat.codes * 10.0 + frame["floor"].cat.codes + X["a"]
    final = run(LGBMRegressor(n_estimators=9, verbose=-1), frame, y, finalize="best").final_model()
    new = frame.head(6)
    new.to_csv(tmp_path / "new.csv", index=False)

    for data in (tmp_path / "new.csv", new.astype({"town": str, "floor": int})):
        np.testing.assert_array_equal(final.predict(data), final.predict(new))
