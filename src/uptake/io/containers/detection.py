"""Choice of the container that a file or frame is."""

import re

from uptake.data.errors import quote_value
from uptake.errors import UptakeError
from uptake.io.columns import ColumnMatcher
from uptake.io.containers.delimited import detect_layout, read_delimited
from uptake.io.containers.frames import open_frame, open_parquet
from uptake.io.containers.json_table import open_json
from uptake.io.containers.table import Frame, Source, Table
from uptake.io.containers.workbook import open_workbook
from uptake.io.context import ReadContext
from uptake.io.options import FLAGS
from uptake.io.records import is_json

_JSON_BELOW_PREAMBLE = re.compile(r'((?:[^\t\n]{0,200}\n){1,5}?)(?:\[\s*)?\{\s*"[^"\n]{1,80}" ?:')
# The start of what `uptake convert` writes as text.
_CONVERTED_TEXT = re.compile(
    rf"user([,\t])source\1topic\1time(?:\1(?:{'|'.join(FLAGS)}))*\n"
    r'(?:(?:"[^"]*")*\1){3}\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}Z'
)


def open_table(source: Source, matcher: ColumnMatcher, context: ReadContext, sheet: str | None = None) -> Table:
    """Open `source`. `matcher` identifies the header among the first rows, and the sheet unless `sheet` is given."""
    if isinstance(source, Frame):
        return open_frame(source.data)
    if source.is_empty:
        raise UptakeError(f"{source} is empty. Check that the export finished.")
    if source.is_parquet:
        return open_parquet(source)
    if source.is_workbook:
        return open_workbook(source, matcher, sheet)
    if is_json(source):
        return open_json(source, matcher, context)
    if preamble := _JSON_BELOW_PREAMBLE.match(source.head):
        raise UptakeError(f"{source} has {quote_value(preamble[1])} above its first JSON record. Remove those lines.")
    layout = detect_layout(source, matcher)
    return Table(
        layout.describe(),
        "line",
        layout.header,
        lambda positions, _, context: read_delimited(source, layout, positions, context),
        is_converted=bool(_CONVERTED_TEXT.match(source.head)),
    )
