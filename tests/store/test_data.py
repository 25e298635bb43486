"""The stored arrays and splits come back as they were, and each large file is kept once."""

import os

import numpy as np
import pandas as pd
import pytest
from project import Project

from foldwise.domain import Check, Partition
from foldwise.files import link
from foldwise.given.arrays import Given, given_digest
from foldwise.store.data import StoredData, write_partitions
from foldwise.store.npz import map_npz, write_npz


@pytest.mark.parametrize("seed", range(5))
def test_arrays_are_mapped_aligned_and_numpy_reads_them_too(seed, tmp_path):
    random, arrays = np.random.default_rng(seed), {}
    for k, dtype in enumerate(["f8", "i1", "i8", "u1", "?", "f8"]):
        shape = random.integers(0, 9, random.integers(1, 4))
        arrays["é" + "a" * random.integers(70) + str(k)] = (
            (9 * random.random(shape)).astype(dtype).T
        )
    write_npz(path := tmp_path / "a.npz", arrays)

    with np.load(path) as by_numpy:
        for name, mapped in map_npz(path).items():
            np.testing.assert_array_equal(mapped, arrays[name], strict=True)
            np.testing.assert_array_equal(by_numpy[name], arrays.pop(name), strict=True)
            assert mapped.ctypes.data % 64 == 0 or not mapped.size
            assert not mapped.flags.writeable
    assert not arrays


@pytest.mark.parametrize("n", [3, 127, 128, 129, 32768])
def test_splits_keep_their_values_in_narrow_integers(n, tmp_path):
    one_out = Partition(np.arange(n), np.full(n, n))
    ordered = Partition(np.arange(n) % 2 - 1, np.zeros(n, int), [np.arange(n)[::-1]])
    write_partitions(tmp_path, {"main": [one_out, ordered]})

    first, second = StoredData(tmp_path, {}, {}).partitions("main")

    assert (list(first.test_fold), set(first.first_train)) == (list(range(n)), {n})
    assert first.trains is None
    assert list(second.test_fold) == list(ordered.test_fold)
    assert list(second.train(0)) == list(range(n))[::-1]


def test_fits_depend_on_the_given_data_and_splits_and_not_on_messages(tmp_path):
    def digest(X=(1, 2), folds=(0, 1), message="a"):
        splits = [Partition(np.array(folds), np.zeros(2, int))]
        given = Given(np.zeros(2), partitions=splits, checks=[Check("c", None, message)])
        (tmp_path / "given").write_bytes(given.pickled_with(X, {}))
        return given_digest(tmp_path / "given")

    assert digest() == digest(message="b")
    assert len({digest(), digest(X=(1, 3)), digest(folds=(1, 0))}) == 3


def test_a_link_is_a_copy_where_the_file_system_has_none(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    (tmp_path / "a").write_text("new")
    (tmp_path / "b").write_text("old")
    monkeypatch.setattr(os, "link", refuse)
    link(tmp_path / "a", tmp_path / "b")
    assert (tmp_path / "b").read_text() == "new"
    assert not (tmp_path / "b").samefile(tmp_path / "a")


def test_the_data_is_kept_once_and_an_edit_of_the_published_table_spoils_nothing(tmp_path):
    project = Project.create(tmp_path, models=["naive_bayes"], finalize="best")
    project.run("--cores", "1")
    project.run("--cores", "1", "--seed", "5")
    [table], [arrays] = project.out.glob("data/*"), project.out.glob("models/*/*.npz")
    folders = list(project.out.glob("work/data/*"))
    assert len(folders) == 2
    for folder in folders:
        assert table.samefile(folder / "table.parquet")
        assert arrays.samefile(folder / arrays.name)

    before = pd.read_parquet(table)
    before.head(3).to_parquet(table)
    project.run("--cores", "1")
    pd.testing.assert_frame_equal(pd.read_parquet(table), before)
