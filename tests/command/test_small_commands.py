import json

import pytest
from project import table
from typer.testing import CliRunner

from foldwise import InputError
from foldwise.cli.app import app, run_app
from foldwise.config.load import Overrides, load_config
from foldwise.fit import LEARNERS, STEPS
from foldwise.score import METRICS


def invoke(*arguments):
    return CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False).stdout


def test_interval_prints_the_exact_binomial_as_json():
    found = json.loads(invoke("interval", 267, 334, "--json"))
    expected = {"estimate": 267 / 334, "lower": 0.7523801, "upper": 0.841022}
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=1e-7)


def test_size_gives_rows_whose_interval_is_within_the_margin():
    rows = json.loads(invoke("size", "--accuracy", 0.8, "--margin", 0.02, "--json"))["rows"]
    found = json.loads(invoke("interval", round(0.8 * rows), rows, "--json"))
    assert found["upper"] - found["lower"] == pytest.approx(0.04, abs=1e-4)


def test_list_shows_every_name():
    shown = {line.split()[0] for line in invoke("list").splitlines() if line.startswith("  ")}
    assert {*LEARNERS, *STEPS, *METRICS} <= shown


def test_init_writes_a_config_that_loads_and_overwrites_nothing(tmp_path):
    data, config = tmp_path / "my: data #1.csv", tmp_path / "configs" / "c.yaml"
    table().rename(columns={"y": "yes: {no}"}).to_csv(data, index=False)

    invoke("init", data, "--out", config)

    [dataset] = load_config(config, Overrides()).datasets.values()
    assert (dataset.path, dataset.target) == (str(data), "yes: {no}")
    with pytest.raises(InputError, match="exists already"):
        invoke("init", data, "--out", config)
    with pytest.raises(InputError, match="no column 'z'"):
        invoke("init", data, "--target", "z", "--out", tmp_path / "other.yaml")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["status", "x" * 300], "File name too long"), (["run", "cut.yaml"], "Save it as UTF-8")],
)
def test_a_bad_path_or_config_ends_in_a_message(arguments, message, tmp_path, monkeypatch, capsys):
    (tmp_path / "cut.yaml").write_bytes("a: 1".encode("utf-16")[:-1])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["foldwise", *arguments])
    with pytest.raises(SystemExit):
        run_app()
    assert message in capsys.readouterr().err
