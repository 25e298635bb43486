"""Windows' limit on the length of a path, which holds unless long paths are turned on."""

import sys
from contextlib import suppress

from foldwise.config.run import Config
from foldwise.errors import InputError
from foldwise.files import file_name

_LONGEST_PATH = 259
# What foldwise and Snakemake add to the results folder, beside the user's names.
_OWN_CHARACTERS = 120
_REGISTRY_KEY = r"SYSTEM\CurrentControlSet\Control\FileSystem"


def refuse_long_paths(config: Config) -> None:
    if _allows_long_paths():
        return
    external = [name for dataset in config.datasets.values() for name in dataset.external]
    length = len(str(config.out)) + _OWN_CHARACTERS
    for names in (config.datasets, config.models, external):
        length += max((len(file_name(name)) for name in names), default=0)
    if length > _LONGEST_PATH:
        raise InputError(
            f"Paths under {config.out} could have {length} characters, and Windows allows "
            f"{_LONGEST_PATH}. Choose a shorter --out or shorter names of datasets and models, or "
            "turn on Windows' setting LongPathsEnabled."
        )


def _allows_long_paths() -> bool:
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, _REGISTRY_KEY) as key:
            return bool(winreg.QueryValueEx(key, "LongPathsEnabled")[0])
    return sys.platform != "win32"
