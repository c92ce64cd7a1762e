"""Parsing of times, in any usual spelling, into microseconds since 1970."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from uptake.data import date_text
from uptake.data.errors import InvalidRowError, raise_for_invalid
from uptake.data.notes import Notes
from uptake.data.time_options import DATE_ORDERS, find_stated_zone, parse_timezone
from uptake.durations import DAY, SECOND
from uptake.errors import UptakeError, format_option
from uptake.jit.threads import map_chunks

INVALID_TIME = np.iinfo(np.int64).min  # pandas' NaT
MIN_CALENDAR_TIME = 10**8 * SECOND  # 1973; a smaller number among dates is a year, a count or a placeholder

_FIRST_TIME, _LAST_TIME = -62_135_596_800 * SECOND, 253_402_300_799 * SECOND  # years 1 and 9999
_NANOSECONDS_BY_UNIT = {"seconds": 10**9, "milliseconds": 10**6, "microseconds": 10**3, "nanoseconds": 1}
_UNIT_THRESHOLDS = (1e11, 1e14, 1e17)  # where the previous unit would reach the year 5138
_SPREADSHEET_EPOCH_DAY = 25_569
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
# Numbers that need not be Unix times: their pattern, their other meaning, its time format, and the Unix unit.
_AMBIGUOUS_NUMBERS = (
    (r"(?:18|19|20)\d\d", "years", "%Y", "seconds"),
    (r"3[6-9]\d{3}|4\d{4}|5[0-4]\d{3}", "a spreadsheet's day numbers", "spreadsheet", "seconds"),
    (_YEAR + _MONTH, "years and months", "%Y%m", "seconds"),
    (_YEAR + _MONTH + _DAY, "dates without separators", "%Y%m%d", "seconds"),
    (_YEAR + _MONTH + _DAY + r"[0-2]\d", "dates and hours", "%Y%m%d%H", "seconds"),
    (_YEAR + _MONTH + _DAY + r"\d{4}", "dates and minutes", "%Y%m%d%H%M", "milliseconds"),
    (_YEAR + _MONTH + _DAY + r"\d{6}", "dates and seconds", "%Y%m%d%H%M%S", "milliseconds"),
)
_MIN_AMBIGUOUS_SHARE = 0.8
_SAMPLE_SIZE = 100
_MAX_PATTERN_COUNT = 30

_NUMBER = r"^[+-]?\d+([.,]\d*)?([eE]\+?\d+)?$"
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d{1,5}E\+\d\d")
_EXCEL_DATE = r"^(\d\d?)-([A-Za-z]{3})-([0-6]\d)\b"  # 13-Mar-24
_ISO_DATE = r"^\d{4}(?:[-/.]\d\d?[-/.]\d\d?|\d{4}T)"
_ISO_ZONE = r"[T ]\d[\d:.]* ?(?:Z|[+-]\d\d(?::?\d\d)?)$"
_FORMAT_ADVICE = (
    "Write times as Unix seconds or as ISO 8601, such as 2024-03-01T12:30:00Z, or give their pattern, as in "
    f"{format_option('time_format', '%d.%m.%Y')}."
)


@dataclass
class TimestampParser:
    """Parses the times of the table `label`, and adds its assumptions to `notes`."""

    label: str
    time_format: str | None = None
    timezone: str | None = None
    notes: Notes = field(default_factory=Notes)
    default_date_order: str | None = None  # for a column in which no date has a part above 12
    is_lenient: bool = False  # whether an unreadable time becomes INVALID_TIME instead of raising InvalidRowError
    stated_zone: str = ""  # the zone that the log itself gives for these times

    def parse(self, values: pd.Series) -> np.ndarray:
        """Parse Unix times, dates as text, or time objects."""
        if pd.api.types.is_datetime64_any_dtype(values):
            times = self._localize(pd.DatetimeIndex(values, copy=False), values)
        elif self.time_format and "%" in self.time_format:
            text = values.astype("str").str.strip().str.replace(r"^(\d+)\.0$", r"\1", regex=True)
            times = self._parse_pattern(text, self.time_format)
        elif (numbers := _to_numbers(values)) is not None:
            times = self._parse_numbers(numbers, values)
        else:
            times = self._parse_text(values.astype("str"))
        if len(times) and (times.min() < _FIRST_TIME or times.max() > _LAST_TIME):
            is_invalid = (times < _FIRST_TIME) | (times > _LAST_TIME)
            self._reject(values, is_invalid, _FORMAT_ADVICE)
            return np.where(is_invalid, INVALID_TIME, times)
        return times

    def parse_column(self, values: pd.Series, zones: pd.Series | None = None) -> np.ndarray:
        """Parse all times of a table, with the zone of each in `zones`. Refuse numbers that may not be Unix times."""
        if not self.time_format and not pd.api.types.is_datetime64_any_dtype(values):
            self._reject_ambiguous_numbers(values.iloc[:: max(1, len(values) // _SAMPLE_SIZE)])
        return self.parse(values) if zones is None else self._parse_by_zone(values, zones, TimestampParser.parse)

    def _reject(self, values: pd.Series, is_invalid: Any, advice: str) -> None:
        if not self.is_lenient:
            raise_for_invalid(values, is_invalid, self.label, advice, InvalidRowError)

    def _raise_ambiguous(self, values: pd.Series, meanings: str, first_format: str, second_format: str) -> None:
        advice = f"Say which with {format_option('time_format', first_format)} or --time-format {second_format}."
        raise_for_invalid(values, [True], self.label, f"Its times can be read as {meanings}. {advice}")

    def _reject_ambiguous_numbers(self, sample: pd.Series) -> None:
        texts = [str(value).strip() for value in sample.tolist()]
        advice = "A spreadsheet has rounded it. Export the data again, and import this column as text."
        raise_for_invalid(sample, [bool(_ROUNDED_NUMBER.fullmatch(text)) for text in texts], self.label, advice)
        integer_parts = [re.sub(r"[.,]\d*$", "", text) for text in texts]
        time_count = sum(any(map(str.isdigit, text)) for text in texts)
        for pattern, meaning, time_format, unit in _AMBIGUOUS_NUMBERS:
            is_matched = np.array(list(map(re.compile(pattern).fullmatch, integer_parts)), bool)
            if is_matched.sum() >= _MIN_AMBIGUOUS_SHARE * time_count > 0:
                self._raise_ambiguous(sample[is_matched], f"{meaning} or as Unix {unit}", time_format, unit)

    def _parse_numbers(self, numbers: np.ndarray, original: pd.Series) -> np.ndarray:
        if not len(numbers):
            return np.empty(0, np.int64)
        if self.time_format == "spreadsheet":
            days = np.where(np.abs(numbers) < 3e6, numbers - _SPREADSHEET_EPOCH_DAY, np.nan)
            return self._localize(pd.to_datetime(np.rint(days * (DAY // 1000)), unit="ms"), original)
        if self.time_format in _NANOSECONDS_BY_UNIT:
            return self._convert_unit(numbers, self.time_format)
        units = list(_NANOSECONDS_BY_UNIT)
        lowest, highest = np.searchsorted(_UNIT_THRESHOLDS, [numbers.min(), numbers.max()], "right")
        if lowest == highest and not np.isnan(numbers.min()):
            return self._convert_unit(numbers, units[highest])
        times = np.empty(len(numbers), np.int64)
        unit_indices = np.searchsorted(_UNIT_THRESHOLDS, np.nan_to_num(numbers), "right")
        for index in np.unique(unit_indices):
            times[unit_indices == index] = self._convert_unit(numbers[unit_indices == index], units[index])
        return times

    def _convert_unit(self, numbers: np.ndarray, unit: str) -> np.ndarray:
        scale = _NANOSECONDS_BY_UNIT[unit] / 1000
        is_valid = (numbers >= _FIRST_TIME / scale) & (numbers <= min(_LAST_TIME / scale, 9e18))
        if is_valid.any():
            self.notes.add_sentence(f"Times are read as Unix {unit}.")
        numbers = numbers if is_valid.all() else np.where(is_valid, numbers, 0)
        integers = numbers.astype(np.int64, copy=False)
        times = integers * int(scale) if scale >= 1 else integers // 1000
        if numbers.dtype.kind == "f":
            times += np.rint((numbers - integers) * scale).astype(np.int64)
        times[~is_valid] = INVALID_TIME
        return times

    def _parse_text(self, text: pd.Series) -> np.ndarray:
        if text.iloc[:1].str.match(date_text.TWITTER_DATE).any():
            text = date_text.rewrite_twitter_dates(text)
        for arrow_type in (pa.timestamp("us", "UTC"), pa.timestamp("us")):
            with suppress(pa.ArrowInvalid):
                pa.array(text.iloc[:1]).cast(arrow_type)  # A failing cast is slow, so one value is tried first.
                return self._localize(pd.DatetimeIndex(pa.array(text).cast(arrow_type).to_pandas()), text)
        text = text.fillna("").str.replace("[\u00a0\u202f]", " ", regex=True).str.strip()
        times = np.full(len(text), INVALID_TIME)
        is_number = text.str.match(_NUMBER).to_numpy()
        if is_number.any() and (numbers := _to_numbers(text[is_number].str.replace(",", "."))) is not None:
            times[is_number] = self._parse_numbers(numbers, text[is_number])
            if not self.time_format and text[~is_number].str.contains(r"\d[-/.:]\d").any():
                times[is_number & (times < MIN_CALENDAR_TIME)] = INVALID_TIME
        times[~is_number] = self._parse_dates(text[~is_number])
        return times

    def _parse_dates(self, original: pd.Series) -> np.ndarray:
        text = self._rewrite_year_first(date_text.rewrite_twitter_dates(original))
        text = text.str.replace(r" ?(?:UTC|GMT)$", "Z", regex=True).str.replace(_EXCEL_DATE, r"\1 \2 20\3", regex=True)
        times = np.full(len(text), INVALID_TIME)
        is_zoned_iso = (text.str.match(_ISO_DATE) & text.str.contains(_ISO_ZONE)).to_numpy()
        dates = pd.to_datetime(text[is_zoned_iso], format="ISO8601", utc=True, errors="coerce")
        times[is_zoned_iso] = self._localize(pd.DatetimeIndex(dates), original[is_zoned_iso])
        is_pending = times == INVALID_TIME
        times[is_pending] = self._parse_by_zone(*date_text.split_zones(text[is_pending]), TimestampParser._parse_local)
        return times

    def _parse_by_zone(
        self, values: pd.Series, zones: pd.Series, parse: Callable[[TimestampParser, pd.Series], np.ndarray]
    ) -> np.ndarray:
        times = np.full(len(values), INVALID_TIME)
        for zone, positions in zones.groupby(zones.array).indices.items():
            times[positions] = parse(replace(self, stated_zone=zone or self.stated_zone), values.iloc[positions])
        return times

    def _parse_local(self, text: pd.Series) -> np.ndarray:
        times = np.full(len(text), INVALID_TIME)
        is_iso = (text.str.match(_ISO_DATE) & ~text.str.contains(r"[A-SU-Za-z]|[T ].*[+-]")).to_numpy()
        dates = pd.to_datetime(text[is_iso], format="ISO8601", errors="coerce")
        times[is_iso] = self._localize(pd.DatetimeIndex(dates), text[is_iso])
        tried_patterns: set[str | None] = {None}
        while len(pending := np.flatnonzero(times == INVALID_TIME)) and len(tried_patterns) <= _MAX_PATTERN_COUNT:
            patterns = map(date_text.guess_pattern, text.iloc[pending[:: len(pending) // 100 + 1]])
            if (pattern := next((pattern for pattern in patterns if pattern not in tried_patterns), None)) is None:
                break
            tried_patterns.add(pattern)
            times[pending] = self._parse_pattern(text.iloc[pending], pattern)
        return times

    def _rewrite_year_first(self, text: pd.Series) -> pd.Series:
        """Rewrite dates such as 31/01/2024 as 2024-01-31. One order holds for the whole column."""
        is_matched, parts = date_text.split_numeric_dates(text)
        if not is_matched.any():
            return text
        order = self.time_format if self.time_format in DATE_ORDERS else date_text.infer_date_order(parts)
        first, second = parts["first"].str.zfill(2), parts["second"].str.zfill(2)
        if not (order := order or self.default_date_order) and (first != second).any():
            self._raise_ambiguous(text[is_matched], "day-first or as month-first", *DATE_ORDERS)
        day, month = (first, second) if order == "day-first" else (second, first)
        self._reject(text[is_matched], month > "12", f"The other dates are {order}. Write all in one order.")
        if order:
            self.notes.add_sentence(f"Dates are read {order}.")
        rewritten = text.copy()
        clocks = date_text.normalize_clocks(parts["clock"])
        rewritten[is_matched] = (parts["year"] + "-" + month + "-" + day + " " + clocks).str.strip().array
        return rewritten.mask(is_matched & rewritten.str.match(r"\d+-(?:1[3-9]|[2-9])"), "")

    def _parse_pattern(self, text: pd.Series, pattern: str) -> np.ndarray:
        try:
            dates = pd.to_datetime(text, format=pattern, utc="%z" in pattern.lower(), errors="coerce")
        except ValueError:
            return np.full(len(text), INVALID_TIME)
        # pandas accepts "now" and "today" under any pattern.
        return self._localize(pd.DatetimeIndex(dates.where(text.str.contains(r"\d"))), text)

    def _localize(self, dates: pd.DatetimeIndex, original: pd.Series) -> np.ndarray:
        """Convert `dates` to microseconds. Naive dates are in `stated_zone`, or else in `timezone`."""
        if dates.tz is None and dates.notna().any():
            if not self.stated_zone:
                self.notes.add_sentence(f"Times without a zone are read as {self.timezone or 'UTC'}.")
            zone = (
                find_stated_zone(self.stated_zone, self.timezone) if self.stated_zone else parse_timezone(self.timezone)
            )
            if zone is None:
                advice = (
                    f"Its zone {self.stated_zone[:40]!r} is unknown or ambiguous. Name the zone that uses this "
                    f"abbreviation, as in {format_option('timezone', 'America/Chicago')}, write an offset such as "
                    "-06:00, or switch off a zone column with --column timezone=."
                )
                self._reject(original, dates.notna(), advice)
                return np.full(len(dates), INVALID_TIME)
            localized = dates.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
            advice = (
                f"A daylight saving change in {zone} repeats or skips that time. Add its offset, as in 01:30-05:00, "
                f"or give a fixed zone, as in {format_option('timezone', '-05:00')}."
            )
            self._reject(original, localized.isna() & dates.notna(), advice)
            dates = localized
        return (dates if dates.unit == "us" else dates.as_unit("us")).asi8


def parse_timestamps(values: pd.Series, label: str) -> np.ndarray:
    """Parse Unix times, dates as text or time objects into microseconds since 1970. A naive time is UTC."""
    return TimestampParser(label).parse(values)


def parse_timestamp(value: Any, label: str, time_format: str | None = None, timezone: str | None = None) -> int:
    """Parse the argument `label`, which may have any spelling that a log's times may have."""
    try:
        return int(TimestampParser(label, time_format, timezone).parse(pd.Series([value], name="time"))[0])
    except UptakeError:
        raise UptakeError(f"{label} must be Unix seconds or a time like '2024-03-01 12:30', not {value!r}.") from None


def _to_numbers(values: pd.Series) -> np.ndarray | None:
    """Return `values` as integers or else as floats, or None unless all are numbers."""
    if pd.api.types.is_bool_dtype(values):
        return None
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(float, na_value=np.nan) if values.hasnans else values.to_numpy()
    text = pa.array(values.astype("str"))
    for dtype in (np.float64,) if text.null_count else (np.int64, np.float64):
        with suppress(pa.ArrowInvalid):
            return _cast_parallel(text, np.empty(len(text), dtype))
    return None


def _cast_parallel(text: pa.Array, numbers: np.ndarray) -> np.ndarray:
    def cast_chunk(chunk: slice) -> None:
        numbers[chunk] = text[chunk].cast(pa.from_numpy_dtype(numbers.dtype))

    cast_chunk(slice(100))  # A failing cast is slow, so a few values are tried first.
    map_chunks(cast_chunk, len(numbers), None)
    return numbers
