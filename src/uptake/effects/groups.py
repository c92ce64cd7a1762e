"""The before-after ratio split by a variable, with a test of equal ratios."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from uptake.data.index import MISSING_ID
from uptake.data.log import Log
from uptake.effects.contrasts import Contrast, TermFit
from uptake.effects.design import KIND, MAX_GROUP_COUNT, PERIOD, SAME_PREFIX
from uptake.effects.entries import TOPIC_CASE, USER_CASE, Entries
from uptake.effects.headline import Headline
from uptake.effects.pairs import Cases
from uptake.effects.sample import PairBlock, PairSample
from uptake.effects.terms import Grouping, Terms, build_terms, get_columns
from uptake.errors import UptakeError
from uptake.jit.arrays import Array
from uptake.stats.conditional_logit import Design, compute_equality_p_value


class Variable(NamedTuple):
    """A variable of `by`. Entries that are in none of the named groups share one more group, which is not reported."""

    group_names: list[str]
    grouping: Grouping
    omission: str = ""  # what that further group holds


class GroupEffects(NamedTuple):
    ratios: dict[str, Contrast]
    p_value: float
    omission: str


def validate_variables(log: Log, by: str | Iterable[str] | None) -> list[str]:
    """Return the distinct names in `by`, after checking that each is built in or one of the log's attributes."""
    user_names, topic_names = list(log.user_attributes), list(log.topic_attributes)
    choices = [*user_names, *topic_names, *(SAME_PREFIX + name for name in user_names), KIND, PERIOD]
    names = [] if by is None else list(by) if isinstance(by, Iterable) and not isinstance(by, str) else [by]
    for name in names:
        if name not in choices:
            hint = "" if user_names or topic_names else " Other variables require user_attributes or topic_attributes."
            raise UptakeError(f"Unknown variable {name!r} in by. Choose from {', '.join(choices)}.{hint}")
        if choices.count(name) > 1:
            raise UptakeError(
                f"The variable {name!r} in by is ambiguous: it names more than one of a user attribute, a topic "
                "attribute and a built-in variable. Rename the attribute's column."
            )
    return list(dict.fromkeys(names))


def estimate_by_group(log: Log, headline: Headline, name: str) -> GroupEffects:
    """Fit the ratio with its before and after terms split by the variable `name`."""
    variable = define_variable(log, headline.cases, name)
    terms = build_terms(headline.sample, headline.window, grouping=variable.grouping)
    fit = headline.fit_split_terms(terms.design)
    ratios = [fit.estimate_ratio(get_columns(index)) for index in range(len(variable.group_names))]
    supported = [index for index, ratio in enumerate(ratios) if not ratio.reason]
    designs = [terms.design]
    if name not in (KIND, PERIOD, *log.topic_attributes):
        # Users differ in susceptibility, so with topic clusters alone even random groups of users would differ.
        designs.append(_cluster_by_user(log, headline.sample, terms))
    p_value = float(np.max([_test_equal_ratios(design, fit, supported, headline.sample.cores) for design in designs]))
    return GroupEffects(dict(zip(variable.group_names, ratios, strict=True)), p_value, variable.omission)


def define_variable(log: Log, cases: Cases, name: str) -> Variable:
    rows = log.index.rows
    if name in log.user_attributes:
        return _split_by_attribute(log.user_attributes[name], np.diff(log.index.activity.start), "users", rows.user)
    if name in log.topic_attributes:
        return _split_by_attribute(log.topic_attributes[name], np.diff(log.index.adoptions.start), "topics", rows.topic)
    if name == KIND:
        return _split_by_kind(log)
    if name == PERIOD:
        return _split_by_period(log, cases)
    return _split_by_agreement(log, log.user_attributes[name.removeprefix(SAME_PREFIX)])


