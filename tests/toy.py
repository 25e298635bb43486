"""Running the command on a copy of the source with one edit."""

import os
import shutil

from support import ROOT


def edited_source(folder, module, old, new):
    """The environment in which `foldwise` is a copy whose `module` has `new` in place of `old`.

    Pass it as `env=` to `project.run` or `Project.run`. With `old` empty, `new` is appended.
    """
    package = folder / "src" / "foldwise"
    if not package.exists():
        shutil.copytree(ROOT / "src", folder / "src")
        for name in ("Snakefile", "workflow", "scripts", "profiles", "config"):
            (folder / name).symlink_to(ROOT / name)
    text = (package / module).read_text()
    assert not old or text.count(old) == 1, f"{old!r} must stand once in {module}"
    (package / module).write_text(text.replace(old, new) if old else text + new)
    return os.environ | {"PYTHONPATH": str(folder / "src")}
