"""The `config.yaml` of `uptake run`: generated from the log, and never overwritten once the user has edited it."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from uptake.errors import UptakeError
from uptake.io.options import TABLE_OPTIONS, ReadOptions
from uptake.pipeline.bundle import PRESETS
from uptake.pipeline.config.datasets import DatasetConfig
from uptake.pipeline.config.fields import wrap_in_list
from uptake.pipeline.config.root import Config, validate_config
lazy from uptake.pipeline.scaling import ScaledSpans

# `is_edited` compares this text with stored configs, so it must not change.
_HEADER = """\
# Written by `uptake run`, with spans scaled to the log. Edit it and run again: your edits are kept, and only what they
# change is redone. The digest tells whether it was edited: {digest}
"""
_SUFFIXES = re.compile(r"(\.(csv|tsv|txt|dat|json|jsonl|ndjson|parquet|xlsx|gz|bz2|xz|zst|zip))+$", re.IGNORECASE)


class RunRequest(NamedTuple):
    """The arguments of `uptake run` that the config records. What was not given is empty, unset or None."""

    paths: list[Path]
    read_options: ReadOptions
    preset: str | None
    seed: int | None


def derive_dataset_name(path: Path) -> str:
    """Return the name of the log's results directory.

    >>> derive_dataset_name(Path("exports/March (all).jsonl.gz"))
    'March_all'
    """
    return re.sub(r"[^\w.-]+", "_", _SUFFIXES.sub("", path.name))[:60].strip("_.-") or "log"


def build_config(request: RunRequest, spans: ScaledSpans) -> dict[str, Any]:
    paths = [str(path.absolute()) for path in request.paths]
    dataset = {"path": paths if paths[1:] else paths[0], **request.read_options.get_explicit()}
    design = {"protocols": ["strict"], "filters": ["all"]}
    config: dict[str, Any] = {
        "datasets": {derive_dataset_name(Path(paths[0])): dataset},
        "seed": request.seed or 0,
        "influence": spans.influence,
        "spans": design | {"tau_sus": spans.tau_sus, "tau_fos": spans.tau_fos, "classifiers": ["rf"]},
        "cascades": design | {"horizon": spans.horizon},
        "predictor": {"cells": spans.baseline_cells},
    }
    if request.preset:
        return _apply_preset(config, request.preset)
    config["cascades"] |= {"classifiers": ["rf"], "ratios": [1, 2, 4]}
    return config


def write_config(path: Path, config: dict[str, Any]) -> None:
    validate_config(config)
    path.parent.mkdir(parents=True, exist_ok=True)
    body = yaml.dump(config, Dumper=_ConfigDumper, sort_keys=False, allow_unicode=True, width=120)
    path.write_text(_add_header(body), "utf-8")


def is_edited(path: Path) -> bool:
    """Return whether `path` exists and differs from the output of `write_config`, even by a comment."""
    if not path.exists():
        return False
    text = path.read_text("utf-8", "replace")
    return text != _add_header(text.split("\n", _HEADER.count("\n"))[-1])


def load_config(path: Path) -> Config:
    with chdir(path.parent):
        return validate_config(_read_yaml(Path(path.name)))


def validate_request(request: RunRequest, path: Path) -> None:
    """Raise if `request` asks for anything other than the config at `path`, which is kept."""
    if not path.exists():
        raise UptakeError(f"Name a log, before any flags for Snakemake: there is no {path} to resume from.")
    config = load_config(path)
    conflicts = min(
        (list(_find_dataset_conflicts(request, dataset, path.parent)) for dataset in config.datasets.values()), key=len
    )
    if request.seed is not None and [request.seed] != wrap_in_list(config.seed):
        conflicts.append("seed")
    with chdir(path.parent):
        if request.preset and validate_config(_apply_preset(_read_yaml(Path(path.name)), request.preset)) != config:
            conflicts.append("preset")
    if conflicts:
        raise UptakeError(
            f"{path} is kept as it is, and this command differs from it in: {', '.join(conflicts)}. Make the change "
            "in that file and give only --out, or choose another --out, or delete the file and name the log."
        )


def _find_dataset_conflicts(request: RunRequest, dataset: DatasetConfig, directory: Path) -> Iterator[str]:
    configured_paths = {(directory / path).resolve() for path in dataset.path or ()}
    if request.paths and configured_paths != {path.resolve() for path in request.paths}:
        yield "path"
    for name, requested in request.read_options.get_explicit().items():
        configured = getattr(dataset, name)
        if name in TABLE_OPTIONS and configured:
            requested, configured = Path(requested).resolve(), (directory / configured).resolve()
        if requested != configured:
            yield name


def _read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise UptakeError(f"{path.absolute()} is not valid YAML: {error}") from None


def _apply_preset(config: dict[str, Any], preset: str) -> dict[str, Any]:
    for key, value in _read_yaml(PRESETS[preset]).items():
        config[key] = (config.get(key) or {}) | value if isinstance(value, dict) else value
    return config


def _add_header(body: str) -> str:
    return _HEADER.format(digest=hashlib.sha256(body.encode()).hexdigest()[:12]) + body


class _ConfigDumper(yaml.SafeDumper):
    """Writes lists in flow style, mappings in block style, and no anchors."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_ConfigDumper.add_representer(
    list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
)
