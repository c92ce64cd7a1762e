"""The table of who follows whom."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from uptake.data.timestamps import INVALID_TIME
from uptake.errors import UptakeError
from uptake.io import id_spaces
from uptake.io.columns import FOLLOW_NAMES, ColumnMatcher
from uptake.io.containers.table import Source
from uptake.io.context import ReadContext
from uptake.io.files import File
from uptake.io.missing_values import drop_marked_follows
from uptake.io.rows import RowSet, TextColumn
from uptake.io.table_content import read_table_content
from uptake.io.table_times import parse_optional_times

_ENDS = ("follower", "followee")


def read_follows(source: Source, users: TextColumn, context: ReadContext) -> RowSet:
    """Read `follower`, `followee` and `time`, which is `MIN_TIME` for a follow without one. `users` are the log's."""
    # Only its name distinguishes Weng's mutual pairs from other edge lists, whose direction would be a guess.
    is_mutual = (
        isinstance(source, File)
        and (source.path.name.lower().startswith("follower_gcc") or context.options.format == "weng")
        and re.match(r"\s*\d+[ \t]+\d+\s", source.head)
    )
    columns = {"follower": 0, "followee": 1} if is_mutual else context.options.columns
    table = read_table_content(source, ColumnMatcher(FOLLOW_NAMES, _ENDS, columns), context)
    used = ", ".join(f"{role} from {table.get_name(found[0])!r}" for role, found in table.positions.items())
    layout = "pairs of users who follow each other" if is_mutual else f"follows ({table.table.container}): {used}"
    offset = context.register_file(str(source), layout, table.table.unit)
    ends = {role: id_spaces.restore_integer_ids(table.get_column(table.positions[role][0])) for role in _ENDS}
    if id_spaces.has_float_ids(users):  # ".0" is part of the log's ids.
        ends = {role: table.get_column(table.positions[role][0]) for role in _ENDS}
    times = parse_optional_times(table, "followed_at", context)
    follows = RowSet(ends | {"time": times}, table.lines + offset).drop_rows(times == INVALID_TIME)
    follows = drop_marked_follows(follows, users, context)
    for role in _ENDS:
        follows = context.drop_bad_rows(follows, follows[role].find_missing(), role, "Fill it in or remove the row.")
        id_spaces.refuse_rounded_ids(follows, role, context)
    if is_mutual:
        reversed_follows = follows.assign_columns(follower=follows["followee"], followee=follows["follower"])
        return RowSet.concatenate([follows, reversed_follows])
    return follows


def require_shared_users(users: TextColumn, ends: list[TextColumn], label: str) -> None:
    """Raise `UptakeError` unless the two `ends` of the follows table `label` identify accounts as `users` does."""
    user_ids = users.list_present()
    advice = "Give both tables the same kind of id, or choose columns with --column user=NAME and follower=NAME."
    for role, column in zip(_ENDS, ends, strict=True):
        id_spaces.require_same_id_space(
            user_ids, "the log's users", column.list_present(), f"the {role}s in {label}", advice
        )
    follow_ids = pa.concat_arrays([column.list_present() for column in ends])
    if len(follow_ids) and not pc.is_in(user_ids, follow_ids).true_count:
        raise UptakeError(
            f"No follower or followee in {label} is a user of the log: it has {id_spaces.format_examples(follow_ids)}, "
            f"and the log has {id_spaces.format_examples(user_ids)}. {advice}"
        )
