"""Building the conda environments that models name."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from foldwise.config.run import Config
from foldwise.errors import InputError
from foldwise.plan.environment import deployment_note, environment_of, python_of
from foldwise.store.folder import Folder
from foldwise.workflow.location import DEPLOYMENT_SNAKEFILE

_LOG_LINES_SHOWN = 15


def deploy(config: Config, log: Callable[[str], None]) -> bool:
    """Build those that are missing, and return whether there were any."""
    folder, has_built = Folder(Path(str(config.out))), False
    for name, model in config.models.items():
        if model.environment and not environment_of(model.environment, folder, name).folder:
            log(f"Building the environment of {name} from {model.environment}.")
            _deploy(Path(model.environment), folder, f"(models.{name}.environment)")
            has_built = True
    return has_built


def _deploy(conda_file: Path, folder: Folder, where: str) -> None:
    if not shutil.which("conda"):
        raise InputError(
            f"Snakemake needs the program conda to build {conda_file}. Install it (Miniforge has "
            f"it), or build the environment yourself and name its folder. {where}"
        )
    note = deployment_note(conda_file, folder)
    note.parent.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "snakemake", f"--snakefile={DEPLOYMENT_SNAKEFILE}"]
    command += ["--profile=none", "--workflow-profile=none", "--cores=1", "--nolock", "--forceall"]
    command += ["--software-deployment-method=conda", "--scheduler=greedy"]
    variables = {"FOLDWISE_CONDA_FILE": str(conda_file), "FOLDWISE_NOTE": note.name}
    with note.with_suffix(".log").open("w+", errors="replace") as log:
        built = subprocess.run(
            command,
            cwd=note.parent,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            check=False,
        )
        log.seek(0)
        if built.returncode:
            lines = [line for line in log.read().splitlines() if line.strip()][-_LOG_LINES_SHOWN:]
            raise InputError(f"conda could not build {conda_file}. See {log.name} {where}", *lines)
    if not python_of(Path(note.read_text("utf-8").strip())).exists():
        raise InputError(f"{conda_file} has no Python. Add python to its dependencies. {where}")
