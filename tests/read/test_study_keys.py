"""Weights, costs, subgroups, text, time values and labelled new data."""

import numpy as np
import pandas as pd
import pytest

from foldwise.config.dataset import DatasetConfig
from foldwise.config.resolve import validated
from foldwise.errors import InputError
from foldwise.read import read_labelled, read_like, text_of
from foldwise.read.costs import cost_matrix

STUDY = """x,w,sex,note,clinic,y
1,2,F,in pain,p,no
2,0.5,f,,p,yes
3,0,?,NA,q,no
4,1,M,007,q,yes
"""


def test_weights_are_a_role_and_not_a_feature(read):
    data = read(STUDY + "5,,M,,q,\n", weight="W")
    assert list(data.rows.weights) == [2, 0.5, 0, 1] and "w" not in data.schema.sources


@pytest.mark.parametrize(
    ("change", "config", "cause"),
    [
        (("0.5", "-1"), {"weight": "w"}, "negative in 1 row, down to -1"),
        (("0.5", ""), {"weight": "w"}, "empty in data row 2"),
        (("0.5", "inf"), {"weight": "w"}, "empty in data row 2"),
        ((",p,", ",q,"), {"weight": "clinic"}, "It needs numbers"),
        ((STUDY, "x,w,y\n1,0,a\n2,0,b\n"), {"weight": "w"}, "0 in every row"),
        (("", ""), {"subgroups": "sexx"}, "Did you mean 'sex'?"),
        (("", ""), {"subgroups": "y"}, "is the target"),
        (("", ""), {"costs": {"yes": {"noo": 5}}}, "no class 'noo'. Did you mean 'no'?"),
        (("", ""), {"costs": {"yes": {"no": 5, "NO": 4}}}, "given twice"),
        (("", ""), {"costs": {"1": {"2": 5}}, "target": "w"}, "`costs` is for classification"),
        (("", ""), {"text": "note", "drop": "note"}, "both text and drop"),
    ],
)
def test_a_bad_setting_names_its_cause_and_key(refusal, change, config, cause):
    message = refusal(STUDY.replace(*change), **config)
    assert cause in message and message.endswith(f"(datasets.d.{next(iter(config))})")


@pytest.mark.parametrize("cost", [-1, float("inf"), "high"])
def test_a_cost_is_a_finite_number_from_0(cost):
    with pytest.raises(InputError, match=r"\(costs\.a\.b\)"):
        validated(DatasetConfig, {"path": "t.csv", "costs": {"a": {"b": cost}}})


def test_costs_are_matched_to_the_classes():
    config = DatasetConfig(path="t.csv", costs={True: {False: 5, True: 0.5}})
    for classes in (("no", "yes"), ("0", "1"), ("FALSE", "TRUE")):
        assert cost_matrix(config.costs, classes).tolist() == [[0, 1], [5, 0.5]]


def test_external_files_are_named_by_their_stem_unless_told():
    assert DatasetConfig(path="t.csv", external="a/2024.csv").external == {"2024": "a/2024.csv"}
    assert DatasetConfig(path="t.csv", external={2024: "b.csv"}).external == {"2024": "b.csv"}


def test_subgroups_stay_features_and_keep_their_levels_when_dropped(read, write):
    np.testing.assert_array_equal(read(STUDY, subgroups="sex").X, read(STUDY).X)
    test = str(write(STUDY, "test.csv"))
    data = read(STUDY, subgroups=["SEX", "w"], drop=["sex", "w"], test_path=test)
    assert data.role_columns["subgroups"] == ["sex", "w"] and "sex" not in data.schema.sources
    assert list(data.frame["sex"].cat.codes) == [0, 0, -1, 1] * 2
    assert list(data.frame["w"]) == [2, 0.5, 0, 1] * 2


def test_text_stays_text_in_training_and_prediction(read, write):
    notes = ["in pain", "", "NA", "007"]
    data = read(STUDY, text="Note", test_path=str(write(STUDY, "test.csv")))
    assert list(data.text["note"]) == notes * 2 and "note" not in data.schema.sources
    frame, _, _ = read_like(write(STUDY.replace("note", "NOTE")), data.schema)
    assert list(text_of(frame, data.schema)["note"]) == notes
    with pytest.raises(InputError, match="needs: 'note'"):
        read_like(write(STUDY.replace("note", "other")), data.schema)
    alone = read("note,y\ngood one,a\nbad one,b\n", text="note")
    assert (
        alone.X.shape == read_like(write("note\nso, so\nfine\n"), alone.schema)[1].shape == (2, 0)
    )


@pytest.mark.parametrize(
    ("cells", "time", "name", "values"),
    [
        (["1970-01-03,01:00", "1970-01-02,00:00"], ["b", "a"], "time_seconds", [176400, 86400]),
        (["19700103,1", "19700102,1"], ["a"], "time_seconds", [172800, 86400]),
        (["2021,1", "2020,12"], ["a", "b"], "time_values", [2021, 2020]),
    ],
)
def test_times_keep_their_values(read, cells, time, name, values):
    roles = read(f"a,b,x,y\n{cells[0]},1,p\n{cells[1]},2,q\n", time=time).rows.roles
    assert roles.keys() == {"times", name} and list(roles[name]) == values


def test_labelled_data_is_read_as_in_training(read, write):
    data = read(STUDY, weight="w", group="clinic", drop="note")
    known = data.schema, data.rows.classes, data.rows.positive
    new = write("Y;W;sex;x;clinic\nYES;1,5;m;7;s\n;1;m;8;s\n;;;;\nyes;2;F;3;t\n", "new.csv")
    _, X, rows, checks = read_labelled(new, *known)
    np.testing.assert_array_equal(X, [[7, 1], [3, 0]])
    assert (list(rows.y), list(rows.weights), list(rows.groups)) == ([1, 1], [1.5, 2], [0, 1])
    assert (rows.classes, rows.positive) == known[1:]
    assert "missing_target" in [check.check for check in checks]

    frame = pd.DataFrame({"x": [1], "w": [1], "sex": ["F"], "y": ["no"]})
    assert read_labelled(frame, *known)[2].groups is None
    for changed, cause in [
        (frame.drop(columns="y"), "lacks the target column 'y'.*foldwise predict"),
        (frame.drop(columns="w"), "lacks the weight column 'w'"),
        (frame.drop(columns="x"), "needs: 'x'"),
        (frame.assign(y="maybe"), "'maybe' in data row 1"),
        (frame.assign(w=-1), "negative"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_labelled(changed, *known)


def test_labelled_data_for_regression(read):
    schema = read("x,y\n1,0.5\n2,1.5\n", read={"missing": -9}).schema
    rows = read_labelled(pd.DataFrame({"x": [1, 2, 2], "y": [3, -9, 1]}), schema, None, None)[2]
    assert (rows.task, list(rows.y)) == ("regression", [3, 1])
