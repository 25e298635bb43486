"""The default test: its formula, its budget, and what stands in for it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import project
import pytest
from scipy import stats
from score.builders import HOLDOUT, evaluation_of, predict, random_rows, summaries_of
from sklearn.metrics import roc_auc_score

from foldwise.compare import compare_dataset
from foldwise.config.comparison import Comparison
from foldwise.config.designs import TableSize, designs_for
from foldwise.config.resampling import Resampling
from foldwise.domain import Rows
from foldwise.errors import InputError
from foldwise.score import check_evaluation, summarise

SMALL, LARGE = TableSize(1_000, 1_000, 300), TableSize(30_000, 30_000, 7_000)
FIVE = {"repeats": 5}  # the fewest that pay for the extra fits


def planned(size, test="auto", **options):
    designs = designs_for(Resampling(**options), Comparison(test=test), size=size)
    return designs[0].repeats, [(design.name, design.repeats) for design in designs[1:]]


def codes(tables, model):
    notes = tables["metrics"].set_index("model").note_codes.fillna("")
    return set(notes[model].split())


@pytest.mark.parametrize(
    ("size", "options", "expected"),
    [
        (SMALL, {}, (10, [("blocks_2x4", 20)])),
        (SMALL, {"folds": 5}, (10, [("blocks_2x4", 20)])),
        (SMALL, {"repeats": 4}, (4, [])),
        (SMALL, {"folds": 100, "repeats": 1}, (1, [])),
        (SMALL, {"repeats": 1, "test": "calibrated_t"}, (1, [("blocks_2x4", 20)])),
        (SMALL, {"test": "corrected_t"}, (10, [])),
        (SMALL, {"scheme": "holdout"}, (10, [])),
        (SMALL, {"scheme": "holdout", "repeats": 50}, (50, [("blocks_2x4", 20)])),
        (SMALL, {"scheme": "loo"}, (1, [("blocks_2x4", 20)])),
        (SMALL, {"scheme": "temporal", "folds": 100}, (1, [])),
        (SMALL, {"repeats": "auto"}, (10, [("blocks_2x4", 20)])),
        (TableSize(6_000, 6_000), {"repeats": "auto"}, (5, [("blocks_2x2", 20)])),
        (LARGE, {}, (10, [("blocks_12x3", 12)])),
        (LARGE, {"repeats": 1}, (1, [])),
        (LARGE, {"repeats": "auto"}, (2, [("blocks_12x2", 12)])),
        (LARGE, {"repeats": "auto", "folds": 5}, (3, [("blocks_12x2", 12)])),
        (replace(LARGE, units=40), {}, (10, [("blocks_2x4", 20)])),
        (replace(LARGE, rarest_class=30), {}, (10, [("blocks_2x4", 20)])),
        (TableSize(15, 15), {"test": "calibrated_t"}, (10, [])),
    ],
)
def test_the_splits_follow_the_budget_and_the_table(size, options, expected):
    assert planned(size, **options) == expected


def test_the_rows_of_autos_extra_fits_stay_within_the_budget():
    for folds in range(2, 21):
        for repeats in range(1, 13):
            resampling = Resampling(folds=folds, repeats=repeats)
            for extra in designs_for(resampling, Comparison(), size=SMALL)[1:]:
                cost = extra.repeats * (extra.folds - 1) / extra.blocks
                assert cost <= 0.8 * folds * repeats


@pytest.mark.parametrize(("n", "n_blocks"), [(90, 2), (10_800, 12)])
def test_blocks_share_out_whole_groups_and_train_only_on_their_own(n, n_blocks):
    groups = np.arange(n) // 3
    evaluation = evaluation_of(random_rows(n, groups=groups), repeats=2 if n > 90 else 5)
    blocks = evaluation.partitions[evaluation.designs[1].name][:n_blocks]
    assert (sum(block.test_fold >= 0 for block in blocks) == 1).all()
    for block in blocks:
        assert np.ptp(block.test_fold.reshape(-1, 3), axis=1).max() == 0
        assert (block.test_fold[block.train(0)] > 0).all()


@pytest.mark.parametrize("n", [600, 10_000])
def test_predictions_that_need_no_training_get_the_paired_t_of_the_rows(n):
    evaluation = evaluation_of(random_rows(n, 0), ["mae"], repeats=5 if n == 600 else 2)
    y, made = evaluation.rows.y, predict(evaluation)
    errors = np.random.default_rng(0).normal(size=(2, n))
    summaries = [
        summarise(
            evaluation, name, {d: replace(p, predicted=(y + error)[p.row]) for d, p in made.items()}
        )
        for name, error in zip("ab", errors, strict=True)
    ]
    pair = compare_dataset(evaluation, summaries)["comparisons"].iloc[0]
    assert pair.test == "calibrated_t"
    # 200 resamples give a standard error to within 5%.
    assert pair.statistic == pytest.approx(stats.ttest_rel(*np.abs(errors)).statistic, rel=0.12)


def test_a_steady_learner_does_not_pay_for_what_it_learns_beyond_a_half():
    evaluation = evaluation_of(random_rows(400, 0), ["mae"], **FIVE)
    y, widths = evaluation.rows.y, []
    error = np.random.default_rng(0).random(400)
    for more_on_halves in (0, 1):
        made = {
            name: replace(one, predicted=(y + error + more_on_halves * (name != "main"))[one.row])
            for name, one in predict(evaluation).items()
        }
        row = compare_dataset(evaluation, [summarise(evaluation, "m", made)])["metrics"].iloc[0]
        widths.append(row.estimate - row.lower)
    assert widths[0] == pytest.approx(widths[1])


def test_the_rows_of_a_block_give_about_their_own_auc():
    evaluation = evaluation_of(random_rows(600), ["roc_auc"], **FIVE)
    made, y = predict(evaluation), evaluation.rows.y
    found = summarise(evaluation, "m", made).evidence["roc_auc"].extra.rows_alone.ravel()
    main, exact = made["main"], []
    for half in evaluation.partitions["blocks_2x4"]:
        inside = half.test_fold[main.row] >= 0
        exact.append(roc_auc_score(y[main.row[inside]], main.scores[inside, 1]))
    assert np.abs(found - exact).max() < 0.2 * np.std(exact)


@pytest.mark.parametrize("repeats", [1, 2, 4])
def test_one_repeat_t_has_the_variance_of_one_repeat(repeats):
    evaluation = evaluation_of(
        random_rows(100, 0), ["mae"], {"test": "one_repeat_t"}, repeats=repeats
    )
    tables = compare_dataset(evaluation, summaries_of(evaluation, a=1))
    scores, row = tables["scores"].value, tables["metrics"].iloc[0]
    error = np.sqrt((1 / 10 + 1 / 9) * scores.var())
    expected = stats.t.interval(0.95, 10 * repeats - 1, scores.mean(), error)
    assert [row.lower, row.upper] == pytest.approx(expected)


@pytest.mark.parametrize("test", ["auto", "conservative_z"])
def test_a_model_whose_extra_fits_failed_keeps_its_results_and_harms_no_other(test):
    evaluation = evaluation_of(random_rows(100), ["accuracy"], {"test": test}, **FIVE)
    sound = summaries_of(evaluation, a=1, b=0.5)
    failures = {evaluation.designs[1].name: "The fit failed: too few rows"}
    failed = summarise(evaluation, "c", {"main": predict(evaluation, 2, 5)["main"]}, failures)
    tables = compare_dataset(evaluation, [*sound, failed])
    assert list(tables["metrics"].interval_method) == [evaluation.test] * 2 + ["one_repeat_t"]
    assert "no_extra_fits" in codes(tables, "c") - codes(tables, "a")
    assert "too few rows" in tables["metrics"].note[2]

    named = replace(evaluation, comparison=Comparison(test="one_repeat_t"))
    spare = compare_dataset(named, [*sound, failed])["comparisons"].p_value
    alone = compare_dataset(evaluation, sound)["comparisons"].p_value
    assert list(tables["comparisons"].p_value) == pytest.approx([alone[0], spare[1], spare[2]])


def test_leave_one_out_is_calibrated_or_else_very_cautious():
    evaluation = evaluation_of(random_rows(50), ["accuracy"], scheme="loo")
    tables = compare_dataset(evaluation, summaries_of(evaluation, a=2, b=0))
    assert tables["comparisons"].test[0] == "calibrated_t"

    evaluation = evaluation_of(random_rows(49), ["accuracy"], scheme="loo")
    summaries = summaries_of(evaluation, a=2, b=0)
    wide = compare_dataset(evaluation, summaries)
    plain = compare_dataset(replace(evaluation, comparison=Comparison(test="bootstrap")), summaries)
    assert wide["comparisons"].statistic[0] == pytest.approx(plain["comparisons"].statistic[0] / 3)
    assert {"wide_bootstrap", "can_calibrate"} <= codes(wide, "a")


def test_predictions_from_elsewhere_get_no_test_that_needs_fits():
    evaluation = replace(evaluation_of(random_rows(60), ["brier"], repeats=2), can_fit=False)
    tables = compare_dataset(evaluation, summaries_of(evaluation, a=1))
    assert codes(tables, "a") == {"only_predictions"}
    with pytest.raises(InputError, match="needs further fits"):
        check_evaluation(replace(evaluation, comparison=Comparison(test="calibrated_t")))


def test_a_baseline_has_an_exact_auc_and_the_variance_of_the_class_shares():
    y = (np.arange(203) < 61).astype(int)
    evaluation = evaluation_of(Rows("classification", y, ("n", "p"), 1), ["roc_auc", "brier"])
    made = predict(evaluation)
    for name, splits in evaluation.partitions.items():
        means = [[y[one.train(fold)].mean() for fold in range(one.n_folds)] for one in splits]
        share = np.array(means)[made[name].repeat, made[name].fold]
        made[name] = replace(made[name], scores=np.column_stack([1 - share, share]))
    tables = compare_dataset(evaluation, [summarise(evaluation, "baseline", made)])
    auc, brier = tables["metrics"].itertuples()
    assert auc.lower == auc.upper == 0.5
    of_rows = 2 * 1.96 * np.std((y - y.mean()) ** 2) / np.sqrt(len(y))
    assert 0.85 < (brier.upper - brier.lower) / of_rows < 1.6


def test_a_heavy_tail_stretches_the_interval_upwards_and_is_told():
    y = stats.lognorm(1.5).ppf((np.arange(200) + 0.5) / 200)
    evaluation = evaluation_of(Rows("regression", y), ["mae"], **FIVE)
    made = {
        name: replace(one, predicted=one.row * 0.0) for name, one in predict(evaluation).items()
    }
    tables = compare_dataset(evaluation, [summarise(evaluation, "zero", made)])
    row = tables["metrics"].iloc[0]
    stretch = (row.upper - row.estimate) / (row.estimate - row.lower)
    assert stretch == pytest.approx(1 + 2 * stats.skew(y) / 200**0.5, abs=0.1)
    assert "heavy_tail" in codes(tables, "zero")


@pytest.mark.parametrize("test", ["auto", "mcnemar"])
def test_methods_for_equal_rows_give_way_to_weights(test):
    rows = random_rows(150, weights=np.random.default_rng(0).lognormal(size=150))
    evaluation = evaluation_of(rows, ["accuracy"], {"test": test}, **HOLDOUT)
    check_evaluation(evaluation)
    tables = compare_dataset(evaluation, summaries_of(evaluation, a=1, b=0.5))
    assert tables["comparisons"].test[0] == tables["metrics"].interval_method[0] == "bootstrap"
    assert tables["binomial"].empty and "weighted" in codes(tables, "a")
    counts = tables["confusion"].query("model == 'a'").mean_count
    assert (counts[0] + counts[3]) / counts.sum() == pytest.approx(tables["metrics"].estimate[0])


def test_weights_of_one_change_no_interval():
    found = []
    for roles in ({}, {"weights": np.ones(80)}):
        evaluation = evaluation_of(random_rows(80, **roles), ["recall", "roc_auc"], **FIVE)
        tables = compare_dataset(evaluation, summaries_of(evaluation, a=1, b=0.5))
        found.append(pd.concat([tables["metrics"], tables["comparisons"]])[["lower", "upper"]])
    pd.testing.assert_frame_equal(*found)


def test_eight_rows_are_undecided_and_an_extra_fit_fails_no_model(tmp_path):
    (tmp_path / "eight.csv").write_text(
        "a,y\n" + "".join(f"{n},{'ab'[n // 4]}\n" for n in range(8))
    )
    project.table(n_rows=40).to_csv(tmp_path / "forty.csv", index=False)
    (tmp_path / "eight.yaml").write_text(
        "datasets: {eight: {path: eight.csv, target: y}}\nmodels: [tree, linear]\n"
        "resampling: {folds: 4}\nfinalize: none\n"
    )
    (tmp_path / "forty.yaml").write_text(
        "datasets: {forty: {path: forty.csv, target: y}}\n"
        "models: {knn: {params: {n_neighbors: 20}}}\nresampling: {folds: 3, repeats: 1}\n"
        "comparison: {test: calibrated_t}\nmetrics: [accuracy]\nfinalize: none\n"
    )

    def run(name, table):
        project.run([*project.FOLDWISE, "run", f"{name}.yaml", "--cores", "1"], tmp_path)
        return pd.read_parquet(tmp_path / "results" / "tables" / f"{table}.parquet")

    kinds = set(run("eight", "verdicts").kind)
    assert "equivalent" not in kinds and kinds & {"undecided", "tied"}
    methods = run("forty", "metrics").set_index("model").interval_method
    assert methods.to_dict() == {"knn": "one_repeat_t", "baseline": "calibrated_t"}


@pytest.mark.parametrize(("n_rows", "is_warned"), [(120, True), (600, False)])
def test_a_small_class_is_warned_of_for_the_metrics_that_rest_on_it(n_rows, is_warned):
    evaluation = evaluation_of(random_rows(n_rows), ["recall", "accuracy"], **FIVE)
    tables = compare_dataset(evaluation, summaries_of(evaluation, a=1.5))
    notes = tables["metrics"].set_index("metric").note_codes.fillna("")
    assert ("small_class" in notes["recall"]) == is_warned
    assert "small_class" not in notes["accuracy"]
    assert tables["verdicts"].text.str.contains("under 100 rows of one class").any() == is_warned
