import pandas as pd
import pytest
from project import Project
from toy import edited_source

ENTRY = """
METRICS["toy"] = Metric(
    "twice the share of mistakes",
    lambda sample: 2 * sample.mean(sample.actual != sample.predicted),
    higher_is_better=False,
    range=(0, 2),
    title="Toy loss",
)
"""


def test_a_metric_is_one_entry_in_one_table(tmp_path):
    env = edited_source(tmp_path / "copy", "score/metrics.py", "", ENTRY)
    tuned = {"learner": "knn", "tune": {"grid": {"n_neighbors": [1, 9]}, "metric": "toy"}}
    models = {"linear": None, "tuned": tuned}
    project = Project.create(tmp_path / "project", models=models, metrics=["toy", "error"])
    project.run("--cores", "1", env=env)

    def table(name):
        return pd.read_parquet(project.out / "tables" / f"{name}.parquet")

    metrics = table("metrics").set_index(["metric", "model"])
    toy, error = metrics.loc["toy"], metrics.loc["error"]
    assert toy["estimate"].tolist() == pytest.approx((2 * error["estimate"]).tolist())
    assert (toy["lower"] < toy["upper"]).drop("baseline").all()
    assert table("leaderboard")["model"].tolist() == toy["estimate"].sort_values().index.tolist()
    assert table("comparisons").query("metric == 'toy'")["p_value"].notna().sum() == 3
    assert set(table("choices")["model"]) == {"tuned"}
    assert "Toy loss" in (project.out / "report.html").read_text()
