"""The Markdown and LaTeX tables, and the methods text."""

import html
import re
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report_size import Data, Model, models_of

from foldwise.config.comparison import Comparison
from foldwise.config.model import ModelConfig
from foldwise.report.formatting import ADJUSTMENTS, TESTS
from foldwise.report.model_descriptions import describe_model, describe_preprocessing
from foldwise.report.table import Table, as_latex, latex_text, markdown_text

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read(results, name):
    return (results.out / name).read_text("utf-8")


def markdown_rows(text):
    rows = re.findall(r"<tr>(.*?)</tr>", MARKDOWN.render(text), re.DOTALL)
    return [
        [html.unescape(re.sub("<.*?>", "", cell)) for cell in row.strip().splitlines()]
        for row in rows
    ]


def test_names_are_escaped_in_latex(awkward):
    written = read(awkward, "tables/leaderboard.tex")
    for escaped in (
        r"\textless{}script\textgreater{}x\textless{}/script\textgreater{}",
        r"\$a\_b\$",
        r"50\% \& up",
        r"\_hidden",
        r"a\textbar{}b",
    ):
        assert escaped in written
    for path in awkward.out.glob("tables/*.tex"):
        assert not re.search(r"(?<!\\)[%_#]|[<>|]", path.read_text("utf-8"))


def test_latex_commands_and_ligatures_stay_text():
    assert latex_text("\\input{x}") == r"\textbackslash{}input\{x\}"
    assert latex_text("[a]--b~^\n") == r"{[}a{]}-{}-b\textasciitilde{}\textasciicircum{} "


def test_names_survive_markdown(awkward, names):
    assert set(names[:5]) <= {
        row[0] for row in markdown_rows(read(awkward, "tables/leaderboard.md"))
    }
    assert "<script" not in MARKDOWN.render(read(awkward, "methods.md"))


@given(st.text("a_*`[]()<>&;#!|\\~$é ", min_size=1).map(str.strip))
def test_any_text_survives_a_markdown_table(text):
    assert markdown_rows(f"| {markdown_text(text)} | b |\n|-|-|") == [[text, "b"]]


@pytest.mark.parametrize("classes", [("no", "yes"), None])
def test_a_pair_reads_the_same_from_either_side(reported, classes):
    results = reported({"d": Data(300, classes)}, {"a_weak": Model(1.8), "strong": Model(0.5)})
    metric = results.datasets["metric"].item()
    stored = results.comparisons[results.comparisons["metric"] == metric].iloc[0]
    assert (stored["model_a"], stored["winner"]) == ("a_weak", "strong")
    header, first, *_ = markdown_rows(read(results, "tables/comparisons.md"))
    shown = dict(zip(header, first, strict=True))
    assert (shown["A"], shown["B"], shown["Finding"].split()) == (
        "strong",
        "a_weak",
        ["A", "ahead"],
    )
    assert (shown["A better (chance)"], shown["B better (chance)"]) == (">99%", "<1%")
    numbers = re.findall(r"-?[\d.]+", shown["A − B (95% interval)"].replace("−", "-"))
    expected = [-stored[column] for column in ("difference", "upper", "lower")]
    assert [float(number) for number in numbers[:3]] == pytest.approx(expected, abs=0.00051)


def test_wins_across_datasets_belong_to_a(reported):
    models = {"a_weak": Model(3), "strong": Model(0.3)}
    results = reported({n: Data(60) for n in "def"}, models, resampling={"folds": 2, "repeats": 1})
    rows = markdown_rows(read(results, "tables/ranks.md"))
    assert ["strong", "a_weak", "undecided", "3", "0", "0"] in [row[:6] for row in rows]


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        (
            {"seed": 7},
            ["2 repeats of 4-fold cross-validation, stratified", "seed 7", "Holm", "resampled t"],
            ["McNemar", "bootstrap", "Friedman", "learning curves"],
        ),
        (
            {
                "resampling": {
                    "scheme": "holdout",
                    "repeats": 1,
                    "test_size": 0.25,
                    "stratify": False,
                }
            },
            ["holding out 25% of the rows", "McNemar", "DeLong's test (for ROC AUC)", "Clopper"],
            ["stratified", "Nadeau", "means over the splits"],
        ),
        (
            {"resampling": {"scheme": "loo"}},
            ["leave-one-out", "majority class of all rows", "approximate"],
            ["stratified", "repeats of"],
        ),
        (
            {"comparison": {"test": "conservative_z", "adjust": "none", "confidence": 0.9}},
            ["conservative Z test", "90% intervals", "level 0.1.", "Neither p-values"],
            ["Holm", "corrected"],
        ),
    ],
)
def test_methods_say_what_was_run(reported, settings, said, unsaid):
    results = reported({"d": Data(40)}, models_of(2), **settings)
    methods = read(results, "methods.md")
    assert [words for words in said if words not in methods] == []
    assert [words for words in unsaid if words in methods] == []
    assert f"scikit-learn {results.run['versions']['scikit-learn']}" in methods


def test_every_test_and_adjustment_has_a_name():
    fields = Comparison.model_fields
    assert set(get_args(fields["test"].annotation)) == {"auto", *TESTS}
    assert set(get_args(fields["adjust"].annotation)) == {"none", *ADJUSTMENTS}


def test_a_model_is_described_in_full():
    model = ModelConfig(
        learner="knn",
        params={"weights": "distance"},
        steps=["wilson", {"pca": {"n_components": 3}}],
        tune={"random": {"n_neighbors": {"low": 1, "high": 30, "log": True}}, "trials": 5},
        calibrate="isotonic",
        threshold={"recall": 0.9},
    )
    assert describe_model(model, ["classification"]).split("; ") == [
        "scikit-learn's KNeighborsClassifier with weights=distance",
        "after the steps wilson, then pca with n_components=3",
        "tuned for accuracy in 3 inner folds by up to 5 random draws of n_neighbors from 1 to 30 "
        "on a log scale",
        "with isotonic calibration on inner folds",
        "with the threshold chosen for a recall of 0.9 in inner folds",
    ]


def test_preprocessing_follows_learners_and_steps():
    models = {
        "knn": ModelConfig(learner="knn"),
        "ranged": ModelConfig(learner="knn", steps=["minmax"]),
        "tree": ModelConfig(learner="tree"),
        "bayes": ModelConfig(learner="naive_bayes"),
        "rotated": ModelConfig(learner="naive_bayes", steps=["pca"]),
    }
    told = " ".join(describe_preprocessing(models))
    assert "features for knn, ranged, tree and rotated, any missing" in told
    assert "standardised for knn and rotated." in told
    assert "as they are to bayes." in told


def test_a_long_latex_table_is_cut_into_pages():
    written = as_latex(Table("Long", "", ["n"], rows=[[str(n)] for n in range(70)]))
    assert written.count(r"\begin{table}") == 3
    assert re.findall(r"^(\d+) ", written, re.MULTILINE) == [str(n) for n in range(70)]
