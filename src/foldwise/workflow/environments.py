"""Models' own environments: deploying their conda files, and a fork server in each."""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from foldwise.config.run import Config
from foldwise.errors import InputError
from foldwise.plan.environment import Environment, deployment_note, environment_of, python_of
from foldwise.store.folder import Folder
from foldwise.workflow.location import DEPLOYMENT_SNAKEFILE
from foldwise.workflow.warm import OTHER_SERVERS, ForkServer

_LOG_LINES_SHOWN = 15
_starting = threading.Lock()


def deploy(config: Config, tell: Callable[[str], None]) -> bool:
    """Before the plan, whose fingerprints hold the versions. Returns whether any was built."""
    folder, has_built = Folder(Path(str(config.out))), False
    for name, model in config.models.items():
        if model.environment and not environment_of(model.environment, folder, name).folder:
            tell(f"Building the environment of {name} from {model.environment}.")
            _deploy(Path(model.environment), folder, f"(models.{name}.environment)")
            has_built = True
    return has_built


def server_of(environment: Environment) -> ForkServer:
    folder = str(environment.folder)
    variables = {
        "PATH": f"{folder}/bin{os.pathsep}{os.environ.get('PATH', '')}",
        "CONDA_PREFIX" if Path(folder, "conda-meta").is_dir() else "VIRTUAL_ENV": folder,
        "PYTHONPATH": "",  # nothing of the main environment is to stand in for its packages
        "PYTHONNOUSERSITE": "1",
    }
    with _starting:
        if folder not in OTHER_SERVERS:
            OTHER_SERVERS[folder] = ForkServer(str(python_of(Path(folder))), variables)
        return OTHER_SERVERS[folder]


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
    with note.with_suffix(".log").open("w+") as log:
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
            told = [line for line in log.read().splitlines() if line.strip()][-_LOG_LINES_SHOWN:]
            raise InputError(f"conda could not build {conda_file}. See {log.name} {where}", *told)
    if not python_of(Path(note.read_text().strip())).exists():
        raise InputError(f"{conda_file} has no Python. Add python to its dependencies. {where}")
