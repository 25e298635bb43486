import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import fbeta_score, make_scorer, mean_absolute_error
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import foldwise

pytestmark = pytest.mark.filterwarnings("ignore:'when' holds dates")

N = 90
RNG = np.random.default_rng(0)
Y = (RNG.random(N) < 0.6).astype(int)  # 1 is the common class, and still the positive one
GROUPS = RNG.integers(0, 12, N)
FRAME = pd.DataFrame(
    {
        "size": RNG.normal(size=N) + Y,
        "count": RNG.poisson(2 + Y),
        "kind": RNG.choice(["a", "A", "NA"], N),
        "when": pd.date_range("2020-01-01", periods=N),
    },
    index=pd.Index([f"r{k}" for k in RNG.permutation(N)], name="patient"),
)
COUNTS = sparse.csr_matrix(RNG.poisson(0.4 + 0.5 * np.outer(Y, np.arange(20) < 5)))
SPLITTERS = {
    "kfold": (ms.KFold(3), "kfold"),
    "stratified": (3, "kfold"),
    "repeated": (ms.RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0), "kfold"),
    "shuffle": (ms.ShuffleSplit(3, test_size=0.25, train_size=0.6, random_state=0), "holdout"),
    "group": (ms.GroupKFold(3), "kfold"),
    "time": (ms.TimeSeriesSplit(3, test_size=15, gap=4, max_train_size=35), "temporal"),
    "predefined": (ms.PredefinedSplit(np.arange(N) % 4 - 1), "predefined"),
}
SCORING = {
    name: name for name in ("accuracy", "roc_auc", "neg_log_loss", "f1", "average_precision")
} | {"f2": make_scorer(fbeta_score, beta=2)}


def columns():
    numbers, labels = (StandardScaler(), ["size", "count"]), (OneHotEncoder(), ["kind"])
    return make_column_transformer(numbers, labels)


def models_for(X):
    if X is COUNTS:
        return {"tfidf": make_pipeline(TfidfTransformer(), LogisticRegression())}
    # The search's own folds follow the order of the training rows.
    search = ms.GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 5]}, cv=2)
    return {
        "columns": make_pipeline(columns(), LogisticRegression()),
        "search": make_pipeline(columns(), search),
    }


def fold_scores(results, model, metric, table="scores"):
    scores = results.tables[table].query("model == @model and metric == @metric")
    return scores.sort_values(["repeat", "fold"])["value"].to_numpy(float)


@pytest.mark.parametrize("X", [FRAME, COUNTS], ids=["frame", "sparse"])
@pytest.mark.parametrize("name", SPLITTERS)
def test_fold_scores_equal_those_of_cross_validate(name, X, tmp_path):
    (cv, scheme), models = SPLITTERS[name], models_for(X)
    given = {"cv": cv, "scoring": SCORING, "groups": GROUPS if name == "group" else None}
    quick = {"finalize": "none", "comparison": {"test": "corrected_t"}, "cores": 1}

    results = foldwise.evaluate(X, Y, models, tmp_path, **given, **quick)

    for model, estimator in models.items():
        expected = ms.cross_validate(estimator, X, Y, **given, return_indices=True)
        for metric in SCORING:
            found = fold_scores(results, model, metric)
            np.testing.assert_allclose(found, expected[f"test_{metric}"], 1e-9, err_msg=metric)
    sizes = results.scores.drop_duplicates(["repeat", "fold"])["n_train"]
    assert list(sizes) == list(map(len, expected["indices"]["train"]))
    facts = results.datasets.iloc[0]
    assert (facts["scheme"], facts["positive"]) == (scheme, "1")
    assert pd.notna(facts["groups"]) == (name == "group")
    assert "decision_values" not in set(results.checks["check"])
    assert ("unknown_splits" in set(results.checks["check"])) == (name == "predefined")


