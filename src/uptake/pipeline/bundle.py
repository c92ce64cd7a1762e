"""The workflow's files, which an installed package holds and a clone has around the package."""

import shutil
from pathlib import Path

from uptake.pipeline.deployment import PACKAGE

ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
SNAKEFILE = ROOT / "workflow" / "Snakefile"
PRESETS = {path.stem: path for path in sorted((ROOT / "workflow" / "presets").glob("*.yaml"))}

_SETTINGS = ("config.yaml", "profiles", "workflow/presets", "workflow/config.schema.json")
_CODE = ("Snakefile", "envs", "workflow/Snakefile", "workflow/rules", "workflow/scripts", "workflow/report")


def create_project(directory: Path, full_copy: bool = False) -> list[str]:
    """Write a Snakefile, a config, the profiles and the presets into `directory`. Nothing is replaced.

    Parameters
    ----------
    directory : Path
        Created if it does not exist.
    full_copy : bool
        Whether to copy the rules and scripts. Otherwise the Snakefile includes the installed workflow, and so follows
        upgrades of the package.

    Returns
    -------
    list of str
        The files and directories that already existed, relative to `directory`.
    """
    sources = {name: ROOT / name for name in _CODE} if full_copy else {"Snakefile": ROOT / "workflow" / "project.smk"}
    sources |= {name: ROOT / name for name in _SETTINGS}
    existing = [name for name in sources if (directory / name).exists()]
    for name in sources.keys() - existing:
        _copy_content(sources[name], directory / name)
    return existing


def _copy_content(source: Path, destination: Path) -> None:
    """Copy a file or directory without its permissions, since an installed package can be read-only."""
    if source.is_dir():
        for child in source.iterdir():
            if child.name != "__pycache__":
                _copy_content(child, destination / child.name)
    else:
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, destination)
