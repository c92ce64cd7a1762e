"""Rewriting of dates and times of day into spellings that pandas and Arrow parse unambiguously."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

TWITTER_DATE = r"^\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}$"

_MONTH_NAMES = pa.array(b"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split())
NUMERIC_DATE = (
    r"^\s*(?P<first>\d\d?)[./-] ?(?P<second>\d\d?)(?:[./-] ?(?P<year>\d{4})|[./](?P<short_year>\d\d))"
    r"(?:[, T]+(?P<clock>.*))?$"
)
# Java puts the year after the zone; Go, JavaScript and RFC 9557 repeat the zone as a name.
_ZONED_TIME = (
    r"^(?P<start>.*?\d:\d\d[\d:.]*(?: ?[AaPp][Mm]\b)?) ?"
    r"(?P<zone>[A-Za-z]+/[\w/+-]+|(?:UTC|GMT)? ?[+-][\d:]+|[A-Za-z]{1,5})?"
    r"(?P<year> \d{4})?(?: [A-Z]{3,5}| ?[(\[].*[)\]])?$"
)
_TWELVE_HOUR_CLOCK = re.compile(r"\b\d\d?((?::\d\d){1,2} ?)[AP]M\b", re.IGNORECASE)
_CLOCK_REWRITES = (
    (r"(?i)\s*(?:uhr|hrs?)$", ""),
    (r"(?i)([ap])\.m\.?", r"\1m"),
    (r"^(\d\d?)[.-](\d\d)[.-](\d\d)\b", r"\1:\2:\3"),
    (r"(?i)^(\d\d?)(?:\.| ?h ?)(\d\d)(\D|$)", r"\1:\2\3"),
    (r"(?i)^(\d\d?) ?(?:h$|([ap]m))", r"\1:00\2"),
    (r"(?i)^([\d:]+) ?h$", r"\1"),
)


def extract_groups(text: pd.Series, pattern: str) -> pd.DataFrame:
    """Return the named groups of `pattern`, missing where it does not match. Faster than `Series.str.extract`."""
    groups = pc.extract_regex(pa.array(text), pattern)
    return pa.table(groups.flatten(), [field.name for field in groups.type]).to_pandas().set_axis(text.index)


def rewrite_twitter_dates(text: pd.Series) -> pd.Series:
    """Rewrite dates such as "Wed Oct 10 20:19:24 +0000 2018" in ISO 8601, which parses far faster."""
    dates = pa.array(text).cast(pa.binary())
    month_numbers = pa.array([b"%02d" % number for number in range(1, 13)])
    month = month_numbers.take(pc.index_in(pc.binary_slice(dates, 4, 7), _MONTH_NAMES))
    day, clock, offset, year = (pc.binary_slice(dates, *span) for span in ((8, 10), (10, 19), (20, 25), (26, 30)))
    iso = pc.binary_join_element_wise(year, b"-", month, b"-", day, clock, offset, b"")
    rewritten = pc.if_else(pc.match_substring_regex(dates, TWITTER_DATE), iso, dates)
    return pd.Series(rewritten.cast(pa.string()), text.index, "str", text.name)


def split_numeric_dates(text: pd.Series) -> tuple[np.ndarray, pd.DataFrame]:
    """Return which values are dates such as 31/01/2024, and their `first`, `second`, `year` and `clock` parts."""
    parts = extract_groups(text, NUMERIC_DATE)
    is_matched = parts["first"].notna().to_numpy()
    parts = parts[is_matched]
    short_year = parts.pop("short_year")
    century = short_year.where(short_year == "", np.where(short_year < "69", "20", "19"))
    return is_matched, parts.assign(year=century + short_year + parts["year"])


def infer_date_order(parts: pd.DataFrame) -> str | None:
    """Return the order that most of the dates with a part above 12 have, or None if there is no such date."""
    is_first_day, is_second_day = (parts[name].str.zfill(2) > "12" for name in ("first", "second"))
    if (is_decisive := is_first_day != is_second_day).any():
        votes = is_first_day[is_decisive]
        is_day_first = votes.iloc[0] if votes.mean() == 0.5 else votes.mean() > 0.5
        return "day-first" if is_day_first else "month-first"
    return None


def split_zones(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the times without their zones, and the zones, which are empty where there is none."""
    zones = pd.Series("", text.index, "str")
    if (is_candidate := text.str.contains(r"\d:\d\d.*[A-Za-z+-]").to_numpy()).any():
        parts, text = extract_groups(text[is_candidate], _ZONED_TIME), text.copy()
        text[is_candidate] = (parts["start"] + parts["year"]).array
        zones[is_candidate] = parts["zone"].fillna("").array
    return text.fillna(""), zones


def normalize_clocks(clocks: pd.Series) -> pd.Series:
    """Rewrite times of day such as 15.30, 15h30 and 3 p.m. with colons."""
    codes, distinct = pd.factorize(clocks, use_na_sentinel=False)
    for pattern, replacement in _CLOCK_REWRITES:
        distinct = distinct.str.replace(pattern, replacement, regex=True)
    return pd.Series(distinct.take(codes), clocks.index)


def guess_pattern(date: str) -> str | None:
    """Return the `strptime` pattern of `date`, or None unless its day, month and year are unambiguous."""
    with warnings.catch_warnings(action="ignore"):
        # pandas finds no pattern for some hours of a 12-hour clock, nor for "pm", so 11 AM is substituted.
        pattern = guess_datetime_format(_TWELVE_HOUR_CLOCK.sub(r"11\1AM", date[:100])) or ""
    has_month_name = "%b" in pattern.lower() and "%y" in pattern.lower()
    is_year_first = pattern.startswith(("%Y-%m", "%Y/%m", "%Y.%m", "%Y%m%d "))
    return pattern if "%d" in pattern and (has_month_name or is_year_first) else None
