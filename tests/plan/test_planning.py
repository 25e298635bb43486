import math

import pytest

from foldwise import InputError
from foldwise.config.model import ModelConfig
from foldwise.config.resolve import resolve
from foldwise.plan.clean import free_unused
from foldwise.plan.code import user_code
from foldwise.plan.frozen import Run
from foldwise.plan.job_shares import freeze, make_plan
from foldwise.plan.names import refuse_unknown_names
from foldwise.plan.stored_work import survey
from foldwise.store.lock import claim


def config_in(folder, **settings):
    return resolve({"datasets": {"d": {"builtin": "iris"}}, "out": "out"} | settings, folder)


def test_jobs_see_the_config_as_it_was_given(tmp_path):
    params = {"C": math.inf, "tol": 1e-300, "text": "é😀", "whole": 1.0}
    found = survey(config_in(tmp_path, models={"linear": {"params": params}}))
    run = make_plan(found, cores=2, on_cluster=False)
    freeze(found, run)
    assert repr(Run.load(run.folder, run.plan.id).config.models["linear"].params) == repr(params)


@pytest.mark.parametrize("path", ["package.module.Mine", "package.module:Mine"])
def test_own_code_is_followed_through_packages_and_relative_imports(tmp_path, path):
    sources = {"__init__": "", "module": "from .helper import x", "helper": "x = 1", "unused": ""}
    (tmp_path / "package").mkdir()
    for name, text in sources.items():
        (tmp_path / "package" / f"{name}.py").write_text(text)
    files = user_code(ModelConfig(learner=path), [str(tmp_path)]).files
    assert set(files) == {str(tmp_path / "package" / f"{name}.py") for name in list(sources)[:3]}


def test_own_code_is_followed_into_a_folder_that_it_puts_on_the_path(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "helper.py").write_text("x = 1")
    (tmp_path / "mine.py").write_text("import sys\nsys.path.insert(0, 'lib')\nimport helper")
    found = user_code(ModelConfig(learner="mine.Mine"), [str(tmp_path)])
    assert list(found.sources) == ["helper", "mine"]


def test_two_modules_that_swap_their_code_are_a_change(tmp_path):
    (tmp_path / "mine.py").write_text("import a, b")
    keys = set()
    for first, second in ("ab", "ba"):
        (tmp_path / f"{first}.py").write_text("x = 1")
        (tmp_path / f"{second}.py").write_text("x = 2")
        keys.add(user_code(ModelConfig(learner="mine.Mine"), [str(tmp_path)]).key)
    assert len(keys) == 2


def test_a_folder_whose_lock_was_deleted_is_still_ours(tmp_path):
    found = survey(config_in(tmp_path))
    claim(found.folder)
    freeze(found, make_plan(found, cores=2, on_cluster=False))
    found.folder.lock.unlink()
    claim(found.folder)
    assert found.folder.lock.exists()


@pytest.mark.parametrize(
    ("per_job", "on_cluster", "jobs"), [(1, False, 100), ("auto", False, 2), ("auto", True, 10)]
)
def test_a_10_by_10_forest_is_cut_into_jobs(tmp_path, per_job, on_cluster, jobs):
    found = survey(config_in(tmp_path, resampling={"folds_per_job": per_job}))
    cuts = make_plan(found, cores=2, on_cluster=on_cluster).plan.jobs["d"]
    assert len(cuts["forest"].pending) == jobs
    assert cuts["forest"].priority == max(cut.priority for cut in cuts.values())
    assert not on_cluster or sum(len(cut.pending) for cut in cuts.values()) <= 20


def test_a_dry_run_finds_unknown_files_and_names(tmp_path):
    config = config_in(
        tmp_path, datasets={"d": {"path": "no.csv"}}, models={"tre": {"steps": ["pcaa"]}}
    )
    with pytest.raises(InputError) as error:
        refuse_unknown_names(config)
    assert all(cause in str(error.value) for cause in ("no.csv", "'tree'", "'pca'"))


def test_clean_refuses_a_mistyped_folder(tmp_path):
    with pytest.raises(InputError, match="neither"):
        free_unused(tmp_path / "reslts", None, everything=True, dry_run=False)
