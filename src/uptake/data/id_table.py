"""A hash table that encodes Arrow strings as integers, without creating Python strings.

It is faster than Arrow's `dictionary_encode` and `index_in` (see docs/speed.md), since it prefetches its
slots, compares eight bytes at a time, and persists between calls.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uptake.data.index import MISSING_ID
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel, kernel
from uptake.jit.intrinsics import get_item, prefetch

_PREFETCH_DISTANCE = 64
_BATCH_SIZE = 2**15  # The bytes and hashes of a batch stay in the cache between the two passes.
_LOW_BITS = 2**32 - 1
_WORD_SIZE = 8


class StringBuffer(NamedTuple):
    """String i is the bytes `start[i] : start[i + 1]`, and `words[b]` holds the eight bytes from offset b."""

    start: Array
    words: Array


class IdTable:
    """Assigns consecutive codes, from 0, to distinct strings in order of insertion. Null counts as the empty string."""

    def __init__(self) -> None:
        self._slots = np.zeros(1, np.int64)  # 2³² × a string's hash + its offset in `_entries`; 0 if free
        self._entries = np.zeros(1, np.int64)  # per string: 2³² × its length + its code, then its words
        self._count, self._entries_size = 0, 1
        self._batches = [pa.array([], pa.large_string())]

    @property
    def values(self) -> pa.Array:
        """The distinct strings, in order of their codes."""
        return pa.concat_arrays(self._batches)

    def insert_strings(self, strings: pa.Array | pa.ChunkedArray) -> Array:
        """Return the code of each string, after inserting those that are new."""
        codes = np.empty(len(strings), np.int32)
        for batch, buffer, batch_codes in _split_batches(strings, codes):
            self._reserve_capacity(len(batch), len(buffer.words))
            inserted = np.empty(len(batch), np.int32)
            count, self._entries_size = _encode_batch(
                buffer, self._slots, self._entries, self._count, self._entries_size, batch_codes, inserted
            )
            self._batches.append(batch.take(inserted[: count - self._count]))
            self._count = count
        return codes

    def find_codes(self, strings: pa.Array | pa.ChunkedArray) -> Array:
        """Return the code of each string, or `MISSING_ID`."""
        codes = np.empty(len(strings), np.int32)
        for _, buffer, batch_codes in _split_batches(strings, codes):
            _encode_batch(buffer, self._slots, self._entries, self._count, self._entries_size, batch_codes, codes[:0])
        return codes

    def _reserve_capacity(self, string_count: int, byte_count: int) -> None:
        if 2 * (self._count + string_count) > len(self._slots):
            slots = np.zeros(2 << (self._count + string_count).bit_length(), np.int64)
            _rehash_slots(self._slots, slots)
            self._slots = slots
        if (word_count := self._entries_size + 2 * string_count + byte_count // _WORD_SIZE) > len(self._entries):
            entries = np.empty(2 * word_count, np.int64)
            entries[: self._entries_size] = self._entries[: self._entries_size]
            self._entries = entries


def factorize_strings(strings: pa.Array | pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Return the code of each string, and the distinct strings in order of their codes."""
    table = IdTable()
    return table.insert_strings(strings), table.values


def argsort_strings(strings: pa.Array) -> Array:
    """Return the indices that sort `strings` bytewise. The first eight bytes are sorted as one integer."""
    start, words = _build_buffer(strings)
    padding_bits = 8 * np.maximum(_WORD_SIZE - np.diff(start), 0).astype(np.uint64)
    prefixes = words[start[:-1]].view(np.uint64).byteswap() >> padding_bits
    prefixes <<= padding_bits
    order = np.argsort(prefixes)
    equals_next = np.diff(prefixes[order]) == 0
    tied = np.flatnonzero(np.append(equals_next, False) | np.append(False, equals_next))
    order[tied] = order[tied][pc.sort_indices(strings.take(order[tied]))]
    return order