def test_labels_index_fold_models_and_the_final_model(tmp_path):
    y = pd.Series(np.array([2, 10, 1])[Y + (FRAME["size"] > 1)], FRAME.index, name="grade")
    unsavable = FunctionTransformer(lambda frame: frame.assign(size=frame["size"] * 2))
    mine = make_pipeline(unsavable, columns(), LogisticRegression())
    options = {"keep_models": True, "train_scores": True, "finalize": "all", "cores": 1}

    results = foldwise.evaluate(FRAME, y, {"mine": mine, "tree": "tree"}, tmp_path, cv=3, **options)

    expected = ms.cross_validate(
        mine, FRAME, y, cv=3, return_estimator=True, return_train_score=True
    )
    trained = fold_scores(results, "mine", "accuracy", "train_scores")
    np.testing.assert_allclose(trained, expected["train_score"])
    for ours, theirs in zip(results.fold_models("mine"), expected["estimator"], strict=True):
        np.testing.assert_allclose(ours[-1].coef_, theirs[-1].coef_)
    with pytest.raises(foldwise.InputError, match="pickle"):
        foldwise.load(tmp_path).fold_models("mine")

    found = foldwise.load(tmp_path).predictions("mine").loc[FRAME.index]
    pd.testing.assert_series_equal(found["actual"], y, check_names=False, check_index_type=False)
    assert list(found["predicted"]) == list(ms.cross_val_predict(mine, FRAME, y, cv=3))
    wrong = results.mistakes("mine", n=N)
    assert set(wrong.index) == set(found.query("actual != predicted").index)
    assert wrong["prob_of_actual"].is_monotonic_increasing
    assert list(wrong["size"]) == list(FRAME.loc[wrong.index, "size"])
    assert "<svg" in results.plot("roc").svg

    final, fitted = results.final_model("mine"), mine.fit(FRAME, y)
    assert list(final.predict(FRAME.iloc[:, ::-1])) == list(fitted.predict(FRAME))
    assert list(final.classes_) == [1, 2, 10]
    for scoring in (None, "neg_log_loss"):
        ours, theirs = (
            permutation_importance(model, FRAME, y, scoring=scoring, n_repeats=1, random_state=0)
            for model in (final, fitted)
        )
        np.testing.assert_allclose(ours.importances, theirs.importances, atol=1e-12)
    ours, theirs = (
        partial_dependence(m, FRAME, ["size"], grid_resolution=3) for m in (final, fitted)
    )
    np.testing.assert_allclose(ours.average, theirs.average)
    assert results.final_model("tree").score(FRAME, y) == 1

    path = tmp_path / "models" / "data" / "mine.skops"
    with pytest.raises(foldwise.InputError, match="--trust pickle"):
        foldwise.load_model(path)
    refitted = foldwise.load_model(path, trusted="pickle", refit=True)
    np.testing.assert_allclose(refitted.predict_proba(FRAME), fitted.predict_proba(FRAME))
    scored = refitted.score(FRAME.assign(grade=y)).set_index("metric")
    assert scored.loc["accuracy", "estimate"] == pytest.approx(fitted.score(FRAME, y))


def test_weights_signs_and_a_polars_frame(tmp_path):
    X = pl.from_pandas(FRAME[["size", "count"]])
    y, weights = FRAME["size"].to_numpy() ** 2 + Y, RNG.uniform(0.2, 3, N)
    models = {"ridge": Ridge(), "forest": RandomForestRegressor(3, random_state=0)}
    pairs = list(ms.ShuffleSplit(2, test_size=0.6, random_state=1).split(X))
    options = {"comparison": {"test": "corrected_t"}, "finalize": "none", "cores": 1}

    results = foldwise.evaluate(
        X, y, models, tmp_path, cv=pairs, scoring="neg_mean_absolute_error",
        sample_weight=weights, **options,
    )  # fmt: skip

    for name, model in models.items():
        expected = [
            -mean_absolute_error(
                y[test],
                model.fit(X[train], y[train], sample_weight=weights[train]).predict(X[test]),
                sample_weight=weights[test],
            )
            for train, test in pairs
        ]
        np.testing.assert_allclose(fold_scores(results, name, "neg_mean_absolute_error"), expected)
    worst = results.mistakes("ridge", n=1).iloc[0]
    errors = results.predictions("ridge").eval("error = abs(predicted - actual)")
    assert worst["error"] == pytest.approx(errors.groupby("row")["error"].mean().max())


