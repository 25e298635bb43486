import math

import pytest

from foldwise import InputError
from foldwise.config.model import ModelConfig
from foldwise.config.resolve import resolve
from foldwise.plan.clean import free_unused
from foldwise.plan.code import user_code
from foldwise.plan.cut import freeze, make_plan
from foldwise.plan.frozen import Run
from foldwise.plan.names import refuse_unknown_names
from foldwise.plan.survey import survey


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
