import pandas as pd
from project import Project, counting

import foldwise


def test_a_file_of_predictions_is_a_model_like_any_other(tmp_path):
    project = Project.create(tmp_path, models={"a": counting("a")}, finalize="best")
    project.config["comparison"] = {"test": "calibrated_t"}
    project.run()
    made = foldwise.load(project.out).predictions("a")
    made.to_csv(tmp_path / "theirs.csv", index=False)
    project.config["models"]["theirs"] = {"predictions": "theirs.csv"}
    project.run()

    results = foldwise.load(project.out)
    estimates = results.metrics.pivot(index="metric", columns="model", values="estimate")
    pd.testing.assert_series_equal(estimates["theirs"], estimates["a"], check_names=False)
    pairs = results.comparisons.query("metric in ['accuracy', 'roc_auc']")
    has_file = (pairs["model_a"] == "theirs") | (pairs["model_b"] == "theirs")
    assert set(pairs[has_file]["test"]) == {"one_repeat_t"}
    assert set(pairs[~has_file]["test"]) == {"calibrated_t"}
    assert results.run["tests"] == {"three": "calibrated_t"}

    del project.config["models"]["a"]
    project.run()
    assert foldwise.load(project.out).final_models.empty