def _split_batches(strings: pa.Array | pa.ChunkedArray, codes: Array) -> Iterator[tuple[pa.Array, StringBuffer, Array]]:
    """Yield each batch of `strings`, its buffer, and its slice of `codes`."""
    offset = 0
    strings = strings.cast(pa.large_string())
    strings = strings.fill_null("") if strings.null_count else strings
    for chunk in strings.chunks if isinstance(strings, pa.ChunkedArray) else [strings]:
        for first in range(0, len(chunk), _BATCH_SIZE):
            batch = chunk.slice(first, _BATCH_SIZE)
            yield batch, _build_buffer(batch), codes[offset : offset + len(batch)]
            offset += len(batch)


def _build_buffer(strings: pa.Array) -> StringBuffer:
    """`strings` must be large strings without nulls."""
    _, offsets, data = strings.buffers()
    start = np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset)
    padded = b"".join([memoryview(data)[start[0] : start[-1]], bytes(_WORD_SIZE + 1)])
    return StringBuffer(start - start[0], np.ndarray(len(padded) - _WORD_SIZE + 1, np.int64, padded, strides=(1,)))


@kernel
def _encode_batch(
    buffer: StringBuffer, slots: Array, entries: Array, count: int, entries_size: int, codes: Array, inserted: Array
) -> tuple[int, int]:
    """Fill `codes`, and return the new `count` and `entries_size`.

    Unless `inserted` is empty, unknown strings are inserted and their indices are written to it.
    """
    for index in range(len(codes)):
        codes[index] = _hash_string(buffer, index)
    initial_count, mask = count, len(slots) - 1
    for index in range(len(codes)):
        if index + _PREFETCH_DISTANCE < len(codes):
            prefetch(slots, get_item(codes, index + _PREFETCH_DISTANCE) & mask)
            slot = get_item(codes, index + _PREFETCH_DISTANCE // 2)
            next_offset = get_item(slots, (slot + (get_item(slots, slot & mask) >> 32 != slot)) & mask) & _LOW_BITS
            prefetch(entries, next_offset)
            prefetch(entries, next_offset + 3)
        hash_value = slot = codes[index] + 0  # The addition widens it to 64 bits.
        content = get_item(slots, slot & mask)
        while content and (content >> 32 != hash_value or _is_different(entries, content & _LOW_BITS, buffer, index)):
            slot += 1
            content = get_item(slots, slot & mask)
        if content:
            codes[index] = get_item(entries, content & _LOW_BITS) & _LOW_BITS
        elif len(inserted):
            slots[slot & mask] = (hash_value << 32) + entries_size
            codes[index], inserted[count - initial_count] = count, index
            entries[entries_size] = ((buffer.start[index + 1] - buffer.start[index]) << 32) + count
            for offset in range(buffer.start[index], buffer.start[index + 1], _WORD_SIZE):
                entries_size += 1
                entries[entries_size] = _load_word(buffer, offset, buffer.start[index + 1])
            count, entries_size = count + 1, entries_size + 1
        else:
            codes[index] = MISSING_ID
    return count, entries_size


@kernel
def _rehash_slots(slots: Array, new_slots: Array) -> None:
    mask = len(new_slots) - 1
    for content in slots:
        if content:
            slot = content >> 32
            while new_slots[slot & mask]:
                slot += 1
            new_slots[slot & mask] = content


@inline_kernel
def _load_word(buffer: StringBuffer, offset: int, end: int) -> int:
    """Return the eight bytes from `offset`, with those from `end` on shifted out."""
    return get_item(buffer.words, offset) << 8 * max(offset + _WORD_SIZE - end, 0)


@inline_kernel
def _hash_string(buffer: StringBuffer, index: int) -> int:
    offset, end = get_item(buffer.start, index), get_item(buffer.start, index + 1)
    state = end - offset
    while offset < end:
        word = state ^ _load_word(buffer, offset, end)
        state = (word ^ (word >> 32)) * 0x2545F4914F6CDD1D
        offset += _WORD_SIZE
    return ((state ^ (state >> 29)) * 0x369DEA0F31A53F85) >> 32


@inline_kernel
def _is_different(entries: Array, entry: int, buffer: StringBuffer, index: int) -> bool:
    offset, end = get_item(buffer.start, index), get_item(buffer.start, index + 1)
    difference = (get_item(entries, entry) >> 32) ^ (end - offset)
    while offset < end and not difference:
        entry += 1
        difference = get_item(entries, entry) ^ _load_word(buffer, offset, end)
        offset += _WORD_SIZE
    return difference != 0
