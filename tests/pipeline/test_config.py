import math

import pytest
import yaml
from snakemake.utils import update_config

from tests.pipeline.project import CHECKOUT
from uptake.errors import UptakeError
from uptake.pipeline.config.root import generate_schema, validate_config

DEMO = {"datasets": {"demo": {"simulate": {}}}}


def test_values_are_normalized():
    spans = {"filters": ["r30", "R30", "ALL"], "tau_sus": "7d", "tau_fos": ["90min", "inf"], "features": ["nan"]}
    spans = validate_config(DEMO | {"spans": spans}).spans
    assert (spans.filters, spans.tau_sus, spans.tau_fos) == (["R30", "all"], [168], [1.5, math.inf])
    assert spans.features == ["NAN"]


def test_strings_from_config_flag_are_parsed():
    datasets = {"demo": "null", "mine": {"path": __file__, "no_source": "null"}}
    settings = validate_config(
        {"datasets": datasets, "cascades": "null", "spans": {"max_pairs": "50", "matched": "false"}}
    )
    assert (list(settings.datasets), settings.datasets["mine"].no_source) == (["mine"], "null")
    assert (settings.cascades, settings.spans.max_pairs, settings.spans.matched) == (None, 50, False)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"span": {}}, "Unknown key 'span'. Did you mean 'spans'"),
        ({"spans": {"tau_fos": [8, -1]}}, "spans.tau_fos: A span must be a positive number"),
        ({"spans": {"filters": ["X3"]}}, "spans.filters: Unknown filter 'X3'"),
        ({"spans": {"filters": []}}, "spans.filters: .* at least 1"),
        ({"spans": {"classifiers": ["svm"]}}, "spans.classifiers: Unknown classifier 'svm'. Choose from rf"),
        ({"spans": {"max_pairs": 0}}, "spans.max_pairs: .* greater than or equal to 1, not 0"),
        ({"seed": [0, -1]}, "seed: .* greater than or equal to 0, not -1"),
        ({"datasets": {"comparison.csv": {"simulate": {}}}}, "comparison.csv belongs to the comparison"),
        ({"spans": 3}, "spans: Write keys and values here"),
        ({"classifiers": {"rf": {"tree": 5}}}, "classifiers: Unknown setting of rf 'tree'"),
        ({"datasets": {"demo": None}}, "datasets: Name at least one log"),
        ({"datasets": {"mine": "nowhere.csv"}}, "datasets.mine.path: There is no file nowhere.csv"),
        ({"datasets": {"mine": {}}}, "datasets.mine: Give either"),
        ({"datasets": {"../up": {"simulate": {}}}}, "This name becomes a directory"),
        ({"datasets": {"demo": {"simulate": {"row": 5}}}}, "datasets.demo.simulate: .* Did you mean 'rows'"),
    ],
)
def test_error_names_key_and_fix(config, message):
    with pytest.raises(UptakeError, match=message):
        validate_config(DEMO | config)


@pytest.mark.parametrize(("seed", "expected"), [(3, [3]), ([3], [3]), ([5, "2", 5], [5, 2])])
def test_seed_takes_one_value_or_list(seed, expected):
    assert validate_config(DEMO | {"seed": seed}).seeds == expected


def test_report_settings_omit_directories():
    settings = validate_config({"datasets": {"mine": {"path": __file__, "user_attributes": __file__}}})
    assert settings.describe("mine")["datasets"]["mine"] == dict.fromkeys(("path", "user_attributes"), "test_config.py")


def load_preset(name):
    config = yaml.safe_load((CHECKOUT / "config.yaml").read_text())
    update_config(config, yaml.safe_load((CHECKOUT / f"workflow/presets/{name}.yaml").read_text()))
    return validate_config(config)


@pytest.mark.parametrize("name", ["full", "marin"])
def test_span_presets_have_published_grid(name):
    settings = load_preset(name)
    assert len(settings.spans.list_cells(settings.datasets["demo"])) == 145


def test_follows_collapse_tau_sus_axis():
    settings = validate_config({"datasets": {"mine": {"path": __file__, "follows": __file__}}})
    assert {cell.tau_sus for cell in settings.spans.list_cells(settings.datasets["mine"])} == {math.inf}


def test_schema_file_is_current():
    assert (CHECKOUT / "workflow/config.schema.json").read_text() == generate_schema() + "\n", "run `make schema`"
