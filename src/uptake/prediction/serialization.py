"""The model file: JSON that holds only numbers and feature names. `docs/predictor.md` describes its keys."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, model_validator

from uptake.errors import UptakeError
from uptake.prediction.calibrator import CALIBRATOR_INPUT_NAMES
from uptake.prediction.features.context import SPAN_COUNT, TimeScales
from uptake.prediction.features.growth import GROWTH_FEATURE_NAMES
from uptake.prediction.features.matrix import FEATURE_NAMES
from uptake.prediction.forecaster import QUANTILE_LEVELS, ErrorTable, Forecaster
from uptake.prediction.network import Network
from uptake.prediction.regression import Regressor
from uptake.prediction.scorer import Scorer
from uptake.prediction.version1 import map_stored_names

FORMAT, VERSION = "uptake model", 2

_Weight = Annotated[float, Field(gt=-1e6, lt=1e6)]
_Duration = Annotated[float, Field(gt=0, lt=2**60)]


class Training(NamedTuple):
    """What a model learned from."""

    last_row: pd.Timestamp
    adoptions: int  # by exposed users
    seed: int


class ModelParameters(NamedTuple):
    """Everything that a model file stores. Version 1 has no forecaster and no calibrator."""

    scorer: Scorer
    forecaster: Forecaster | None
    calibrator: Regressor | None
    training: Training


class _StoredNetwork(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    features: tuple[str, ...]
    linear: list[_Weight]
    hidden: list[list[_Weight]]
    bias: list[_Weight]
    output: list[_Weight]

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        unit_counts = {len(self.bias), len(self.output), *map(len, self.hidden)}
        if len(unit_counts) > 1 or {len(self.linear), len(self.hidden)} != {len(self.features)}:
            raise ValueError("its features and its lists of weights differ in length")
        return self

    def decode_network(self, names: Sequence[str], stored_names: Mapping[str, str] | None = None) -> Network:
        """Order the weights by `names`. Those of a feature that `stored_names` does not map to are zero."""
        stored_names = stored_names or {name: name for name in names}
        if sorted(self.features) != sorted(stored_names):
            raise ValueError("its features are not those of its version")
        rows = [names.index(stored_names[name]) for name in self.features]
        linear, hidden = np.zeros(len(names), np.float32), np.zeros((len(names), len(self.bias)), np.float32)
        linear[rows], hidden[rows] = self.linear, self.hidden
        return Network(linear, hidden, np.array(self.bias, np.float32), np.array(self.output, np.float32))


class _StoredRegressor(_StoredNetwork):
    intercept: _Weight

    def decode_regressor(self, names: Sequence[str]) -> Regressor:
        return Regressor(self.decode_network(names), self.intercept)


class _StoredForecaster(_StoredRegressor):
    predictions: list[_Weight] = Field(min_length=1)
    mean_ratios: list[Annotated[float, Field(ge=0)]]
    residuals: list[Annotated[list[_Weight], Field(min_length=len(QUANTILE_LEVELS), max_length=len(QUANTILE_LEVELS))]]

    @model_validator(mode="after")
    def _check_bins(self) -> Self:
        if not len(self.predictions) == len(self.mean_ratios) == len(self.residuals):
            raise ValueError("predictions, mean_ratios and residuals differ in length")
        return self


class _StoredModel(_StoredNetwork):
    last_row: AwareDatetime
    adoptions: int
    seed: int
    spans: list[_Duration] = Field(min_length=SPAN_COUNT, max_length=SPAN_COUNT)

    def decode_training(self) -> Training:
        return Training(pd.Timestamp(self.last_row).tz_convert("UTC"), self.adoptions, self.seed)


class _Version1(_StoredModel):
    typical_logit: float = Field(alias="usual_pull")

    def decode_parameters(self) -> ModelParameters:
        network = self.decode_network(FEATURE_NAMES, map_stored_names())
        scorer = Scorer(1, TimeScales(np.array(self.spans), 0.0), network, self.typical_logit)
        return ModelParameters(scorer, None, None, self.decode_training())


class _Version2(_StoredModel):
    typical_logit: float
    missing_elapsed: _Duration
    horizon: int = Field(gt=0, lt=2**58)
    forecaster: _StoredForecaster
    calibrator: _StoredRegressor

    def decode_parameters(self) -> ModelParameters:
        scales = TimeScales(np.array(self.spans), self.missing_elapsed)
        errors = ErrorTable(**{name: np.array(getattr(self.forecaster, name)) for name in ErrorTable._fields})
        return ModelParameters(
            Scorer(2, scales, self.decode_network(FEATURE_NAMES), self.typical_logit),
            Forecaster(self.horizon, self.forecaster.decode_regressor(GROWTH_FEATURE_NAMES), errors),
            self.calibrator.decode_regressor(CALIBRATOR_INPUT_NAMES),
            self.decode_training(),
        )


def read_model(path: Path) -> ModelParameters:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise UptakeError(f"Cannot read the model {path}: {error.strerror}. Check the path.") from None
    except ValueError, RecursionError:
        content = None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise UptakeError(f"{path} is not a whole uptake model. Give a file that `uptake fit` or `model.save` wrote.")
    if (version := content.get("version")) not in (1, VERSION):
        raise UptakeError(
            f"{path} is a model of format version {version!r}, and this release reads versions 1 and {VERSION}. "
            "Upgrade uptake."
        )
    try:
        return (_Version1 if version == 1 else _Version2).model_validate(content).decode_parameters()
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")])
    except ValueError as error:
        cause = str(error)
    raise UptakeError(f"The model {path} is damaged ({cause}). Restore the file or fit again.")


def write_model(path: Path, parameters: ModelParameters) -> None:
    """Write `parameters` in the version from which they were loaded, or else in the current one."""
    text = json.dumps(_encode_parameters(parameters)) + "\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The rename is atomic, so a failed save leaves an older file intact.
        with TemporaryDirectory(dir=path.parent) as directory:
            temporary_path = Path(directory, "model")
            temporary_path.write_text(text, encoding="utf-8")
            temporary_path.replace(path)
    except OSError as error:
        raise UptakeError(f"Cannot save the model as {path}: {error.strerror}. Choose another path.") from None


def _encode_parameters(parameters: ModelParameters) -> dict[str, Any]:
    scorer, forecaster, calibrator, training = parameters
    content = {
        "format": FORMAT,
        "version": scorer.version,
        **training._asdict(),
        "last_row": training.last_row.isoformat(),
        "spans": scorer.scales.spans.tolist(),
    }
    if forecaster is None or calibrator is None:
        stored_names = map_stored_names()
        rows, network = [FEATURE_NAMES.index(name) for name in stored_names.values()], scorer.network
        network = network._replace(linear=network.linear[rows], hidden=network.hidden[rows])
        return content | {"usual_pull": scorer.typical_logit} | _encode_network(network, list(stored_names))
    errors = {name: values.tolist() for name, values in forecaster.errors._asdict().items()}
    return content | {
        "missing_elapsed": scorer.scales.missing_elapsed,
        "horizon": forecaster.horizon,
        "typical_logit": scorer.typical_logit,
        **_encode_network(scorer.network, FEATURE_NAMES),
        "forecaster": _encode_regressor(forecaster.regressor, GROWTH_FEATURE_NAMES) | errors,
        "calibrator": _encode_regressor(calibrator, CALIBRATOR_INPUT_NAMES),
    }


def _encode_regressor(regressor: Regressor, names: Sequence[str]) -> dict[str, Any]:
    return _encode_network(regressor.network, names) | {"intercept": regressor.intercept}


def _encode_network(network: Network, names: Sequence[str]) -> dict[str, Any]:
    """The round trip through `str` keeps only the digits that single precision needs."""
    weights = {name: values.astype(str).astype(float).tolist() for name, values in network._asdict().items()}
    return {"features": names, **weights}
