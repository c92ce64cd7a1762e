"""`Effects`: the estimates of the effects model, and their files."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from uptake.effects.design import DETAILS_FILE_NAME, TABLE_NAMES
from uptake.effects.serialization import read_json, write_json
from uptake.effects.verdict import InfluenceTest
from uptake.effects.wording import format_summary
from uptake.io.results import FilePath, unescape_formulas, write_spreadsheet_csv

_TEXT_COLUMNS = ("name", "side", "user", "variable", "group")


@dataclass(frozen=True, eq=False, repr=False)
class Effects:
    """The result of `uptake.estimate_effects`. Printing it gives the findings in words.

    In every table, `low` and `high` are the ends of the 95% interval of `estimate`. An estimate that the log cannot
    support is NaN, and `reasons` says why. Durations are in hours.

    Attributes
    ----------
    test : InfluenceTest
        The verdict, the spans, and the fit of the before-after ratio.
    summary : pandas.DataFrame
        `estimate`, `low` and `high` of `before_after_ratio`, `discontinuity`, `attributable_share` and `author`.
    by_lag : pandas.DataFrame
        The ratio per bin of lag, `(bin_start, bin_end]`, and the odds ratios `before` and `after` that it compares.
    event_study : pandas.DataFrame
        Those two odds ratios with their intervals: a row per `side` and bin.
    by_tie_age : pandas.DataFrame
        The ratio per bin of the time since the user last reposted the neighbour. Empty if ties come from follows.
    by_exposure_count : pandas.DataFrame
        The ratio for an `exposure_count` of 1, 2, and 3 or more neighbours.
    by_account : pandas.DataFrame
        Per `user`, the adoptions brought about, net of those copied; highest `low` first.
    by_group : pandas.DataFrame
        The ratio per `variable` and `group`, with the `p_value` of a test that the variable's ratios are equal.
    contagion_type : str
        `simple`, `complex` or `undetermined`.
    influence_duration, tie_duration : float
        The end of the last bin of `by_lag` or `by_tie_age` whose Bonferroni-corrected interval lies above 1, or NaN.
    standard_errors : dict of str to float
        For each row of `summary`: of the estimate's natural logarithm, or for `attributable_share` of the estimate.
    reasons : dict of str to str
        Why an estimate is NaN or leaves something out, by its name, such as `discontinuity` or `by_group: party = I`.
    bandwidth : float
        The half-width h of the discontinuity's window.
    pair_count, paired_case_count : int
        The size of the sample.
    sampled_share : float
        The share of the pairs that was drawn: 1 unless the log is large.
    """

    test: InfluenceTest
    summary: pd.DataFrame
    by_lag: pd.DataFrame
    event_study: pd.DataFrame
    by_tie_age: pd.DataFrame
    by_exposure_count: pd.DataFrame
    by_account: pd.DataFrame
    by_group: pd.DataFrame
    contagion_type: str
    influence_duration: float
    tie_duration: float
    standard_errors: dict[str, float]
    reasons: dict[str, str]
    bandwidth: float
    pair_count: int
    paired_case_count: int
    sampled_share: float

    @property
    def verdict(self) -> str:
        """`evidence consistent with influence`, `neighbours adopt first`, `no evidence` or `cannot tell`."""
        return self.test.verdict

    @property
    def p_value(self) -> float:
        """Below 0.05 if and only if the verdict is evidence; NaN under `cannot tell`."""
        return self.test.p_value

    def __repr__(self) -> str:
        return format_summary(self)

    def save(self, directory: FilePath) -> None:
        """Write each table as a CSV file in `directory`, and the other attributes as `details.json`."""
        directory = Path(directory)
        directory.mkdir(parents=True, exist_ok=True)
        details = {field.name: getattr(self, field.name) for field in fields(self)}
        details["summary"] = self.summary.reset_index()
        for name in TABLE_NAMES:
            write_spreadsheet_csv(details.pop(name), directory / f"{name}.csv")
        write_json({"verdict": self.verdict} | details | {"test": asdict(self.test)}, directory / DETAILS_FILE_NAME)

    @classmethod
    def load(cls, directory: FilePath) -> Effects:
        """Read a directory that `save` or the workflow wrote, such as `results/mine/effects`."""
        details: dict[str, Any] = read_json(Path(directory, DETAILS_FILE_NAME))
        details |= {name: _read_table(Path(directory, f"{name}.csv")) for name in TABLE_NAMES}
        details |= {"summary": details["summary"].set_index("name"), "test": InfluenceTest(**details["test"])}
        return cls(**{field.name: details[field.name] for field in fields(cls)})


def _read_table(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype="str", keep_default_na=False, na_values=[""])
    for name, column in table.items():
        is_text = name in _TEXT_COLUMNS
        table[name] = (
            unescape_formulas(column) if is_text else column.astype(int if name == "exposure_count" else float)
        )
    return table
