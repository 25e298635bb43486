import json
from pathlib import Path

import pytest
from hypothesis import given, strategies
from support import ROOT

from foldwise import InputError, limits
from foldwise.config.load import Overrides, load_config
from foldwise.config.resolve import resolve
from foldwise.config.run import Config

IRIS = "datasets: {iris: {builtin: iris}}\n"


def load(folder, text, encoding="utf-8", **overrides):
    (folder / "c.yaml").write_bytes(text.encode(encoding))
    return load_config(folder / "c.yaml", Overrides(**overrides))


def test_the_stored_schema_is_the_configs_own():
    stored = json.loads((ROOT / "config" / "config.schema.json").read_text())
    assert stored == Config.model_json_schema(), "run: foldwise schema > config/config.schema.json"


def test_defaults(tmp_path):
    config = load(tmp_path, IRIS)
    assert list(config.models) == ["forest", "knn", "linear", "naive_bayes", "tree", "baseline"]
    assert config.datasets["iris"].resampling.model_dump(
        include={"scheme", "folds", "repeats"}
    ) == {
        "scheme": "kfold",
        "folds": 10,
        "repeats": 10,
    }
    assert config.out == str(Path.cwd() / "results")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (IRIS + "resampling: {fold: 3}", "Did you mean 'folds'? (resampling)"),
        (IRIS + "modles: [tree]", "Did you mean 'models'?"),
        (IRIS + "models: {a: {tune: {grd: {}}}}", "Did you mean 'grid'? (models.a.tune)"),
        (IRIS + "resampling: {folds: 1}", "not '1'. (resampling.folds)"),
        (IRIS + "comparison: {confidence: 95}", "(comparison.confidence)"),
        (IRIS + "models: {baseline: {learner: tree}}", "Rename"),
        (IRIS + "models: {tree: {}, Tree: {learner: knn}}", "case aside"),
        (IRIS + "models:\n  a: {}\n  a: {}", "line 4: 'a' appears twice"),
        (IRIS + "models:\n\ttree: {}", "line 3"),
        (IRIS + "models: [select]", "List the models"),
        ("datasets: {d: {path: 'none/*.csv'}}", "No file matches"),
        ("datasets: {d: {target: y}}", "Give either `path` or `builtin`"),
        ("seed: 1", "required. (datasets)"),
        ("", "holds no settings"),
        ("datasets: {d: d.csv}", "Write `key: value` entries here, not 'd.csv'. (datasets.d)"),
        (IRIS + "models: {knn: {params: {p: !!set {a}}}}", "line 2"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a: " + "[" * 5000, "nested past the limit"),
        ("a: &a [*a]", "nested past the limit"),
        ("#" * (limits.CONFIG_BYTES + 1), "over the limit"),
        (
            "a0: &a0 [1]\n"
            + "".join(f"a{k + 1}: &a{k + 1} [{f'*a{k},' * 9}]\n" for k in range(12)),
            "over the limit",
        ),
    ],
    ids=range(21),
)
def test_a_bad_config_names_its_cause(tmp_path, text, message):
    with pytest.raises(InputError) as error:
        load(tmp_path, text)
    assert message in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_and_numbers_mean_what_was_typed(tmp_path, encoding):
    text = (
        "datasets:\r\n  2024: {path: d.csv, target: año,\r\n"
        "    positive: yes, drop: [01, NO, None, 1.50]}\r\n"
        "models: {svm: {params: {C: 1e-3, class_weight: None, shrinking: no}}}\r\n"
    )
    config = load(tmp_path, text, encoding)
    dataset = config.datasets["2024"]
    assert (dataset.target, dataset.positive) == ("año", "yes")
    assert dataset.drop == ["01", "NO", "None", "1.50"]
    assert dataset.path == str(tmp_path / "d.csv")
    assert config.models["svm"].params == {"C": 0.001, "class_weight": None, "shrinking": False}


