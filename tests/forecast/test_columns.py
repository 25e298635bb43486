"""`learner: column` passes on a column's predictions, and no other model sees them."""

import numpy as np
import pytest
from forecast.backtests import Backtest, panel

from foldwise.config.dataset import ReadOptions
from foldwise.config.model import ModelConfig
from foldwise.errors import InputError
from foldwise.fit import check_model, check_prediction_columns, unsuited
from foldwise.read.model_data import read_to_predict

PLANNER = {"learner": "column", "params": {"name": "plan"}}


def planned(tmp_path, frame, planner=PLANNER):
    return Backtest(tmp_path, frame, None, {"linear": {}, "planner": planner}, {"time": []},
                    resampling={"folds": 3, "repeats": 1})  # fmt: skip


def with_classes(plan):
    frame = panel()
    is_high = frame["sales"] > 150
    return frame.assign(sales=np.where(is_high, "high", "low"), plan=plan(is_high, frame["offer"]))


def test_numbers_are_passed_on_and_hidden_from_the_others(tmp_path):
    frame = panel().assign(plan=lambda table: table["sales"] + 1)
    test = planned(tmp_path, frame)
    found = test.predictions("planner")
    np.testing.assert_array_equal(found.predicted, frame["plan"][found.row])
    assert "plan" not in test.dataset.schema.sources

    without, schema, models = frame.drop(columns="plan"), test.dataset.schema, test.config.models
    assert len(read_to_predict(without, schema, models["linear"], ReadOptions()).X) == len(frame)
    for data, cause in ((without, "lacks 1 column"), (frame.assign(plan=np.nan), "no prediction")):
        with pytest.raises(InputError, match=cause):
            read_to_predict(data, schema, models["planner"], ReadOptions())


def test_classes_are_passed_on_however_they_are_spelled(tmp_path):
    test = planned(tmp_path, with_classes(lambda is_high, offer: np.where(offer, "HIGH", "low")))
    found = test.predictions("planner")
    np.testing.assert_array_equal(found.predicted, 1 - panel()["offer"][found.row])
    assert found.score_kind == "score"


def test_probabilities_are_those_of_the_positive_class_and_take_a_threshold(tmp_path):
    frame = with_classes(lambda is_high, offer: 0.1 + 0.5 * is_high + 0.2 * offer)
    test = planned(tmp_path, frame)
    found = test.predictions("planner")
    np.testing.assert_array_equal(found.scores[:, 0], frame["plan"][found.row])
    np.testing.assert_array_equal(found.predicted, test.dataset.rows.y[found.row])
    assert any("probability of 'high'" in check.message for check in test.dataset.checks)

    found = planned(tmp_path, frame, PLANNER | {"threshold": 0.2}).predictions("planner")
    np.testing.assert_array_equal(found.predicted == 0, frame["plan"][found.row] >= 0.2)
    found = planned(tmp_path, frame, PLANNER | {"calibrate": "sigmoid"}).predictions("planner")
    np.testing.assert_array_equal(found.predicted, test.dataset.rows.y[found.row])


def test_a_plan_may_be_empty_only_in_rows_that_are_not_tested(tmp_path):
    frame = panel().assign(plan=lambda table: table["sales"].where(table.index >= 180))

    def check(folds):
        resampling = {"folds": folds, "period": "20d"}
        test = Backtest(tmp_path, frame, None, {"planner": PLANNER}, resampling=resampling)
        check_prediction_columns("p", test.config.models["planner"], test.problem, [test.split])

    check(3)
    with pytest.raises(InputError, match="empty in 60 tested rows, first in row 120"):
        check(4)


def test_what_cannot_work_is_refused(tmp_path):
    with pytest.raises(InputError, match="It needs numbers"):
        planned(tmp_path, panel().assign(plan="soon"))
    with pytest.raises(InputError, match="It needs the classes 'high'"):
        planned(tmp_path, with_classes(lambda is_high, offer: 7 * offer))
    for settings, cause in (({"params": {}}, "Name the column"), ({"steps": "pca"}, "`steps`")):
        with pytest.raises(InputError, match=cause):
            check_model("planner", ModelConfig(**PLANNER | settings))
    test = planned(tmp_path, panel().assign(plans=1))
    assert "Did you mean 'plans'" in unsuited(test.config.models["planner"], test.problem)
    assert "needs the dataset's `forecast`" in unsuited(ModelConfig(learner="naive"), test.problem)
