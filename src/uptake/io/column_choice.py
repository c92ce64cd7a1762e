"""Choice, by their content, among several columns that fit one role."""

from itertools import product
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from uptake.io import id_spaces
from uptake.io.columns import CONTENT_CHOSEN_ROLES, is_id_column, normalize_name
from uptake.io.missing_values import MARKS
from uptake.io.reposts import QUOTE_TYPES, REPOST_TYPES, split_retweet_marks
from uptake.io.table_content import TableContent

TRUE_WORDS, FALSE_WORDS = ("1", "1.0", "true", "yes", "t", "y"), ("0", "0.0", "false", "no", "f", "n")
_SAMPLE_SIZE = 20_000


class Candidate(NamedTuple):
    """The column at `TableContent.positions[role][rank]`."""

    role: str
    rank: int


def choose_columns(tables: list[TableContent]) -> dict[str, Candidate]:
    """Choose one column per role for all `tables`, which must have the same candidates."""
    positions = tables[0].positions
    usable = {role: _list_usable_ranks(tables, role) for role in positions}
    choices = {role: Candidate(role, ranks[0]) for role, ranks in usable.items() if ranks}
    names = {role: list(map(tables[0].get_name, found)) for role, found in positions.items()}
    other_role = "source" if "source" in positions else "reposter"
    if len(usable["user"]) > 1 or len(usable.get(other_role, ())) > 1:
        others = {rank: _list_values(tables, other_role, rank) for rank in usable.get(other_role, ())}
        if not others and "text" in positions:
            retweeted = split_retweet_marks(_list_values(tables, "text", 0)[:_SAMPLE_SIZE])[0]
            others = {0: retweeted.filter(pc.not_equal(retweeted, ""))}
        if others := {rank: values for rank, values in others.items() if len(values)}:
            users = {rank: _list_values(tables, "user", rank) for rank in usable["user"]}
            ranks = _choose_pair(users, names["user"], others, names.get(other_role, ["screen_name"]))
            pair = zip(("user", other_role), ranks, strict=True)
            choices |= {role: Candidate(role, rank) for role, rank in pair if role in positions}
    # "RT @name" is translated to an account id through a column of screen names.
    name_ranks = [rank for rank in usable["user"] if not is_id_column(names["user"][rank])]
    if "text" in positions and name_ranks and choices["user"].rank not in name_ranks:
        choices["screen_name"] = Candidate("user", name_ranks[0])
    return choices


def _list_values(tables: list[TableContent], role: str, rank: int) -> pa.Array:
    values = pa.concat_arrays([table.columns[table.positions[role][rank]].list_present() for table in tables])
    return values.filter(pc.invert(pc.is_in(values, pa.array(MARKS, values.type))))


def _list_usable_ranks(tables: list[TableContent], role: str) -> list[int]:
    """Return the candidates whose values suit `role`. If all of several id columns are blank, the first is kept."""
    ranks = range(len(tables[0].positions[role]))
    if role not in CONTENT_CHOSEN_ROLES or (len(ranks) == 1 and role not in ("type", "is_repost")):
        return [0]

    def is_usable(rank: int) -> bool:
        values = _list_values(tables, role, rank)
        if role == "type":
            return not (REPOST_TYPES | QUOTE_TYPES).isdisjoint(map(normalize_name, values[:_SAMPLE_SIZE].to_pylist()))
        if role == "is_repost":
            return bool(pc.all(pc.is_in(pc.utf8_lower(values), pa.array(TRUE_WORDS + FALSE_WORDS))).as_py())
        return len(values) > 0

    return list(filter(is_usable, ranks)) or ([] if role in ("type", "is_repost") else [0])


def _choose_pair(
    users: dict[int, pa.Array], user_names: list[str], sources: dict[int, pa.Array], source_names: list[str]
) -> tuple[int, int]:
    """Return the ranks of the first user and source columns that share many ids, preferring a pair of one kind."""
    overlaps = {pair: id_spaces.count_shared_ids(users[pair[0]], sources[pair[1]]) for pair in product(users, sources)}

    def count_mismatches(pair: tuple[int, int]) -> tuple[bool, ...]:
        user, source = pair
        is_generic = normalize_name(source_names[source]) == "source"
        return (
            2 * overlaps[pair] < max(overlaps.values()),
            is_generic,
            not overlaps[pair] and id_spaces.classify_ids(users[user]) != id_spaces.classify_ids(sources[source]),
            not is_generic and is_id_column(user_names[user]) != is_id_column(source_names[source]),
        )

    return min(overlaps, key=count_mismatches)