def test_each_dataset_has_its_own_scheme(tmp_path):
    text = """
datasets:
  plain: {path: a.csv, resampling: {repeats: 2}}
  timed: {path: a.csv, time: day}
  shuffled: {path: a.csv, time: day, resampling: {scheme: kfold}}
  given: {path: a.csv, test_path: b.csv}
resampling: {folds: 4}
"""
    found = {name: d.resampling for name, d in load(tmp_path, text).datasets.items()}
    assert {name: r.scheme for name, r in found.items()} == {
        "plain": "kfold",
        "timed": "temporal",
        "shuffled": "kfold",
        "given": "predefined",
    }
    assert (found["plain"].folds, found["plain"].repeats) == (4, 2)


def test_a_glob_names_a_dataset_per_file(tmp_path):
    folder = tmp_path / "[2024]"
    for name in ("x/a.csv", "x/b.csv.gz", "y/a.csv", "odd[1].csv"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    config = load(folder, "datasets: {all: {path: '*/*.csv*'}, odd: {path: 'odd[1].csv'}}")
    assert list(config.datasets) == ["b", "odd", "x-a.csv", "y-a.csv"]


def test_options_win_over_the_config(tmp_path):
    text = (
        "datasets: {d: {path: d.csv, resampling: {folds: 3}}}\nmodels: {k: {learner: knn}, tree: }"
    )
    config = load(
        tmp_path, text, resampling={"folds": 5}, models=["k", "svm"], dataset={"target": "y"}
    )
    assert config.datasets["d"].resampling.folds == 5
    assert config.datasets["d"].target == "y"
    assert [model.learner for model in config.models.values()] == ["knn", "svm", "baseline"]


def test_select_follows_the_models_that_it_names(tmp_path):
    config = load(tmp_path, IRIS + "models: {select: , k: {learner: knn, params: {p: 1}}, tree: }")
    candidates = config.models["select"].candidates
    assert {name: model.params for name, model in candidates.items()} == {"k": {"p": 1}, "tree": {}}
    assert resolve(config.model_dump(), tmp_path).model_dump() == config.model_dump()


KEYS = strategies.sampled_from(
    [*Config.model_fields, "path", "learner", "select", "steps", "params", "tune", "grid", "a"]
)
VALUES = strategies.recursive(
    strategies.none() | strategies.integers() | strategies.booleans() | KEYS,
    lambda inner: (
        strategies.lists(inner, max_size=2) | strategies.dictionaries(KEYS, inner, max_size=3)
    ),
)


@given(strategies.dictionaries(KEYS, VALUES, max_size=2))
def test_any_settings_give_a_config_that_resolves_to_itself_or_a_clear_error(settings):
    try:
        config = resolve({"datasets": {"d": {"builtin": "iris"}}} | settings, Path("/data"))
    except InputError as error:
        assert error.problems
    else:
        assert resolve(config.model_dump(), Path("/other")).model_dump() == config.model_dump()


def test_picking_select_keeps_its_candidates_settings_and_drop_adds(tmp_path):
    text = "datasets: {d: {path: ~d.csv, drop: leak}}\nmodels: {select: , knn: {params: {p: 1}}}"
    config = load(tmp_path, text, models=["select"], dataset={"drop": ["age"]})
    assert list(config.models) == ["select", "baseline"]
    assert config.models["select"].candidates["knn"].params == {"p": 1}
    assert config.datasets["d"].drop == ["leak", "age"]
    assert config.datasets["d"].path == str(tmp_path / "~d.csv")


@pytest.mark.parametrize(
    ("given", "scheme"), [("test_size: 0.2", "holdout"), ("test_size: 0.2, folds: 5", "kfold")]
)
def test_a_lone_test_size_means_a_holdout(tmp_path, given, scheme):
    config = load(tmp_path, f"{IRIS}resampling: {{{given}}}")
    assert config.datasets["iris"].resampling.scheme == scheme


def test_listed_spellings_stay_text_and_header_is_no_row_number(tmp_path):
    text = "datasets: {d: {path: d.csv, read: {missing: [null], not_missing: [None, no]}}}"
    read = load(tmp_path, text).datasets["d"].read
    assert (read.missing, read.not_missing) == (["null"], ["None", "no"])
    with pytest.raises(InputError, match="Write true or false"):
        load(tmp_path, "datasets: {d: {path: d.csv, read: {header: 0}}}")
