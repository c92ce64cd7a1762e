"""The fitted model, and its public methods."""

from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from uptake.data.ids import require_columns, require_ids
from uptake.data.index import MISSING_ID
from uptake.data.log import Log
from uptake.data.queries import encode_queries
from uptake.data.statistics import find_period
from uptake.data.timestamps import parse_timestamp, parse_timestamps
from uptake.durations import HOUR
from uptake.errors import UptakeError
from uptake.jit.arrays import Array
from uptake.prediction.calibrator import estimate_log_total, predict_probabilities
from uptake.prediction.candidates import list_candidates, select_shortlist
from uptake.prediction.features.context import Moments
from uptake.prediction.features.history import count_adopters
from uptake.prediction.forecaster import Forecaster
from uptake.prediction.reasons import explain_ranks
from uptake.prediction.scorer import sample_reference_users
from uptake.prediction.serialization import ModelParameters, Training, read_model, write_model
from uptake.sampling.risk_set import expand_queries, list_risk_set
from uptake.validation import validate_choice, validate_integer

_SHORTLIST_SIZE, _SHORTLIST_PER_RANK = 100_000, 100
_BASELINE_SIZE = 64


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Predicts who adopts a topic next, how likely that is, and how far the topic spreads.

    Create one with `fit` or `load_model`. It holds no ids: each call reads users' histories from the log that it is
    given, using only the rows strictly before each query's time. `cores` changes no result.

    Attributes
    ----------
    horizon
        The hours to which probabilities and forecasts refer, or `None` for a model from a version 1 file.
    training
        `last_row`, the time of the last training row; `adoptions`, the number of adoptions by exposed users that
        were learned from; and `seed`.
    """

    parameters: ModelParameters

    def __repr__(self) -> str:
        return f"<Model: {self.training.adoptions:,} adoptions up to {self.training.last_row:%Y-%m-%d %H:%M} UTC>"

    @property
    def training(self) -> Training:
        return self.parameters.training

    @property
    def horizon(self) -> float | None:
        return None if self.parameters.forecaster is None else self.parameters.forecaster.horizon / HOUR

    def score(self, log: Log, queries: pd.DataFrame, *, cores: int | None = None) -> Array:
        """Score how likely each user is to be the next adopter of a topic.

        Parameters
        ----------
        log
            The log that holds the users' histories.
        queries
            A table with the columns `user`, `topic` and `time`.
        cores
            The number of threads. By default all cores.

        Returns
        -------
        numpy.ndarray
            A score per query. At 0 the user is as likely as the average exposed user, and each 1 above that
            multiplies the odds by about e. A user who has adopted, or is not in the log before `time`, scores −20.
        """
        return self.parameters.scorer.compute_scores(log, encode_queries(log, queries), cores)[0]

    def rank(
        self,
        log: Log,
        topic: Any,
        at: Any = None,
        top: int | None = 20,
        candidates: str = "all",
        *,
        cores: int | None = None,
    ) -> pd.DataFrame:
        """List the users who are likeliest to adopt a topic next.

        Parameters
        ----------
        log
            The log that holds the users' histories.
        topic
            The topic's id. On a topic that nobody has used, users are ranked by their habits.
        at
            The time of the ranking. By default just after the log's last row, not counting outliers.
        top
            The number of users to list, or `None` for all. Of more than 100,000 candidates, only a shortlist is
            scored, unless `top` is `None`.
        candidates
            `"all"` for every user who appears in the log before `at` and has not adopted, or `"exposed"` for those
            of them who have an active neighbour.
        cores
            The number of threads. By default all cores.

        Returns
        -------
        pandas.DataFrame
            `user`; `score`, as from `Model.score`; `probability` that the user adopts within the horizon, unless the
            model is from a version 1 file; and `reasons`, in words. `attrs["candidates"]` counts the candidates, and
            `attrs["exposed"]` the exposed users.

        Raises
        ------
        UptakeError
            If `topic` is empty, or `at`, `top` or `candidates` is invalid.
        """
        scorer, forecaster, calibrator, _ = self.parameters
        time, top = _resolve_time(log, at), None if top is None else validate_integer(top, "top", minimum=1)
        is_exposed_only = validate_choice(candidates, ("all", "exposed"), "candidates") == "exposed"
        moment = Moments(_encode_topics(log, pd.Series([topic], name="topic"), "the call"), np.array([time]))
        code = int(moment.topics[0])
        exposed = list_risk_set(log, code, time)
        users = pool = exposed if is_exposed_only else list_candidates(log, code, time)
        if top is not None:
            size = max(_SHORTLIST_SIZE, _SHORTLIST_PER_RANK * top)
            users = select_shortlist(log, scorer.scales, code, time, pool, size, cores)
        scores, logits = scorer.compute_scores(log, expand_queries(users[None], *moment), cores)
        best = np.argsort(-scores, kind="stable")[:top]

        ranking = pd.DataFrame({"user": log.users.take(users[best]), "score": scores[best]})
        if forecaster is not None and calibrator is not None:
            log_shares = logits[best] - estimate_log_total(log, scorer, moment)
            indices = np.zeros(len(best), int)
            ranking["probability"] = predict_probabilities(log, forecaster, calibrator, moment, indices, log_shares)
        # Fewer than two exposed users are no average to compare with.
        baseline = (
            sample_reference_users(log, *moment)[0] if len(exposed) > 1 else pool[:: 1 + len(pool) // _BASELINE_SIZE]
        )
        ranking["reasons"] = pd.array(explain_ranks(scorer, log, users[best], baseline, code, time), dtype="str")
        ranking.attrs.update(candidates=len(pool), exposed=len(exposed))
        return ranking

    def forecast(self, log: Log, queries: pd.DataFrame, level: float = 0.8) -> pd.DataFrame:
        """Forecast how many more users adopt each topic within the horizon.

        Parameters
        ----------
        log
            The log that holds the topics' histories.
        queries
            A table with the columns `topic` and `time`.
        level
            The share of outcomes that the interval is meant to cover, between 0 and 1.

        Returns
        -------
        pandas.DataFrame
            With the index of `queries`: `expected`, the mean; `median`, the center on a logarithmic scale; and the
            interval's inclusive bounds `low` and `high`.

        Raises
        ------
        UptakeError
            If `queries` or `level` is invalid, or the model is from a version 1 file.
        """
        forecaster, label = self._require_forecaster(), "the queries"
        require_columns(queries, ("topic", "time"), label)
        moments = Moments(_encode_topics(log, queries["topic"], label), parse_timestamps(queries["time"], label))
        return pd.DataFrame(forecaster.forecast_adopters(log, moments, _validate_level(level))._asdict(), queries.index)

    def rank_topics(self, log: Log, at: Any = None, top: int | None = 20, level: float = 0.8) -> pd.DataFrame:
        """List the live topics, fastest growing first. A topic is live if it gained an adopter in the last horizon.

        Parameters
        ----------
        log
            The log that holds the topics' histories.
        at
            The time of the forecast. By default just after the log's last row, not counting outliers.
        top
            The number of topics to list, or `None` for all.
        level
            The share of outcomes that the interval is meant to cover, between 0 and 1.

        Returns
        -------
        pandas.DataFrame
            `topic`, its `adopters` so far, and the columns of `Model.forecast`, in descending order of `expected`.
            `attrs["live"]` counts the live topics.

        Raises
        ------
        UptakeError
            If `at`, `top` or `level` is invalid, or the model is from a version 1 file.
        """
        forecaster, time, rows = self._require_forecaster(), _resolve_time(log, at), log.index.rows
        top = None if top is None else validate_integer(top, "top", minimum=1)
        start = time - 1 - forecaster.horizon
        topics = np.unique(rows.topic[slice(*np.searchsorted(rows.time, [start, time]))])
        earlier_counts, counts = (count_adopters(log, topics, np.full(len(topics), end)) for end in (start, time))
        topics, counts = topics[counts > earlier_counts], counts[counts > earlier_counts]
        forecast = forecaster.forecast_adopters(
            log, Moments(topics, np.full(len(topics), time)), _validate_level(level)
        )
        table = pd.DataFrame({"topic": log.topics.take(topics), "adopters": counts, **forecast._asdict()})
        table = table.sort_values("expected", ascending=False, kind="stable", ignore_index=True)[:top]
        table.attrs["live"] = len(topics)
        return table

    def save(self, path: str | Path) -> None:
        """Write the model as a JSON file, which `load_model` reads in this and every later release.

        Parameters
        ----------
        path
            The file to write. An existing file is replaced atomically.

        Raises
        ------
        UptakeError
            If `path` cannot be written.
        """
        write_model(Path(path).expanduser(), self.parameters)

    def _require_forecaster(self) -> Forecaster:
        if self.parameters.forecaster is None:
            raise UptakeError(
                "This model is from a version 1 file, which has no forecaster. Fit again to forecast: "
                "run uptake fit, or call uptake.fit."
            )
        return self.parameters.forecaster


def load_model(path: str | Path) -> Model:
    """Read a model that `Model.save` or `uptake fit` wrote. Nothing in the file is executed.

    Parameters
    ----------
    path
        A model file of version 1 or 2.

    Returns
    -------
    Model

    Raises
    ------
    UptakeError
        If the file is unreadable, damaged, or of a newer version.
    """
    return Model(read_model(Path(path).expanduser()))


def _resolve_time(log: Log, at: Any) -> int:
    return find_period(log).end + 1 if at is None else parse_timestamp(at, "at")


def _encode_topics(log: Log, ids: pd.Series, label: str) -> Array:
    topics = log.encode_topics(ids, label)
    if (is_unknown := topics == MISSING_ID).any():
        require_ids(ids[is_unknown], label)
    return topics


def _validate_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise UptakeError(f"level must be a number between 0 and 1, such as 0.8, not {level!r}.")
    return float(level)
