"""Hashtags: their normal form, lists of them in a cell, and their extraction from a post's text."""

import ast
import json
import re
import warnings
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uptake.data.id_table import factorize_strings
from uptake.data.ids import fold_case
from uptake.io.context import ReadContext
from uptake.io.rows import RowSet, TextColumn
from uptake.jit.arrays import Array

# The characters of a hashtag, as Twitter's twitter-text library defines them.
_LETTERS = r"\pL\pM"
_TAG_CHARACTERS = (
    _LETTERS
    + r"\p{Nd}_"
    + "\u200c\u200d\ua67e\u05be\u05f3\u05f4\uff5e\u301c\u309b\u309c\u30a0\u30fb\u3003\u0f0b\u0f0c\xb7"
)
# What follows a number sign is a tag if it has a letter, and is neither truncated ("#clim…") nor a URL's scheme.
_VALID_TAG = rf"(?s)^[{_TAG_CHARACTERS}]*[{_LETTERS}][{_TAG_CHARACTERS}]*(?:$|[^{_TAG_CHARACTERS}…:]|….|:(?:$|[^/]))"
_INVALID_PREFIX = rf"[{_TAG_CHARACTERS}&/]$"
# An emoji's variation selector ends a word, as does a line break that an exporter has escaped.
_WORD_END = "(?:[\ufe0e\ufe0f]|\\\\[nrt])$"
_FULL_WIDTH_SIGN = "\uff03"

_BRACKETED_LIST = r"(?s)^(?:\[.*\]|\{.*\}|\(.*\)|(?:c|list|character)\(.*\))$"


def normalize_hashtags(tags: pa.Array) -> pa.Array:
    """Return `tags` case-folded, and without the number sign."""
    return pc.utf8_ltrim(pc.utf8_trim_whitespace(fold_case(tags.cast(pa.large_string()))), "#")


def extract_hashtags(texts: pa.Array) -> pa.ListArray:
    """Return the list of hashtags in each text."""
    counts, remainders = find_hashtags(texts)
    tags = pc.struct_field(pc.extract_regex(remainders, rf"^(?P<tag>[{_TAG_CHARACTERS}]+)"), "tag")
    return pa.ListArray.from_arrays(np.append(0, counts.cumsum()).astype(np.int32), tags)


def find_hashtags(texts: pa.Array) -> tuple[Array, pa.Array]:
    """Return the number of hashtags in each text and, for each hashtag, the text from it to the next number sign."""
    if _FULL_WIDTH_SIGN.encode() in (texts.buffers()[2] or pa.py_buffer(b"")).to_pybytes():
        texts = pc.replace_substring(texts, _FULL_WIDTH_SIGN, "#")
    pieces = pc.split_pattern(texts, "#")
    owners = pc.list_parent_indices(pieces).to_numpy()
    before = np.flatnonzero(owners[1:] == owners[:-1])
    prefixes, remainders = pieces.values.take(before), pieces.values.take(before + 1)
    is_inside_word = np.array(pc.match_substring_regex(prefixes, _INVALID_PREFIX))
    is_inside_word[is_inside_word] = pc.invert(pc.match_substring_regex(prefixes.filter(is_inside_word), _WORD_END))
    is_keycap = pc.or_(pc.starts_with(remainders, "\ufe0f"), pc.starts_with(remainders, "\u20e3"))
    is_tag = pc.and_not(pc.match_substring_regex(remainders, _VALID_TAG), is_keycap).to_numpy(False) & ~is_inside_word
    return np.bincount(owners[before[is_tag]], minlength=len(texts)), remainders.filter(is_tag)


def has_hashtag_lists(column: TextColumn) -> bool:
    """Return whether a column's cells are mostly bracketed lists, or some are lists such as "#a #b"."""
    sample = column.list_present()[:1000]
    is_bracketed = pc.match_substring_regex(sample, r"""^\[\s*(?:\]$|['"{#\d].*\]$)""")
    has_several = pc.match_substring_regex(sample, r"^#[^\s#]+(?:[\s,;|]+#[^\s#]+)+$")
    return 2 * is_bracketed.true_count > len(sample) or has_several.true_count > 0


