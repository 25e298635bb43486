"""Targets, ids, groups, times, folds and test files."""

import numpy as np
import pytest

from foldwise.config.dataset import DatasetConfig
from foldwise.errors import InputError
from foldwise.read import read_dataset

VISITS = """Id,site,patient,day,hour,x,y
007,a,1,2020-01-02,09:00,0.5,bad
7,a,2,2020-01-01,18:00,1.5,good
8,b,1,2020-01-02,09:00,2.5,good
9,a,1,2020-01-01,10:00,3.5,good
"""


def test_columns_with_a_role_are_not_used_as_features(read):
    data = read(VISITS, target=" Y", id="id", group=["site", "patient"], time=["hour", "day"])
    assert (data.target, data.id, data.schema.sources) == ("y", "Id", ("x",))
    assert list(data.frame["Id"]) == ["007", "7", "8", "9"]
    assert list(data.rows.groups) == [0, 1, 2, 0]
    assert list(data.rows.times) == [2, 1, 2, 0]


def test_the_positive_class_is_the_rarer_unless_named(read):
    assert read(VISITS).rows.positive == 0
    assert read(VISITS, positive="GOOD").rows.positive == 1
    assert read("x,y\n1,0\n2,1\n").rows.positive == 1
    assert read("x,y\n1,no\n2,yes\n3,yes\n", positive=True).rows.positive == 1


def test_all_faults_are_told_together_with_their_keys(read):
    with pytest.raises(InputError) as caught:
        read(
            VISITS.replace("2.5", "") + "1,,1,,,1,bad\n", drop="sit", group="site", positive="baad"
        )
    assert [problem.rsplit(" ", 1)[1] for problem in caught.value.problems] == [
        "(datasets.d.drop)",
        "(datasets.d.group)",
        "(datasets.d.positive)",
    ]
    assert "t.csv has no column 'sit'. Did you mean 'site'?" in str(caught.value)


@pytest.mark.parametrize(
    ("content", "config", "cause", "key"),
    [
        (VISITS, {"target": None}, "perhaps 'y'. Its columns are 'Id', 'site'", "target"),
        (VISITS, {"task": "regression"}, "holds text such as 'bad'", "task"),
        (VISITS, {"target": "x", "positive": "1"}, "is for classification", "positive"),
        (VISITS, {"drop": "y"}, "is the target", "drop"),
        (VISITS, {"time": "site"}, "numbers, or dates", "time"),
        (VISITS, {"test_path": "/none/t.csv"}, "There is no file", "test_path"),
        (VISITS, {"path": None, "builtin": "irs"}, "Did you mean 'iris'?", "builtin"),
        ("x,y\n1,a\n2,a\n", {}, "a single class", "target"),
        ("x,y\n1,2.5\n2,2.5\n", {}, "2.5 in every row", "target"),
        ("x,y\n1,\n2,\n", {}, "empty in every row", "target"),
        ("x,y\n1,a\n2,b\n", {"drop": "x"}, "no columns left", "drop"),
        ("ab,AB,y\n1,2,a\n2,3,b\n", {"id": "Ab"}, "could mean 'ab', 'AB'", "id"),
        ("x,f,y\n1,1,a\n2,,b\n", {"fold": "f"}, "empty in data row 2", "fold"),
        ("x,f,y\n1,1,a\n2,1,b\n", {"fold": "f"}, "has only '1'", "fold"),
        ("x,f,y\n1,train,a\n2,val,b\n3,test,a\n", {"fold": "f"}, "just one value", "fold"),
    ],
)
def test_a_fault_names_its_cause_and_key(refusal, content, config, cause, key):
    message = refusal(content, **config)
    assert cause in message
    assert message.endswith(f"(datasets.d.{key})")


@pytest.mark.parametrize(
    ("cells", "folds"),
    [
        (["10", "2", "-1", "2"], [1, 0, -1, 0]),
        (["fold10", "fold2", "fold1", "fold2"], [2, 1, 0, 1]),
        (["Train", "test", "train", "TEST"], [-1, 0, -1, 0]),
    ],
)
def test_a_fold_column(read, cells, folds):
    rows = "".join(f"{i},{cell},{i % 2}\n" for i, cell in enumerate(cells))
    assert list(read("x,part,y\n" + rows, fold="part").rows.folds) == folds


def test_a_test_file_is_typed_like_the_training_file_and_appended(read, write, tmp_path):
    test = write("Y;c;x\nB;1;2,5\n;1;1\na;new;3\n", "test.csv")
    train = "x,c,note,y\n0.5,01,1,a\n1.5,02,2,b\n"
    data = read(train, test_path=str(test), categorical="c", drop="note")
    assert list(data.rows.folds) == [-1, -1, 0, 0]
    assert list(data.rows.y) == [0, 1, 1, 0]
    assert data.features[1].levels == ("01", "02", "new")
    np.testing.assert_array_equal(data.X, [[0.5, 0], [1.5, 1], [2.5, 0], [3, 2]])
    data.frame.to_parquet(tmp_path / "stored.parquet")


def test_a_test_file_needs_the_columns_and_the_classes(refusal, write):
    test = write("z,y\n1,a.\n2,b.\n", "test.csv")
    assert "Spell the classes alike" in refusal("x,y\n1,a\n2,b\n", test_path=str(test))
    assert "test.csv has no column 'x'" in refusal("x,y\n1,a.\n2,b.\n", test_path=str(test))


@pytest.mark.parametrize(
    ("name", "shape", "n_classes"),
    [
        ("iris", (150, 4), 3),
        ("wine", (178, 13), 3),
        ("breast_cancer", (569, 30), 2),
        ("digits", (1797, 64), 10),
        ("diabetes", (442, 10), 0),
    ],
)
def test_the_shipped_sets(name, shape, n_classes):
    data = read_dataset(name, DatasetConfig(builtin=name))
    assert (data.X.shape, len(data.rows.classes or ())) == (shape, n_classes)


@pytest.mark.parametrize("code", ["007", "12345678901234567891"])
def test_a_dropped_column_of_codes_keeps_its_digits(read, code):
    assert read(f"x,code,y\n1,{code},a\n2,5,b\n", drop="code").frame["code"][0] == code
