"""The t test on blocks of time."""

import json
from dataclasses import replace

import numpy as np
import pytest
from calibration.by_time import study
from calibration.series import SERIES
from scipy import stats
from scipy.linalg import toeplitz
from scipy.signal import lfilter
from score.builders import evaluation_of, predict, random_rows, summaries_of
from sklearn.metrics import f1_score, roc_auc_score

from foldwise.compare import compare_dataset
from foldwise.compare.context import context_of
from foldwise.compare.inference.by_time import time_block_t
from foldwise.compare.inference.contrasts import Contrasts
from foldwise.config.designs import MAIN
from foldwise.config.load import read_settings
from foldwise.domain import Partition
from foldwise.errors import InputError
from foldwise.explain.importance import importance_of
from foldwise.explain.shuffling import Shuffled
from foldwise.score import summarise
from foldwise.score.evaluation import check_evaluation
from foldwise.score.summaries.time_blocks import blocks_of


def by_time(n, metrics, n_classes=0, folds=10, comparison=None, curve=(), **roles):
    """The rows are not stored in order of time."""
    roles.setdefault("times", np.random.default_rng(5).permutation(n))
    rows = random_rows(n, n_classes, **roles)
    return evaluation_of(rows, metrics, comparison, curve, scheme="temporal", folds=folds)


def tables_of(evaluation):
    return compare_dataset(evaluation, summaries_of(evaluation, a=1.0, b=1.5))


def in_order(evaluation, skill, seed):
    found = predict(evaluation, skill, seed)[MAIN]
    return found.take(evaluation.rows.times[found.row].argsort(kind="stable"))


def errors(evaluation, skill, seed):
    found = in_order(evaluation, skill, seed)
    return np.abs(found.predicted - evaluation.rows.y[found.row])


def margin(table):
    return (table.upper[0] - table.lower[0]) / 2


def own_margin(evaluation, summary=None):
    """Of the first model, before `bounds` allows for skew and persistence."""
    summary, [metric] = summary or summaries_of(evaluation, a=1.0)[0], evaluation.metrics
    of = Contrasts(context_of(evaluation), metric, [summary.evidence[metric]], summary.splits)
    return time_block_t(of).margin(0.05)[0]


@pytest.mark.parametrize("folds", [2, 3, 5, 10, 15, 20])
def test_it_is_the_plain_t_on_ten_blocks_whatever_the_number_of_periods(folds):
    evaluation = by_time(60 * (folds + 1), ["mae"], folds=folds)
    a, b = (errors(evaluation, *model).reshape(10, -1).mean(1) for model in ((1.0, 0), (1.5, 1)))
    tables = tables_of(evaluation)
    pair, own = tables["comparisons"].iloc[0], tables["metrics"].iloc[0]
    assert pair.test == own.interval_method == "time_block_t"
    expected = stats.ttest_rel(a, b)
    assert pair.p_value == pytest.approx(expected.pvalue)
    assert (pair.lower, pair.upper) == pytest.approx(expected.confidence_interval())
    assert own_margin(evaluation) == pytest.approx(stats.t.ppf(0.975, 9) * stats.sem(a))


@pytest.mark.parametrize("smoothing", [0, 0.95])
def test_a_models_interval_is_on_the_log_scale_and_allows_for_persistent_errors(smoothing):
    evaluation = by_time(1100, ["mae"], times=np.arange(1100))
    found = predict(evaluation)[MAIN]
    noise = lfilter([1], [1, -smoothing], np.random.default_rng(3).normal(size=1000))
    sizes = 10 + noise * (1 - smoothing**2) ** 0.5
    found = replace(found, predicted=evaluation.rows.y[found.row] + sizes)
    own = compare_dataset(evaluation, [summarise(evaluation, "a", {MAIN: found})])["metrics"]

    parts = sizes.reshape(50, -1).mean(1) - sizes.mean()
    rho = max(parts[1:] @ parts[:-1] / (parts @ parts) + 2 / 50, 0)
    in_a_block = toeplitz(rho ** np.arange(5)).sum() / 5
    widening = np.sqrt((1 + rho) / (1 - rho) / in_a_block)
    half = widening * stats.t.ppf(0.975, 9) * stats.sem(sizes.reshape(10, -1).mean(1))
    expected = sizes.mean() * np.exp(np.array([-half, half]) / sizes.mean())
    assert [own.lower[0], own.upper[0]] == pytest.approx(expected, rel=1e-4)
    assert ("persistent" in own.note_codes[0]) == bool(smoothing)


