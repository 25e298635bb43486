"""The files from which a finished run's environments can be built again."""

import platform
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml

from foldwise.files import file_name, read_json, write_text
from foldwise.libraries import version
from foldwise.plan.environment import Environment, installed, version_in
from foldwise.plan.user_code.fingerprint import UserCode

FOLDER = "environment"


def write_environments(out: Path, user_code: Mapping[str, UserCode]) -> None:
    write_text(out / FOLDER / "requirements.txt", "".join(f"{line}\n" for line in _requirements()))
    for model, code in user_code.items():
        if code.environment:
            text = yaml.safe_dump(_conda_file(code.environment), sort_keys=False)
            write_text(out / FOLDER / f"{file_name(model)}.yaml", text)


def _requirements() -> Iterator[str]:
    yield f"# Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    yield f"# Install these, then foldwise {version('foldwise')} with: pip install --no-deps FOLDER"
    for name, metadata_folder in installed(sys.path).items():
        pin = f"{name}=={version_in(metadata_folder)}"
        if name != "foldwise":
            yield (
                pin
                if _is_from_an_index(metadata_folder)
                else f"# from a folder or URL of your own: {pin}"
            )


def _is_from_an_index(metadata_folder: Path) -> bool:
    """conda's packages name the folder in which they were built, but are on the index too."""
    installer = metadata_folder / "INSTALLER"
    is_condas = installer.is_file() and installer.read_text().strip() == "conda"
    return is_condas or not (metadata_folder / "direct_url.json").exists()


def _conda_file(environment: Environment) -> dict[str, list]:
    records = [
        read_json(p) for p in sorted(Path(str(environment.folder)).glob("conda-meta/*.json"))
    ]
    pins = [f"{record['name']}={record['version']}={record['build']}" for record in records]
    from_conda = {
        Path(file).parent.name.partition("-")[0].lower().replace("_", "-").replace(".", "-")
        for record in records
        for file in record.get("files", [])
        if Path(file).parent.suffix in (".dist-info", ".egg-info")
    }
    others = [
        f"{name}=={pinned}"
        for name, pinned in environment.versions.items()
        if name not in {*from_conda, "python", "pip", "foldwise"}
    ]
    # A channel's address may hold a password, so only its name is kept.
    channels = {Path(r["channel"].removesuffix(r.get("subdir", ""))).name for r in records}
    dependencies: list = pins or [f"python={environment.versions['python']}"]
    if others:
        has_pip = any(record["name"] == "pip" for record in records)
        dependencies += [*([] if has_pip else ["pip"]), {"pip": others}]
    return {
        "channels": sorted(channels or ["conda-forge"]),
        "dependencies": dependencies,
    }
