"""Where the Snakefile and the files beside it are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel carries them inside the package; an editable install uses the checkout's.
ROOT = _PACKAGE / "_workflow" if (_PACKAGE / "_workflow").is_dir() else _PACKAGE.parent.parent
SNAKEFILE = ROOT / "Snakefile"
PROFILES = ROOT / "profiles"
EXAMPLE_CONFIG = ROOT / "config" / "config.yaml"
DEPLOYMENT_SNAKEFILE = ROOT / "workflow" / "deploy_environment.smk"
