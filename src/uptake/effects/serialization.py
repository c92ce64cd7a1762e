"""Nested dictionaries as strict JSON, which has no literal for NaN or infinity."""

import json
import math
from os import PathLike
from pathlib import Path
from typing import Any


def write_json(values: dict[str, Any], path: str | PathLike[str]) -> None:
    """Write `values` with `null` for NaN and `"inf"` for infinity."""
    Path(path).write_text(json.dumps(encode_non_finite(values), indent=1, allow_nan=False) + "\n")


def read_json(path: str | PathLike[str]) -> dict[str, Any]:
    """Read a file that `write_json` wrote."""
    return json.loads(Path(path).read_text(), object_hook=_decode_values)


def encode_non_finite(value: Any) -> Any:
    """Replace NaN by None and infinity by `"inf"`, as a config spells it, in a value or a nested dictionary."""
    if isinstance(value, dict):
        return {key: encode_non_finite(item) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "inf"
    return value


def _decode_values(values: dict[str, Any]) -> dict[str, Any]:
    return {key: math.nan if value is None else math.inf if value == "inf" else value for key, value in values.items()}
