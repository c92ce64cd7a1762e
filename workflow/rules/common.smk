# The validated config, and the helpers that all rules share.
import re
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.io import IOFile
from snakemake.settings.enums import RerunTrigger

SOURCE_DIRECTORY = Path(str(workflow.current_basedir)).parents[1] / "src"
if (SOURCE_DIRECTORY / "uptake").is_dir():
    sys.path.insert(0, str(SOURCE_DIRECTORY))  # a clone runs its own code, installed or not
elif not find_spec("uptake"):
    raise WorkflowError("This workflow requires the Python package uptake. Install it in Snakemake's environment.")

from uptake.classifiers.registry import CLASSIFIERS
from uptake.errors import UptakeError
from uptake.jit.source_hash import hash_source
from uptake.pipeline.config.root import validate_config
from uptake.pipeline.deployment import prepare_jobs
from uptake.pipeline.execution import adapt_execution
from uptake.pipeline.input_hash import hash_input
from uptake.pipeline.plugins import hash_plugins
from uptake.pipeline.resources import estimate_row_count
from uptake.sampling.filter_names import FILTER_PATTERN
from uptake.sampling.protocols import PROTOCOLS

try:
    settings = validate_config(config)
except UptakeError as error:
    raise WorkflowError(str(error)) from None

prepare_jobs(SOURCE_DIRECTORY)
adapt_execution(workflow)

ENVIRONMENT = "../../envs/uptake.yaml"

# The first seed's results are directly under the dataset's directory.
SEED_DIRECTORIES = ["", *(f"seeds/{seed}/" for seed in settings.seeds[1:])]

ROW_COUNTS = {name: estimate_row_count(dataset) for name, dataset in settings.datasets.items()}

# For long jobs that are only partly parallel. On two cores, other jobs make better use of the second one.
LONG_JOB_THREADS = 1 if workflow.resource_settings.cores == 2 else 2

# The path patterns that rule `all` builds for every dataset and seed. Each rules file adds its own.
TARGETS = []


wildcard_constraints:
    dataset="|".join(map(re.escape, settings.datasets)),
    seed_directory=r"(?:seeds/\d+/)?",
    protocol="|".join(PROTOCOLS),
    filter=FILTER_PATTERN,
    classifier="|".join(map(re.escape, CLASSIFIERS)),


def get_result_path(*parts):
    """Join `parts` under the dataset's directory. A result that depends on the seed starts with {seed_directory}."""
    return Path("results", "{dataset}", *parts).as_posix()


def get_log_path(*parts):
    return get_result_path("logs", *parts) + ".log"


def get_benchmark_path(*parts):
    return get_result_path("benchmarks", *parts) + ".tsv"


def declare_section(name):
    """Return the output directory of a report section, whose figures `snakemake --report` shows with captions."""
    return report(
        directory(get_result_path("figures", name)),
        patterns=["{figure}.png"],
        caption="../report/figure.rst",
        category="{dataset}",
        subcategory=name,
        labels={"figure": "{figure}"},
    )


def expand_first_seed(patterns):
    return expand(patterns, seed_directory=SEED_DIRECTORIES[0], allow_missing=True)


def expand_seeds(patterns):
    """Expand `patterns` for each of `settings.seeds`, in order."""
    return expand(patterns, seed_directory=SEED_DIRECTORIES, allow_missing=True)


def expand_targets(patterns):
    return expand(patterns, dataset=settings.datasets, seed_directory=SEED_DIRECTORIES)


def get_dataset(wildcards):
    return settings.datasets[wildcards.dataset]


def get_seed(wildcards):
    return int(Path(wildcards.seed_directory).name or settings.seeds[0])


def get_classifier_settings(wildcards):
    return settings.classifiers[wildcards.classifier]


@cache
def hash_inputs(dataset_name):
    paths = settings.datasets[dataset_name].input_files
    return [hash_input(Path(path), Path(".snakemake", "input_hashes")) for path in paths]


def declare_inputs(paths, wildcards):
    """Flag a dataset's files as inputs of rule `index`. A module's prefix does not apply to them.

    Their modification times count only where Snakemake cannot compare the hashes among that rule's params.
    """
    index_path = rules.index.output[0].format(dataset=wildcards.dataset)
    if RerunTrigger.PARAMS in workflow.rerun_triggers and workflow.persistence.metadata(IOFile(index_path)):
        return [ancient(local(path)) for path in paths]
    return [local(path) for path in paths]


def select_plugins(names=None):
    """Return the param `plugins`: the files that register the measures or classifiers in `names`, by default all."""
    return hash_plugins(settings.plugins, names)


def scale_resource(base, per_million_rows=0):
    """Return a resource function that grows with the size of the log, and doubles with each retry."""

    def get_amount(wildcards, attempt):
        return round((base + per_million_rows * ROW_COUNTS[wildcards.dataset] / 1e6) * 2 ** (attempt - 1))

    return get_amount
