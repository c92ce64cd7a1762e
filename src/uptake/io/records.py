"""The records of a JSON file: one per line, or in arrays and indented documents."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec

from uptake.data.errors import quote_value
from uptake.errors import UptakeError
from uptake.io.context import ReadContext
from uptake.io.files import MAX_LINE_LENGTH, MIB, File

_JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]])')
_DOCUMENT_START = re.compile(r"\s*(?:\[|\{[ \t]*\n)")
_MAX_TRUNCATED_COUNT, _MAX_TRUNCATED_SHARE = 3, 0.01
_SAMPLE_SIZE = 100
_DECODE_ERRORS = (msgspec.DecodeError, RecursionError)


def is_json(file: File) -> bool:
    return bool(_JSON_START.match(file.head))


def get_record_unit(file: File) -> str:
    """Return what the numbers of `read_records` count: "line" or "record"."""
    return "record" if _DOCUMENT_START.match(file.head) else "line"


def read_records(
    file: File, record_type: Any, context: ReadContext, is_stream: bool = False
) -> Iterator[tuple[Sequence[int], list[Any]]]:
    """Yield batches of record numbers and records. Only the fields of `record_type` are decoded; floats stay text.

    If `is_stream`, a few truncated lines are omitted with a warning: a stream leaves one when its connection drops.
    """
    if get_record_unit(file) == "record":
        records = _read_documents(file, record_type)
        yield range(1, len(records) + 1), records
        return
    decode = msgspec.json.Decoder(record_type, float_hook=str).decode
    truncated: list[int] = []
    for first_line, block in file.read_blocks():
        if block.isspace():
            continue
        lines = block.split(b"\n")[:-1]
        numbers: Sequence[int] = range(first_line, first_line + len(lines))
        try:
            records = list(map(decode, lines))
        except _DECODE_ERRORS:
            numbers, records = [], []
            for number, line in enumerate(lines, first_line):
                try:
                    if line.strip():
                        records.append(_decode_leniently(decode, line))
                        numbers.append(number)
                except _DECODE_ERRORS as error:
                    is_truncated = line.startswith(b"{") and type(error) is msgspec.DecodeError
                    limit = _MAX_TRUNCATED_COUNT + int(_MAX_TRUNCATED_SHARE * number)
                    if is_stream and is_truncated and len(truncated) < limit:
                        truncated.append(number)
                    else:
                        location = f"Line {number} of {file}, {quote_value(line[:400].decode(errors='ignore'))},"
                        context.report_bad_rows(1, _describe_error(location, error))
        yield numbers, records
    if truncated:
        subject = f"Broken lines omitted from {file}, the first at line {truncated[0]}"
        context.notes.add_count(len(truncated), subject, is_warning=True)


def sample_records(file: File, count: int = _SAMPLE_SIZE) -> list[dict[str, Any]]:
    """Return up to `count` records from the start of `file`, without those that cannot be decoded."""
    if not is_json(file):
        return []
    is_document = get_record_unit(file) == "record"
    texts = _read_documents(file, msgspec.Raw) if is_document else file.head.encode().split(b"\n", count)
    records = []
    for text in texts[:count]:
        with suppress(*_DECODE_ERRORS):
            records.append(_decode_leniently(msgspec.json.decode, bytes(text)))
    return [record for record in records if isinstance(record, dict)]


def _read_documents(file: File, record_type: Any) -> list[Any]:
    """Decode a sequence of JSON documents, each of which is a record or an array of records."""
    text = bytearray()
    for _, block in file.read_blocks():
        text += block
        if len(text) > MAX_LINE_LENGTH:
            raise UptakeError(
                f"{file} is a JSON document of more than {MAX_LINE_LENGTH // MIB} MiB, which is the limit. "
                "Save it with one record per line, for instance with jq -c '.[]'."
            )
    is_array = file.head.lstrip().startswith("[")
    decoder = msgspec.json.Decoder(list[record_type] if is_array else record_type, float_hook=str)
    try:
        documents = _decode_leniently(decoder.decode_lines, text)
    except _DECODE_ERRORS as error:
        raise UptakeError(_describe_error(str(file), error)) from None
    return list(chain.from_iterable(documents)) if is_array else documents


def _decode_leniently(decode: Callable[[Any], Any], text: bytes | bytearray) -> Any:
    """Apply `decode`, also to the NaN and the lone surrogates that Python's `json` module writes."""
    try:
        return decode(text)
    except msgspec.DecodeError as error:
        try:
            record = json.loads(text, parse_constant=lambda _: None)
        except ValueError:
            raise error from None
        return decode(json.dumps(record, ensure_ascii=False).encode(errors="replace"))


def _describe_error(location: str, error: Exception) -> str:
    if isinstance(error, RecursionError):
        return f"{location} is nested deeper than the limit, which is thousands of levels. Remove it."
    return f"{location} cannot be read: {error}. Correct or remove it."
