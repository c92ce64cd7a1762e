"""The workflow's config, validated before any job starts. The descriptions become its JSON schema."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, ValidationError
from pydantic_core import ErrorDetails

from uptake.classifiers.registry import CLASSIFIERS, get_classifier
from uptake.errors import UptakeError
from uptake.io.options import TABLE_OPTIONS
from uptake.pipeline.config.cascades import CascadesConfig
from uptake.pipeline.config.datasets import DatasetConfig
from uptake.pipeline.config.effects import InfluenceConfig
from uptake.pipeline.config.fields import ConfigSection, define_unique_list, parse_nulls, wrap_in_list
from uptake.pipeline.config.prediction import PredictorConfig
from uptake.pipeline.config.spans import SpansConfig
from uptake.pipeline.plugins import load_plugin

DATASET_PATTERN = r"\w[\w.-]*"
_COMPARISON_PATHS = {f"comparison.{suffix}" for suffix in ("html", "csv", "log", "figures")}


def _complete_classifier_settings(settings: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {name: get_classifier(name, settings).settings for name in CLASSIFIERS}


def _drop_null_datasets(datasets: Any) -> Any:
    """Drop the entries that are null, so that a second config file can remove one that the first defines."""
    if not isinstance(datasets, Mapping):
        return datasets
    if not (remaining := {str(name): entry for name, entry in parse_nulls(datasets).items() if entry is not None}):
        raise UptakeError("Name at least one log, as in 'mine: {path: reposts.csv}'.")
    if reserved := remaining.keys() & _COMPARISON_PATHS:
        raise UptakeError(f"results/{min(reserved)} belongs to the comparison of datasets. Rename the dataset.")
    return remaining


def _load_plugin(path: str) -> str:
    load_plugin(path)
    return path


Seed = Annotated[int, Field(ge=0)]

Seeds: Any = Annotated[
    define_unique_list(Seed),
    AfterValidator(lambda seeds: seeds if seeds[1:] else seeds[0]),
    PlainSerializer(lambda seeds: seeds),
]

Plugins = Annotated[
    list[Annotated[str, AfterValidator(_load_plugin)]],
    BeforeValidator(lambda paths: wrap_in_list(paths or []), json_schema_input_type=list[str] | str | None),
]


class Config(ConfigSection):
    """The settings of an uptake workflow. A study set to null is omitted."""

    plugins: Plugins = []  # first, since the fields below can name what the plug-ins register
    """Python files that register measures or classifiers."""
    datasets: Annotated[
        dict[Annotated[str, Field(pattern=f"^{DATASET_PATTERN}$")], DatasetConfig], BeforeValidator(_drop_null_datasets)
    ]
    seed: Seeds = 0
    """One seed or several. The first gives the report."""
    spans: SpansConfig | None = SpansConfig()
    influence: InfluenceConfig | None = InfluenceConfig()
    cascades: CascadesConfig | None = CascadesConfig()
    predictor: PredictorConfig | None = PredictorConfig()
    classifiers: Annotated[dict[str, dict[str, Any]], AfterValidator(_complete_classifier_settings)] = {}
    """Settings per classifier, such as 'rf: {trees: 300}'."""

    @property
    def seeds(self) -> list[int]:
        return wrap_in_list(self.seed)

    def describe(self, dataset: str) -> dict[str, Any]:
        """Return the settings for one dataset's report. Reports are shared, so paths are reduced to file names."""
        entry = self.datasets[dataset].model_dump(exclude_defaults=True)
        for key in entry.keys() & {"path", *TABLE_OPTIONS}:
            names = [Path(file).name for file in wrap_in_list(entry[key])]
            entry[key] = names if names[1:] else names[0]
        plugins = {"plugins": [Path(file).name for file in self.plugins]} if self.plugins else {}
        return _simplify_values(
            {"datasets": {dataset: entry}} | plugins | self.model_dump(exclude={"datasets", "plugins"})
        )


STUDIES = [name for name in Config.model_fields if name not in ("datasets", "plugins", "seed", "classifiers")]


def _simplify_values(value: Any) -> Any:
    """Convert tuples to lists and whole floats to integers, recursively."""
    if isinstance(value, dict):
        return {key: _simplify_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_simplify_values(item) for item in value]
    return int(value) if isinstance(value, float) and math.isfinite(value) and value.is_integer() else value


def validate_config(config: Mapping[str, Any]) -> Config:
    """Load the plug-ins that `config` names, and return it with its defaults filled in.

    Raises
    ------
    UptakeError
        With a line for each invalid key.
    """
    try:
        return Config.model_validate(config)
    except ValidationError as error:
        # The names that a failed plug-in would have registered are not reported as unknown.
        problems = [problem for problem in error.errors() if problem["loc"][:1] == ("plugins",)] or error.errors()
        raise UptakeError("\n".join(["The config cannot be used:", *map(_format_problem, problems)])) from None


def generate_schema() -> str:
    """Return the JSON schema with which editors complete and validate a config."""
    return json.dumps(Config.model_json_schema(), indent=1, ensure_ascii=False)


def _format_problem(problem: ErrorDetails) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str) and part != "[key]") or "top level"
    if problem["type"] == "value_error":
        return f"  {key}: {problem['ctx']['error']}"
    if problem["type"] == "missing":
        return f"  {key}: A value is missing here. Add it."
    if "[key]" in problem["loc"]:
        return f"  {key}: This name becomes a directory. Use letters, digits, '_', '.' and '-'."
    if problem["type"] == "model_type":
        return f"  {key}: Write keys and values here, or null to leave it out, not {problem['input']!r}."
    return f"  {key}: {problem['msg']}, not {problem['input']!r}."