def _split_by_attribute(values: pd.Series, sizes: Array, noun: str, id_by_row: Array) -> Variable:
    """Split by an attribute of the slot's user or topic. Only the values with the largest total `sizes` get a group."""
    codes, distinct = pd.factorize(values, sort=True)
    totals = np.bincount(codes + 1, sizes, len(distinct) + 1)[1:]
    kept = np.sort(np.argsort(-totals, kind="stable")[:MAX_GROUP_COUNT])
    group_by_code = np.full(len(distinct) + 1, len(kept))  # the code −1, for a missing value, reads the last element
    group_by_code[kept] = range(len(kept))
    group_by_id, case_by_slot = group_by_code[codes], USER_CASE if noun == "users" else TOPIC_CASE

    def get_groups(block: PairBlock, entries: Entries) -> Array:
        return group_by_id[id_by_row[_get_case_rows(block, entries, case_by_slot)]]

    omission = ""
    if omitted_count := np.count_nonzero((group_by_id == len(kept)) & (sizes > 0)):
        beyond = f" or outside the {MAX_GROUP_COUNT} largest groups" if len(distinct) > len(kept) else ""
        omission = f"No group holds the {noun} without a value{beyond} ({omitted_count:,})."
    return Variable([_format_value(value) for value in distinct[kept]], Grouping(len(kept) + 1, get_groups), omission)


def _split_by_agreement(log: Log, values: pd.Series) -> Variable:
    codes = pd.factorize(values)[0]

    def get_groups(block: PairBlock, entries: Entries) -> Array:
        user, neighbour = (
            codes[log.index.rows.user[_get_case_rows(block, entries, USER_CASE)]],
            codes[entries.neighbour],
        )
        return np.where(np.minimum(user, neighbour) < 0, 2, user != neighbour)

    missing_count = np.count_nonzero((codes < 0) & (np.diff(log.index.activity.start) > 0))
    omission = f"No group holds the ties of users without a value ({missing_count:,})." if missing_count else ""
    return Variable(["same", "different"], Grouping(3, get_groups), omission)


def _split_by_kind(log: Log) -> Variable:
    def is_repost(rows: Array) -> Array:
        return log.index.rows.source[rows] != MISSING_ID

    def has_one_kind(block: PairBlock) -> Array:
        return is_repost(block.rows[:, 0]) == is_repost(block.rows[:, 1])

    return Variable(["own post", "repost"], Grouping(2, _group_by_earlier_case(is_repost), has_one_kind))


def _split_by_period(log: Log, cases: Cases) -> Variable:
    rows = log.index.rows
    case_rows = cases.rows[cases.authors[rows.topic[cases.rows]] != rows.user[cases.rows]]
    median_time = rows.time[case_rows[len(case_rows) // 2]] if len(case_rows) else 0
    get_groups = _group_by_earlier_case(lambda earlier_rows: rows.time[earlier_rows] >= median_time)
    return Variable(["first half", "second half"], Grouping(2, get_groups))


def _group_by_earlier_case(get_row_groups: Callable[[Array], Array]) -> Callable[[PairBlock, Entries], Array]:
    return lambda block, entries: get_row_groups(block.rows[entries.pair, 0])


def _get_case_rows(block: PairBlock, entries: Entries, case_by_slot: tuple[int, ...]) -> Array:
    return block.rows[entries.pair, np.take(case_by_slot, entries.slot_in_pair)]


def _format_value(value: object) -> str:
    """Format a group's name. A column of integers with missing values holds floats."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _cluster_by_user(log: Log, sample: PairSample, terms: Terms) -> Design:
    blocks = [
        rows._replace(clusters=log.index.rows.user[block.rows.take(pair_indices, axis=0)])
        for rows, block, pair_indices in zip(terms.design.blocks, sample.blocks, terms.pair_indices, strict=True)
    ]
    return terms.design._replace(blocks=blocks, cluster_count=len(log.users))


def _test_equal_ratios(design: Design, fit: TermFit, groups: list[int], cores: int | None) -> float:
    """Return the p-value of the hypothesis that `groups` have equal ratios, or NaN if the test is undefined."""
    if len(groups) < 2:
        return math.nan
    ratios = np.zeros((len(groups), design.column_count))
    np.put_along_axis(ratios, np.array([get_columns(group) for group in groups]), [1, -1], axis=1)
    return compute_equality_p_value(design, fit.coefficients, ratios[1:] - ratios[0], cores)
