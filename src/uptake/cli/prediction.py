"""The predictor's commands."""

import json
from pathlib import Path
from typing import Annotated

import typer
lazy import numpy as np
lazy import pandas as pd

from uptake.cli.parameters import Cores, Force, Logs, Seed, format_examples
from uptake.cli.read_options import add_read_flags, list_input_files, read_log_files
from uptake.cli.terminal import print_stderr, print_stdout, show_progress
from uptake.durations import describe_duration
from uptake.errors import UptakeError
from uptake.io.options import ReadOptions
from uptake.io.paths import expand_path
from uptake.io.writing import require_writable
lazy from uptake.data.log import Log, to_datetime_index
lazy from uptake.data.statistics import find_period
lazy from uptake.io.selection import match_topics, parse_time_option
lazy from uptake.prediction.fitting import fit
lazy from uptake.prediction.model import Model, load_model

app = typer.Typer()

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from uptake fit.")]
Time = Annotated[str | None, typer.Option(metavar="TIME", help="By default just after the log's last row.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print a JSON object per line.")]


@app.command(
    "fit",
    epilog=format_examples("fit tweets.jsonl.gz --out model.json", "fit reposts.csv --until 2024-04-01 --horizon 1d"),
)
@add_read_flags
def fit_model(
    logs: Logs,
    read_options: ReadOptions,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")] = Path("model.json"),
    horizon: Annotated[
        str | None,
        typer.Option(
            metavar="DURATION", help="For probabilities and forecasts, such as 1d. By default scaled to the log."
        ),
    ] = None,
    cores: Cores = None,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Learn who adopts next and how far topics spread, and save the model."""
    require_writable(out, force, list_input_files(logs, read_options))
    out.parent.mkdir(parents=True, exist_ok=True)
    log = _read_log(logs, read_options)
    with show_progress("Fitting"):
        model = fit(log, seed=seed, horizon=horizon, cores=cores)
    model.save(out)
    print_stdout(
        f"Learned from {model.training.adoptions:,} adoptions by exposed users. Probabilities and forecasts are for "
        f"the next {_describe_horizon(model)}. The model is in {out}."
    )


@app.command("rank", epilog=format_examples("rank model.json tweets.jsonl.gz climate --topic hashtag --top 10"))
@add_read_flags
def rank_users(
    model_file: ModelFile,
    logs: Logs,
    name: Annotated[str, typer.Argument(metavar="TOPIC", help="The post or hashtag that may be adopted.")],
    read_options: ReadOptions,
    at: Time = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="The number of users to list.")] = 20,
    candidates: Annotated[
        str,
        typer.Option(
            metavar="WHO", help="all who have not adopted, or only the exposed: those with an active neighbour."
        ),
    ] = "all",
    as_json: AsJson = False,
    cores: Cores = None,
) -> None:
    """List the users likeliest to adopt a topic next, and why."""
    model, log = load_model(model_file), _read_log(logs, read_options)
    topic = _find_topic(log, name)
    if topic is None:
        print_stderr(
            f"There is no topic {name!r} in the log, so users are ranked by their habits alone. Its topics look like "
            f"{log.topics[0][:80]!r}; uptake inspect lists the largest."
        )
    with show_progress("Ranking"):
        ranking = model.rank(log, topic or name, _parse_time(log, at, read_options), top, candidates, cores=cores)
    print_stderr(
        f"Candidates for {topic or name!r}: {ranking.attrs['candidates']:,}, of whom {ranking.attrs['exposed']:,} have "
        "an active neighbour. Columns: user, score, "
        + ("" if model.horizon is None else f"probability of adopting in the next {_describe_horizon(model)}, ")
        + "reasons."
    )
    width = max(map(len, ranking["user"]), default=0)
    for row in ranking.to_dict("records"):
        probability = f"{row['probability']:8.2%}" if "probability" in row else ""
        line = f"{row['user']:{width}} {row['score']:6.2f}{probability}  {row['reasons']}"
        print_stdout(json.dumps(row) if as_json else line)


@app.command(
    "forecast",
    epilog=format_examples(
        "forecast model.json reposts.csv", "forecast model.json tweets.jsonl.gz climate --topic hashtag"
    ),
)
@add_read_flags
def forecast_topics(
    model_file: ModelFile,
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="LOG... [TOPIC]", help="The log's files, then a topic. Without one, live topics are listed."
        ),
    ],
    read_options: ReadOptions,
    at: Time = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="The number of live topics to list.")] = 20,
    level: Annotated[float, typer.Option(metavar="SHARE", help="The share of outcomes that an interval covers.")] = 0.8,
    as_json: AsJson = False,
) -> None:
    """Forecast how many more users adopt a topic, or list the live topics, fastest growing first."""
    has_topic = len(arguments) > 1 and not _is_log_path(arguments[-1])
    model = load_model(model_file)
    log = _read_log(list(map(Path, arguments[:-1] if has_topic else arguments)), read_options)
    time, horizon = _parse_time(log, at, read_options), _describe_horizon(model)
    if has_topic:
        topic = _find_topic(log, arguments[-1])
        if topic is None:
            raise UptakeError(
                f"There is no file {arguments[-1]!r}, and no topic {arguments[-1]!r} in the log. Its topics look like "
                f"{log.topics[0][:80]!r}; leave the topic out to list the live ones."
            )
        queries = pd.DataFrame({"topic": [topic], "time": [time]})
        table = queries[["topic"]].join(model.forecast(log, queries, level))
    else:
        table = model.rank_topics(log, time, top, level)
        print_stderr(f"Live topics, which gained an adopter in the last {horizon}: {table.attrs['live']:,}.")
    print_stderr(
        f"Further adopters in the next {horizon} from {time:%Y-%m-%d %H:%M} UTC. From low to high is "
        f"the {level:.0%} interval."
    )
    if as_json:
        for row in table.to_dict("records"):
            print_stdout(json.dumps(row))
    elif len(table):
        print_stdout(table.to_string(index=False, float_format="{:,.1f}".format))


def _read_log(paths: list[Path], read_options: ReadOptions) -> Log:
    log = read_log_files(paths, read_options)
    print_stderr("\n".join(log.notes))
    return log


def _is_log_path(argument: str) -> bool:
    """Test whether `argument` names a file, a directory of data files, or a pattern that matches files."""
    try:
        return bool(expand_path(argument))
    except UptakeError, OSError:
        return False


def _find_topic(log: Log, name: str) -> str | None:
    try:
        return log.topics[match_topics(log.topics, [name])][0]
    except UptakeError:
        return None


def _parse_time(log: Log, at: str | None, read_options: ReadOptions) -> pd.Timestamp:
    time = find_period(log).end + 1 if at is None else parse_time_option(at, "--at", read_options)
    return to_datetime_index(np.array([time]))[0]


def _describe_horizon(model: Model) -> str:
    return "" if model.horizon is None else describe_duration(model.horizon).removeprefix("1 ")