def test_a_list_of_texts_with_groups_on_both_sides(tmp_path):
    texts = [f"{['bad', 'good'][label ^ (k % 7 == 0)]} item {k}" for k, label in enumerate(Y)]
    labels = np.array(["no", "No"])[Y]  # a file's labels would be merged
    mine = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))

    with pytest.warns(UserWarning, match="one group are on both sides"):
        results = foldwise.evaluate(texts, labels, mine, tmp_path, cv=ms.KFold(3), groups=GROUPS)

    expected = ms.cross_val_score(mine, texts, labels, cv=ms.KFold(3))
    np.testing.assert_allclose(fold_scores(results, "Pipeline", "accuracy"), expected)
    assert list(results.final_model().predict(["good", "bad"])) == ["No", "no"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target": Y[1:]}, "one value for each of the 90 rows"),
        ({"target": np.where(Y, 1, np.nan)}, "y is missing in row"),
        ({"target": Y + 0.5}, "fractions"),
        ({"cv": 1}, "at least 2 folds"),
        ({"cv": ms.KFold}, "a splitter object"),
        ({"cv": ms.GroupKFold()}, "GroupKFold cannot split"),
        ({"cv": [([0, 1], [1, 2])]}, "trains on row 1 and tests it too"),
        ({"cv": [([0, 1], [N])]}, "positions, from 0 to 89"),
        ({"cv": iter([])}, "used up"),
        ({"cv": 3, "repeats": 2}, "either `cv` or `repeats`"),
        ({"drop": "kind"}, "remove it from X"),
        ({"group": "kind"}, "`group` column would be one of its features.*`groups=`"),
        ({"weight": "count"}, "`sample_weight=`"),
        ({"fold": "kind"}, "PredefinedSplit"),
        ({"time": "when"}, "TimeSeriesSplit"),
        ({"id": "when"}, "make it the index"),
        ({"n_jobs": 2}, "Did you mean 'cores'"),
        ({"models": {"m": {"learner": Ridge(), "steps": ["pca"]}}}, "`steps` cannot apply"),
        ({"models": KNeighborsClassifier(metric="precomputed")}, "Precomputed"),
        ({"target": "size", "cv": 3}, "use `folds`"),
    ],
)
def test_bad_input_is_refused_with_its_cause(changes, message, tmp_path):
    with pytest.raises(foldwise.InputError, match=message):
        usual = {"target": Y, "models": LogisticRegression(), "out": tmp_path}
        foldwise.evaluate(FRAME, **usual | changes)


@pytest.mark.parametrize(
    ("cv", "groups", "test", "note"),
    [
        (ms.RepeatedKFold(n_repeats=10, random_state=0), None, "calibrated_t", None),
        (ms.GroupKFold(3), GROUPS, "few_repeats_t", "grouped"),
        (ms.TimeSeriesSplit(3, gap=4), None, "time_block_t", "temporal"),
    ],
    ids=["shuffled", "grouped", "ordered"],
)
def test_the_default_test_fits_the_splits(cv, groups, test, note, tmp_path):
    X, y = FRAME[["count"]], FRAME["size"]
    options = {"cv": cv, "groups": groups, "scoring": "r2", "finalize": "none", "cores": 1}

    results = foldwise.evaluate(X, y, Ridge(), tmp_path, **options)

    expected = ms.cross_val_score(Ridge(), X, y, cv=cv, groups=groups)
    np.testing.assert_allclose(fold_scores(results, "Ridge", "r2"), expected)
    assert set(results.comparisons.query("metric == 'r2'")["test"]) == {test}
    notes = " ".join(results.metrics["note_codes"].dropna())
    assert [code for code in ("grouped", "temporal") if code in notes] == [note] * bool(note)
    assert ("too_small_to_halve" in notes) == (note == "grouped")


def test_a_splitters_gap_reaches_the_inner_splits_and_is_checked_before_any_fit(tmp_path):
    X, y, cv = FRAME[["count"]], FRAME["size"], ms.TimeSeriesSplit(2, gap=20)
    with pytest.raises(foldwise.InputError, match=r"10 rows is too short.*`prediction_interval`"):
        foldwise.evaluate(X, y, Ridge(), tmp_path, cv=cv, prediction_interval=0.5, cores=1)


def test_decision_values_that_may_rank_otherwise_give_a_warning(tmp_path):
    X, bag = FRAME[["size", "count"]], BaggingClassifier(SVC(), 3, random_state=0)
    models = {"bag": bag, "svc": SVC(), "linear": LogisticRegression()}
    options = {"cv": 2, "scoring": ["accuracy", "roc_auc"], "finalize": "none", "cores": 1}

    with pytest.warns(UserWarning, match="bag has both probabilities.*For roc_auc, foldwise"):
        results = foldwise.evaluate(X, Y, models, tmp_path, **options)

    assert list(results.checks["check"]).count("decision_values") == 1
    for name, model in models.items():
        expected = ms.cross_val_score(model, X, Y, cv=2, scoring="roc_auc")
        assert np.allclose(fold_scores(results, name, "roc_auc"), expected) == (name != "bag")


@pytest.mark.parametrize(
    "options", [{}, {"models": "linear"}, {"models": LogisticRegression(), "importance": True}]
)
def test_a_large_sparse_matrix_is_not_made_dense(options, tmp_path):
    with pytest.raises(foldwise.InputError, match=r"90,000,000 cells.*estimator objects"):
        foldwise.evaluate(sparse.csr_matrix((N, 10**6)), Y, out=tmp_path, **options)
