import numpy as np
import pandas as pd
import pytest
import yaml
from project import FOLDWISE, run
from report_size import draw_all, simulate

from foldwise.report import write_report
from foldwise.results import Results

NAMES = ["<script>x</script>", "$a_b$", "50% & up", "_hidden", "a|b", "日本語 Ελληνικά"]
LONG = "a_model_with_a_name_that_goes_on_" * 4


@pytest.fixture
def names():
    return NAMES


@pytest.fixture
def reported(tmp_path):
    """Report on simulated predictions."""

    def report(datasets, models, folder="out", parts=1, **settings):
        settings.setdefault("resampling", {"folds": 4, "repeats": 2})
        results = simulate(tmp_path / folder, datasets, models, **settings)
        draw_all(results, parts)
        write_report(results.tables, results.run, results.out)
        return results

    return report


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """A real run in which classes, columns, models and datasets all have awkward names."""
    folder = tmp_path_factory.mktemp("awkward")
    random = np.random.default_rng(0)
    codes = np.arange(90) % len(NAMES)
    features = pd.DataFrame(random.normal(codes[:, None], size=(90, 6)), columns=NAMES).round(2)
    targets = {
        NAMES[0]: np.array(NAMES)[codes],
        NAMES[1]: np.array(NAMES)[codes // 3],
        NAMES[2]: codes + random.normal(size=90),
    }
    datasets = {}
    for n, (name, target) in enumerate(targets.items()):
        features.assign(**{"<b>$y$": target}).to_csv(folder / f"{n}.csv", index=False)
        datasets[name] = {"path": f"{n}.csv", "target": "<b>$y$"}
    models = {name: {"learner": "tree", "params": {"max_depth": 2}} for name in NAMES[:3]}
    models |= {
        NAMES[3]: {"learner": "linear", "steps": [{"correlation": {"k": 5}}]},
        NAMES[4]: {"learner": "knn", "tune": {"grid": {"n_neighbors": [3, 9]}}},
        NAMES[5]: {"learner": "knn", "params": {"n_neighbors": 1000}},  # fails
        LONG: {"learner": "naive_bayes"},  # is skipped on the regression
    }
    config = {
        "datasets": datasets,
        "models": models,
        "resampling": {"folds": 3, "repeats": 1},
        "finalize": "all",
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    run([*FOLDWISE, "run", "config.yaml", "--cores", "1"], folder, status=1)
    return Results(folder / "results")