def test_the_miniature_of_the_study():
    [series] = [one for one in SERIES if one.name == "autocorrelation 0.7"]
    figures = study(series, range(40)).query("metric == 'rmse'").set_index("test")
    blocks, corrected = figures.loc["auto"], figures.loc["corrected_t"]
    # With a true rate of 5%, over 5 misses in 40 have a chance of 1 in 70.
    assert max(blocks["pair misses"], blocks["model misses"]) <= 5 / 40
    assert blocks["power"] > 1.5 * corrected["power"]
    assert 0.8 < blocks["width"] < 1.6


def test_an_importance_by_time_is_tested_on_the_blocks():
    """Its interval is that of the pair, and a little more for the donors."""
    evaluation = by_time(550, ["mae"], folds=2)
    intact, shuffled = (predict(evaluation, *model)[MAIN] for model in ((1.5, 1), (1.0, 0)))
    splits = [Shuffled(shuffled.predicted[None, shuffled.fold == fold], None) for fold in (0, 1)]
    [found] = importance_of(evaluation, ["x"], {MAIN: intact}, {MAIN: splits}, {})
    pair = tables_of(evaluation)["comparisons"]
    assert found["estimate"] == pytest.approx(pair.difference[0])
    assert 1 <= (found["estimate"] - found["lower"]) / margin(pair) < 2


def test_a_pooled_metric_gets_the_jackknife_over_blocks():
    evaluation = by_time(400, ["f1"], 2, folds=3)
    found, block = in_order(evaluation, 1.0, 0), np.arange(300) // 30
    actual = evaluation.rows.y[found.row]
    rest = [f1_score(actual[block != one], found.predicted[block != one]) for one in range(10)]
    expected = stats.t.ppf(0.975, 9) * np.sqrt(9 * np.var(rest))
    assert own_margin(evaluation) == pytest.approx(expected)


