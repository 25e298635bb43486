"""Models that need different versions of one package, in one run."""

import shutil
import site
import sys
import venv
import zipfile
from importlib import metadata

import pytest
import yaml
from packaging.requirements import Requirement
from project import Project, table

import foldwise
from foldwise.plan.environment import NEEDED

LEARNER = """
import toy
from own_learners import Counting


class Versioned(Counting):
    def fit(self, X, y):
        self.tag = f"{self.tag.split('@')[0]}@{toy.VERSION}"
        return super().fit(X, y)
"""
ONE_REPEAT = {"folds": 2, "repeats": 1}


def toy_files(version):
    """To spare a download, the package also lends the libraries of the tests' environment."""
    info = f"toy-{version}.dist-info"
    return {
        "toy.py": f"VERSION = {version}\n",
        "toy.pth": "\n".join(site.getsitepackages() + [p for p in sys.path if "-packages" in p]),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: toy\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }


def make_environment(folder, version):
    venv.create(folder, clear=True, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    for name, text in toy_files(version).items() if version else ():
        (packages / name).parent.mkdir(exist_ok=True)
        (packages / name).write_text(text)


def project_with(folder, **environments):
    models = {
        name: {"learner": "versioned.Versioned", "params": {"tag": name}, "environment": given}
        for name, given in environments.items()
    }
    project = Project.create(folder, models=models, resampling=ONE_REPEAT, finalize="all")
    (folder / "versioned.py").write_text(LEARNER)
    make_environment(folder / "old", 1)
    return project


@pytest.mark.skipif(not shutil.which("conda"), reason="needs conda")
def test_each_model_is_fitted_in_its_environment_and_follows_only_that(tmp_path):
    project = project_with(tmp_path, a="old", b="new.yaml")
    with zipfile.ZipFile(wheel := tmp_path / "toy-2-py3-none-any.whl", "w") as archive:
        for name, text in toy_files(2).items():
            archive.writestr(name, text)
    python = f"python={sys.version_info.major}.{sys.version_info.minor}"
    needs = [python, "pip", {"pip": [str(wheel)]}]
    conda_file = {"channels": ["conda-forge"], "dependencies": needs}
    (tmp_path / "new.yaml").write_text(yaml.safe_dump(conda_file))

    assert "Fitting a, b" in project.run("--dry-run").stdout
    assert "Building the environment of b" in project.run("--cores", "1").stdout

    assert project.take_fits() == {"a@1 3": 2 + 1, "b@2 3": 2 + 1}
    results = foldwise.load(project.out)
    assert {name: found["toy"] for name, found in results.run["environments"].items()} == {
        "a": "1",
        "b": "2",
    }
    assert "toy" not in results.run["versions"]
    assert results.final_models["path"].notna().all()
    pinned = yaml.safe_load((project.out / "environment" / "b.yaml").read_text())
    assert pinned["channels"] == conda_file["channels"]
    assert any(str(pin).startswith(python) for pin in pinned["dependencies"])
    assert "toy==2" in pinned["dependencies"][-1]["pip"]

    make_environment(tmp_path / "old", 3)
    assert "Building the environment" not in project.snakemake().stderr
    assert project.take_fits() == {"a@3 3": 2 + 1}


def test_an_environment_is_checked_before_any_fit(tmp_path):
    project = project_with(tmp_path, a="old", b="bare")
    assert "neither a conda file" in project.run(status=2).stderr
    make_environment(tmp_path / "bare", None)
    assert "lacks numpy, scipy" in project.run(status=2).stderr
    make_environment(tmp_path / "bare", 2)
    next(tmp_path.glob("bare/lib/*/site-packages/toy.py")).unlink()
    told = project.run(status=2).stderr
    assert "toy" in told and "models.b" in told and "models.a" not in told
    assert project.take_fits() == {}


def test_an_environment_needs_just_the_listed_packages(tmp_path):
    tuned = {"learner": "tree", "environment": "least", "tune": {"grid": {"max_depth": [1, 2]}}}
    settings = {"resampling": ONE_REPEAT, "finalize": "best", "importance": True}
    project = Project.create(tmp_path, models={"tuned": tuned}, **settings)
    make_environment(tmp_path / "least", None)
    [packages] = tmp_path.glob("least/lib/*/site-packages")
    waiting = list(NEEDED)
    while waiting:
        library = metadata.distribution(waiting.pop())
        needs = map(Requirement, library.requires or [])
        waiting += [n.name for n in needs if not n.marker or n.marker.evaluate({"extra": ""})]
        for top in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(library.locate_file(top))

    project.run("--cores", "1")

    assert len(foldwise.load(project.out).final_model().predict(table())) == 60


def test_a_run_pins_the_packages_that_it_ran_with(tmp_path):
    project = Project.create(tmp_path, resampling=ONE_REPEAT)
    project.run("--cores", "1")
    pins = project.out / "environment" / "requirements.txt"
    for name in ("numpy", "scikit-learn", "snakemake"):
        assert f"\n{name}=={foldwise.load(project.out).run['versions'][name]}\n" in pins.read_text()
