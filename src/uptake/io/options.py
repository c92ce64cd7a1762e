"""The reading options, defined once for `read_log`, a dataset's config entry and the command's flags.

`--help` and config validation import this module, so it must not import NumPy, pandas or Arrow.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from uptake.data.time_options import TIME_FORMATS, parse_timezone
from uptake.errors import UptakeError
from uptake.io.readers.registry import get_readers
from uptake.validation import validate_choice

FORMATS = tuple(sorted(get_readers()))
TOPIC_KINDS = ("post", "hashtag")
FLAGS = ("has_link", "has_mention", "has_hashtag")
ROLES = (
    *("user", "source", "topic", "time", "date", "clock", "timezone", "hashtags", "text", *FLAGS),
    *("post", "original", "type", "is_repost", "reposter", "reposted_at"),
    *("follower", "followee", "followed_at"),
)
TABLE_OPTIONS = ("follows", "user_attributes", "topic_attributes")


@dataclass(frozen=True)
class Flag:
    """How an option appears on the command line. A flag with its own `name` is repeated, once per element."""

    metavar: str | None
    name: str | None = None
    selects_rows: bool = False


def _define_choice(choices: Iterable[str], label: str) -> Any:
    names = tuple(choices)
    return Annotated[Literal[names], BeforeValidator(lambda name: validate_choice(name, names, label))]


def _normalize_columns(columns: Any) -> Any:
    if not isinstance(columns, Mapping):
        return {} if columns is None else columns
    return {validate_choice(role, ROLES, "column role"): _normalize_column(column) for role, column in columns.items()}


def _normalize_column(column: Any) -> str | int | None:
    """Return a name, a position, or None for no column. Flags and Snakemake's --config pass all three as text."""
    if column is None or column == "":
        return None
    return int(text) if (text := str(column)).isdecimal() else text


def _validate_time_format(time_format: str | None) -> str | None:
    if not time_format or "%" in time_format:
        return time_format or None
    return validate_choice(time_format, (*TIME_FORMATS, "a pattern like '%d.%m.%Y'"), "time format")


def _validate_timezone(name: str | None) -> str | None:
    parse_timezone(name)
    return name


def _validate_encoding(encoding: str | None) -> str | None:
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise UptakeError(f"Unknown encoding {encoding!r}. Common encodings are cp1252 and utf-16.") from None
    return encoding


def _list_strings(values: Any) -> list[str]:
    is_single = isinstance(values, str) or not isinstance(values, Iterable)
    return [str(value) for value in ([values] if is_single else values) if value is not None]


def _reject_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise UptakeError(f"Expected a number, not {value!r}.")
    return int(value) if isinstance(value, Integral) else value


Format: Any = _define_choice(FORMATS, "format")
TopicKind: Any = _define_choice(TOPIC_KINDS, "kind of topic")
BadRowAction: Any = _define_choice(("error", "skip"), "action for bad rows")


class ReadOptions(BaseModel):
    """The validated options of `read_log`. Each field's docstring is its help text."""

    model_config = ConfigDict(
        extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True, defer_build=True
    )

    follows: Annotated[Any, Flag("FILE")] = None
    """A table of who follows whom. Ties then come from it."""
    user_attributes: Annotated[Any, Flag("FILE")] = None
    """A table of user ids, then any columns."""
    topic_attributes: Annotated[Any, Flag("FILE")] = None
    """A table of topic ids, then any columns."""
    format: Annotated[Format | None, Flag("NAME")] = None
    """The format. By default it is detected from the content."""
    topic: Annotated[TopicKind, Flag("KIND")] = "post"
    """Whether each post (the default) or each hashtag is a topic."""
    columns: Annotated[
        dict[str, str | int | None], BeforeValidator(_normalize_columns), Flag("ROLE=NAME", "--column")
    ] = {}
    """The column of a role: a name (user=Account), a position from 0, a dotted path, or nothing for no column."""
    sheet: Annotated[str | None, Flag("NAME")] = None
    """The sheet of a workbook."""
    encoding: Annotated[str | None, AfterValidator(_validate_encoding), Flag("NAME")] = None
    """The encoding of text that is not Unicode, such as cp1252."""
    time_format: Annotated[str | None, AfterValidator(_validate_time_format), Flag("NAME")] = None
    """day-first, month-first, a unit from seconds to nanoseconds, spreadsheet, or a strptime pattern."""
    timezone: Annotated[str | None, AfterValidator(_validate_timezone), Flag("ZONE")] = None
    """The zone of times that have none, such as Europe/Berlin. By default UTC."""
    no_source: Annotated[str | None, Flag("TEXT")] = None
    """The text that marks an empty source."""
    missing_values: Annotated[
        Annotated[list[str], BeforeValidator(_list_strings)] | None, Flag("TEXT", "--missing-value")
    ] = None
    """The texts that mark a missing id, in place of NA, null and the like; '' for none."""
    on_bad_rows: Annotated[BadRowAction, Flag("ACTION")] = "error"
    """Whether a row with a missing or unreadable value is an error (the default) or is counted and omitted (skip)."""
    scientific_ids: Annotated[bool, Flag(None)] = False
    """Accept ids such as 1.3E+18."""
    since: Annotated[Any, Flag("TIME", selects_rows=True)] = None
    """Omit the rows before this time."""
    until: Annotated[Any, Flag("TIME", selects_rows=True)] = None
    """Omit the rows from this time on."""
    exclude_topics: Annotated[list[str], BeforeValidator(_list_strings), Flag("TOPIC", "--exclude-topic", True)] = []
    """Topics to omit."""
    sample_topics: Annotated[
        float, Field(gt=0, le=1), BeforeValidator(_reject_boolean), Flag("SHARE", selects_rows=True)
    ] = 1.0
    """The share of topics to keep, such as 0.1."""
    sample_seed: Annotated[int, Field(ge=0), BeforeValidator(_reject_boolean), Flag("N", selects_rows=True)] = 0
    """The seed of the sample of topics."""

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        """Validate `options`, and raise `UptakeError` for the first that is invalid."""
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            problem = error.errors()[0]
        name = problem["loc"][0]
        if problem["type"] == "extra_forbidden":
            raise UptakeError(f"Unknown option {name!r}. Choose from {', '.join(cls.model_fields)}.")
        if problem["type"] == "value_error":
            raise UptakeError(f"{name}: {problem['ctx']['error']}")
        raise UptakeError(f"{name}: {problem['msg']}, not {problem['input']!r}.")

    def get_explicit(self) -> dict[str, Any]:
        """Return the options that were given, including those that equal their default."""
        return {name: value for name, value in self if name in self.model_fields_set}


def format_column_option(role: str) -> str:
    """Format the option that selects the column of `role`, for an error message."""
    return f"--column {role}=NAME (in Python, columns={{{role!r}: 'NAME'}})"
