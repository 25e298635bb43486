import pandas as pd
import pytest
import yaml
from project import BIN, run, table

import foldwise

pytest.importorskip("lightgbm")
pytest.importorskip("optuna")


def test_a_tuned_booster_is_saved_and_only_the_search_with_another_aim_is_warned_of(tmp_path):
    table().to_csv(tmp_path / "data.csv", index=False)
    config = {
        "datasets": {"data": {"path": "data.csv", "target": "y"}},
        "resampling": {"folds": 2, "repeats": 1},
        "metrics": ["roc_auc"],
        "models": {
            "lightgbm": {"tune": {"search": "default", "trials": 2}},
            "knn": {"tune": {"grid": {"n_neighbors": [1, 3]}}},
        },
        "finalize": "all",
    }
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))

    shown = run([BIN / "foldwise", "run", "config.yaml", "--cores", "1"], tmp_path).stdout

    assert "knn is tuned for accuracy, but the primary metric is roc_auc" in shown
    checks = pd.read_csv(tmp_path / "results" / "tables" / "checks.csv")
    assert list(checks["check"]).count("tuning_metric") == 1
    model = foldwise.load_model(tmp_path / "results" / "models" / "data" / "lightgbm.skops")
    assert len(model.predict(table())) == len(table())