def test_an_auc_needs_both_classes_in_a_period_but_not_in_each_block():
    evaluation = by_time(300, ["roc_auc"], 2, folds=2, times=np.arange(300))
    evaluation.rows.y[100:120] = 0
    found = in_order(evaluation, 1.0, 0)
    actual, scores, block = evaluation.rows.y[found.row], found.scores[:, 1], np.arange(200) // 20

    def auc(kept):
        return roc_auc_score(actual[kept], scores[kept])

    periods = [block // 5 == one // 5 for one in range(10)]
    values = [5 * auc(own) - 4 * auc(own & (block != one)) for one, own in enumerate(periods)]
    expected = stats.t.ppf(0.975, 9) * stats.sem(values)
    assert own_margin(evaluation) == pytest.approx(expected)


def test_unequal_blocks_get_bell_and_mccaffreys_variance():
    """Against their matrices, for a mean. Weights count as copies of the rows."""
    weights = np.random.default_rng(0).integers(0, 4, 90) * (1 + np.arange(90) // 10 % 3) ** 2
    evaluation = by_time(90, ["mae"], folds=2, times=np.arange(90) // 10, weights=weights * 1.0)
    losses = np.repeat(errors(evaluation, 1.0, 0), weights[30:])
    block, n = np.repeat(np.arange(60) // 10, weights[30:]), len(losses)
    residual_maker, columns = np.eye(n) - 1 / n, []
    for one in range(6):
        values, vectors = np.linalg.eigh(residual_maker[np.ix_(block == one, block == one)])
        adjustment = vectors / np.sqrt(values) @ vectors.T
        columns.append(residual_maker[:, block == one] @ adjustment.sum(1) / n)
    spectrum = np.linalg.eigvalsh(np.array(columns) @ np.array(columns).T)
    df = spectrum.sum() ** 2 / (spectrum**2).sum()
    expected = stats.t.ppf(0.975, df) * np.linalg.norm(np.array(columns) @ losses)
    assert df < 4.5
    assert own_margin(evaluation) == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize(("folds", "is_weighted"), [(3, True), (10, False), (13, False)])
def test_every_metric_has_an_interval_and_a_test(n_classes, folds, is_weighted):
    weights = {"weights": np.arange(900) % 4 * 0.5} if is_weighted else {}
    evaluation = by_time(900, "all", n_classes, folds, curve=[0.5], **weights)
    tables = tables_of(evaluation)
    defined = tables["metrics"].dropna(subset="estimate")
    assert len(defined) > 16
    assert set(defined.interval_method) == {"time_block_t"}
    assert ((defined.lower < defined.estimate) & (defined.estimate < defined.upper)).all()
    assert tables["comparisons"].dropna(subset="difference").p_value.between(0, 1).all()
    points = tables["learning_curves"].dropna(subset="estimate")
    assert ((points.lower < points.estimate) & (points.estimate < points.upper)).all()


def test_a_metric_that_is_best_in_the_middle_is_mirrored():
    evaluation = by_time(900, ["calibration_intercept"], 2)
    found = predict(evaluation)[MAIN]
    shifted = []
    for odds in (3, 1 / 2):
        scores = found.scores * [1, odds]
        scores /= scores.sum(1, keepdims=True)
        shifted.append(summarise(evaluation, str(odds), {MAIN: replace(found, scores=scores)}))
    tables = compare_dataset(evaluation, shifted)
    # The two intercepts differ by a constant, so their distances from 0 move against each other.
    assert margin(tables["comparisons"]) == pytest.approx(
        2 * own_margin(evaluation, shifted[0]), rel=0.02
    )


@pytest.mark.parametrize("seed", range(20))
def test_blocks_follow_time_and_keep_equal_times_together(seed):
    random = np.random.default_rng(seed)
    times = np.sort(random.geometric(random.uniform(0.01, 0.5), 200))
    block = blocks_of(times, (times > np.median(times)).astype(int))
    assert (np.diff(block) >= 0).all()
    assert not np.diff(block)[np.diff(times) == 0].any()
    assert 2 <= len(set(block)) <= 10


def test_a_group_stays_in_the_block_of_its_first_time():
    groups = np.arange(330) // 3
    late = by_time(330, ["mae"], folds=10, times=groups + np.arange(330) % 3 * 40, groups=groups)
    at_once = by_time(330, ["mae"], folds=10, times=groups)
    assert own_margin(late) == pytest.approx(own_margin(at_once))


def test_few_times_give_few_degrees_of_freedom_and_a_note():
    evaluation = by_time(400, ["mae"], folds=3, times=np.arange(400) // 100)
    a, b = (errors(evaluation, *model).reshape(3, -1).mean(1) for model in ((1.0, 0), (1.5, 1)))
    tables = tables_of(evaluation)
    assert tables["comparisons"].p_value[0] == pytest.approx(stats.ttest_rel(a, b).pvalue)
    assert "few_times" in tables["metrics"].note_codes[0]


@pytest.mark.parametrize("n_tested", [19, 20])
def test_times_too_few_to_show_persistence_are_warned_of(n_tested):
    n = 10 * (n_tested + 1)
    evaluation = by_time(n, ["mae"], folds=n_tested, times=np.arange(n) // 10)
    verdict = " ".join(tables_of(evaluation)["verdicts"].text)
    assert ("far too narrow" in verdict) == (n_tested < 20)


@pytest.mark.parametrize(("n_times", "method"), [(40, "time_block_t"), (2, "bootstrap")])
def test_one_test_period_is_cut_into_blocks_unless_it_has_one_time(n_times, method):
    is_tested = np.arange(200) // 100
    evaluation = by_time(200, ["mae"], folds=2)
    rows = evaluation.rows.with_roles(times=np.arange(200) * n_times // 200)
    partitions = {MAIN: [Partition(is_tested - 1, is_tested)]}
    tables = tables_of(replace(evaluation, rows=rows, partitions=partitions))
    assert tables["comparisons"].test[0] == tables["metrics"].interval_method[0] == method
    assert ("one_time" in tables["metrics"].note_codes[0]) == (method == "bootstrap")


def test_a_class_that_occurs_in_one_block_gives_no_interval():
    evaluation = by_time(330, ["recall"], 2, times=np.arange(330))
    evaluation.rows.y[60:] = 0
    own = tables_of(evaluation)["metrics"].iloc[0]
    assert np.isnan(own.lower)
    assert "no_interval" in own.note_codes


@pytest.mark.parametrize("key", ["test", "test_by_time"])
def test_the_corrected_t_keeps_its_formula(key):
    evaluation = by_time(330, ["mae"], comparison={key: "corrected_t"})
    scores = errors(evaluation, 1.0, 0).reshape(10, -1).mean(1)
    expected = stats.t.ppf(0.975, 9) * np.sqrt((1 / 10 + 1 / 5.5) * scores.var(ddof=1))
    assert margin(tables_of(evaluation)["metrics"]) == pytest.approx(expected)


def test_it_is_refused_for_other_splits():
    with pytest.raises(InputError, match="needs splits by time"):
        check_evaluation(evaluation_of(random_rows(40), None, {"test": "time_block_t"}))


@pytest.mark.parametrize(
    ("stored", "expected"),
    [({}, "corrected_t"), ({"test_by_time": "time_block_t"}, "time_block_t")],
)
def test_a_stored_run_is_repeated_with_its_own_test(tmp_path, stored, expected):
    run = {"format_version": 2, "config": {"comparison": {"test": "auto", **stored}}}
    (tmp_path / "run.json").write_text(json.dumps(run))
    comparison = read_settings(tmp_path / "run.json")["comparison"]
    assert by_time(110, ["mae"], comparison=comparison).test == expected
    assert evaluation_of(random_rows(110), None, comparison).test == "calibrated_t"