def split_hashtag_lists(cells: pa.Array, allows_spaces: bool = False) -> pa.ListArray:
    """Split cells such as `a;b`, `#a #b`, `['a', 'b']`, `c("a", "b")` or `[{"tag": "a"}]` into lists.

    If `allows_spaces`, a space separates tags only in a column that has no other separator.
    """
    is_bracketed = pc.match_substring_regex(cells, _BRACKETED_LIST)
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        joined = [";".join(_parse_bracketed_list(cell)) + ";" for cell in cells.filter(is_bracketed).to_pylist()]
    cells = pc.replace_with_mask(cells, is_bracketed, pa.array(joined, cells.type)) if joined else cells
    keeps_spaces = allows_spaces and pc.any(pc.match_substring_regex(cells, "[,;|]")).as_py()
    separators = rf",;|\x{{ff0c}}\x{{3001}}{'' if keeps_spaces else r'\s\pZ'}"
    cells = pc.replace_substring_regex(
        cells, rf"(^|[{separators}\s])[#{_FULL_WIDTH_SIGN}]|([^{separators}])#(\pL)", r"\1\2;\3"
    )
    return pc.split_pattern_regex(cells, f"[{separators}]+")


def expand_hashtags(rows: RowSet, tag_lists: list[tuple[pa.ListArray, Array]], context: ReadContext) -> RowSet:
    """Return one row per row and distinct hashtag, which becomes its `topic`.

    Each element of `tag_lists` holds lists of hashtags, and the index of each row's list.
    """
    owners, tags = [], []
    for lists, indices in tag_lists:
        codes, distinct = factorize_strings(lists.flatten())
        offsets = np.append(0, pc.list_value_length(lists).to_numpy().cumsum())
        lists = pa.LargeListArray.from_arrays(offsets, codes).take(indices)
        owners.append(pc.list_parent_indices(lists).to_numpy())
        tags.append(TextColumn(lists.flatten().to_numpy(), normalize_hashtags(distinct)))
    topics = TextColumn.concatenate(tags)
    pairs = np.unique((np.concatenate(owners) * len(topics.values) + topics.codes)[topics.codes > 0])
    owner, code = np.divmod(pairs, len(topics.values))
    context.notes.add_count(len(rows) - np.count_nonzero(np.bincount(owner)), "Posts and reposts without a hashtag")
    context.notes.add_sentence("Topics are hashtags.")
    context.caseless_topics = True
    rows = rows.drop_columns("topic", "hashtags", "text", "post", "original").take_rows(owner)
    return rows.assign_columns(topic=TextColumn.from_codes(code, topics.values))


def merge_hashtag_spellings(topics: TextColumn) -> TextColumn:
    """Normalise each topic that starts with # and equals another as a hashtag, together with those others."""
    if not pc.any(is_hashtag := pc.starts_with(topics.values, "#")).as_py():
        return topics
    spellings, distinct = factorize_strings(topics.values)
    codes, normalized = factorize_strings(normalize_hashtags(distinct))
    is_merged = (np.bincount(codes) > 1) & (np.bincount(codes[spellings], is_hashtag.to_numpy(False)) > 0)
    is_merged &= pc.not_equal(normalized, "").to_numpy(False)
    codes = codes[spellings]
    return TextColumn(topics.codes, pc.if_else(is_merged[codes], normalized.take(codes), topics.values))


def _parse_bracketed_list(cell: str) -> list[str]:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            items = parse(cell)
            if isinstance(items, list | tuple | set) and not re.search(r"""['"]\s+['"]""", cell):
                return [_get_tag(item) for item in items if item is not None]
    if cell == "character(0)":
        return []
    content = re.sub(r"^\w*.|.$", "", cell)
    return re.findall(r"""['"]([^'"]*)['"]""", content) or [content]


def _get_tag(item: object) -> str:
    """Return the tag of a list item, which may be an entity such as {"text": "a", "indices": [0, 2]}."""
    if isinstance(item, dict):
        return str(item.get("tag") or item.get("text") or item.get("name") or "")
    return str(item)
