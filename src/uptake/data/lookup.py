"""Lookup of the ids that users type among a log's ids."""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uptake.data.id_table import IdTable
from uptake.data.ids import FLOAT_ID, cast_ids, fold_case, normalize_strings
from uptake.data.index import MISSING_ID
from uptake.jit.arrays import Array


class IdLookup:
    """Finds ids among `ids`: exactly, or else under the normalisation that the readers apply.

    That normalisation ignores surrounding whitespace, a float's `.0` and the `prefix` ("@" or "#"). It ignores case if
    the ids are case-insensitive, or if the id to find has the prefix, which marks it as a screen name or a hashtag.
    """

    def __init__(self, ids: pd.Index, prefix: str, is_caseless: bool) -> None:
        self._ids, self._prefix, self._is_caseless = pa.array(ids), prefix, is_caseless
        self._table = IdTable()
        self._table.insert_strings(self._ids)

    def encode(self, values: pd.Series, label: str) -> Array:
        """Return the index of each value, or `MISSING_ID`. `label` names the values' table in errors."""
        names = cast_ids(values, label)
        indices = self._table.find_codes(names)
        if (is_missed := indices == MISSING_ID).any():
            missed = names.filter(is_missed).combine_chunks().dictionary_encode()
            indices[is_missed] = self._encode_inexact(missed.dictionary)[missed.indices.to_numpy()]
        return indices

    def _encode_inexact(self, names: pa.Array) -> Array:
        names = normalize_strings(names)
        bare = pc.replace_substring_regex(pc.utf8_ltrim(names, self._prefix), FLOAT_ID, r"\1")
        prefixed = pc.utf8_replace_slice(bare, 0, 0, self._prefix)
        indices = self._table.find_codes(names)
        for spelling in (bare, prefixed):
            indices = np.where(indices == MISSING_ID, self._table.find_codes(spelling), indices)
        ignores_case = self._is_caseless | pc.starts_with(names, self._prefix).to_numpy(False)
        if (is_pending := (indices == MISSING_ID) & ignores_case).any():
            table, folded_indices = self._folded
            indices[is_pending] = folded_indices[table.find_codes(fold_case(bare.filter(is_pending)))]
        return indices

    @cached_property
    def _folded(self) -> tuple[IdTable, Array]:
        """The case-folded ids, and the index of each; `MISSING_ID` where several ids fold alike, and at the end."""
        table = IdTable()
        codes = table.insert_strings(fold_case(pc.utf8_ltrim(self._ids, self._prefix)))
        indices = np.full(len(codes) + 1, MISSING_ID, np.int32)
        indices[codes] = np.where(np.bincount(codes)[codes] == 1, np.arange(len(codes)), MISSING_ID)
        return table, indices
