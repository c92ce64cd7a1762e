"""Load the stored results that the comparison shows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from uptake.data.log import Log
from uptake.durations import Cell
from uptake.effects.result import Effects
from uptake.report.cascades.results import Study, load_study
from uptake.report.spans.results import SpanResults, load_results

_SPAN_INPUTS = ("span_scores", "span_summary", "span_correlations", "span_reference_table")


class ComparisonInputs(NamedTuple):
    """Results by dataset. The mapping of a disabled study is empty."""

    logs: dict[str, Log]
    simulated: Sequence[str]
    effects: dict[str, Effects]
    spans: dict[str, SpanResults]
    cascades: dict[str, Study]


def load_inputs(
    datasets: Sequence[str],
    simulated: Sequence[str],
    paths: Mapping[str, Sequence[str]],
    references: Sequence[Sequence[float]],
) -> ComparisonInputs:
    """Load the named inputs of the rule `compare_datasets`. `references` has each dataset's reference cell."""
    inputs = ComparisonInputs({}, simulated, {}, {}, {})
    for index, dataset in enumerate(datasets):
        inputs.logs[dataset] = Log.open(paths["log"][index])
        if "effects" in paths:
            inputs.effects[dataset] = Effects.load(Path(paths["effects"][index]).parent)
        if "span_summary" in paths:
            scores, summary, correlations, table = ([paths[name][index]] for name in _SPAN_INPUTS)
            (inputs.spans[dataset],) = load_results(scores, summary, correlations, table, Cell(*references[index]), [0])
        if "exposures" in paths:
            inputs.cascades[dataset] = load_study(paths["exposures"][index], {"scores": paths["group_scores"]})
    return inputs
