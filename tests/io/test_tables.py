import bz2
import gzip
import json
import lzma
import pickle
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.io.assertions import has_note, list_rows
from uptake import UptakeError, read_log
from uptake.io import files

HEADER = ["user", "source", "topic", "time"]
ROWS = [
    ["007", "", "x", "2024-03-13 10:00:00"],
    ["1380242611781386245", "007", "x", "2024-03-14 11:30:00"],
    ["zoé", "1380242611781386245", "y", "2024-04-01 12:00:00"],
    ["bob", "zoé", "y", "2024-04-02 13:00:00"],
]
EXPECTED = [(*row[:3], pd.Timestamp(row[3]).timestamp()) for row in ROWS]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
QUOTED_ROWS = [[f'"{cell}"' for cell in row] for row in ROWS]


def format_table(delimiter=",", header=HEADER, rows=ROWS):
    return "".join(delimiter.join(row) + "\n" for row in [header, *rows] if row)


CLEAN = format_table()
JSON_LINES = "\n\n".join(json.dumps({key: value for key, value in record.items() if value}) for record in RECORDS)
VARIANTS = {
    "clean": CLEAN,
    "semicolons": format_table(";"),
    "tabs": format_table("\t"),
    "spaces": format_table(" ", rows=QUOTED_ROWS),
    "aligned spaces": format_table("   ", rows=QUOTED_ROWS).replace("\n", " \n "),
    "R row names": format_table(" ", [f'"{name}"' for name in HEADER], [['"7"', *row] for row in QUOTED_ROWS]),
    "trailing delimiter": format_table(rows=[[*row, ""] for row in ROWS]),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": format_table("\t").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line feed": CLEAN.rstrip(),
    "empty rows": CLEAN.replace("\nzoé", "\n\n,,,\n  \nzoé") + "\n\n",
    "title": 'Reposts by user and time, "spring"\n\nUser:,someone\n' + CLEAN,
    "sep line": "sep=;\n" + format_table(";"),
    "total row": CLEAN + "Total,3,4,4\n",
    "total in time column": CLEAN + "4,,,Grand Total\n",
    "total in ignored column": format_table(",", ["n", *HEADER], [*(["1", *row] for row in ROWS), ["Sum", *"4344"]]),
    "padded header": format_table(header=[" User ", "SOURCE", "Topic ", " Time"]),
    "usual names": format_table(header=["screen_name", "retweeted_username", "Hashtag", "Created At"]),
    "spaces and quotes": format_table(", ", rows=QUOTED_ROWS),
    "decomposed accent": CLEAN.replace("bob,zoé", "bob,zoe\u0301"),
    "multiline field": format_table(header=[*HEADER, "note"], rows=[[*row, '"a\nb,c"'] for row in ROWS]),
    "unquoted TSV": format_table(
        "\t", [*HEADER, "note"], [[*row, n] for row, n in zip(ROWS, ['"a', "", 'b"', ""], strict=True)]
    ),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "JSON Lines": JSON_LINES,
    "JSON with NaN": "\n".join(json.dumps(record).replace('""', "NaN") for record in RECORDS),
    "JSON array": json.dumps(RECORDS, indent=2),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_reads_like_clean_file(read_content, variant):
    assert list_rows(read_content(VARIANTS[variant])) == EXPECTED


@pytest.mark.parametrize("delimiter", [",", "\t", " "])
@pytest.mark.parametrize("header", [[], ["wer", "von", "was", "wann"], ["0", "1", "2", "3"], ["# a comment"]], ids=str)
def test_columns_by_position(read_content, header, delimiter):
    content = format_table(delimiter, header, QUOTED_ROWS)
    assert list_rows(read_content(content, columns={"user": 0, "source": 1, "topic": "2", "time": 3})) == EXPECTED


def test_columns_by_name(read_content):
    content = format_table(header=["Wer", "Von", "Thema", "Wann"])
    with pytest.raises(UptakeError, match=r"'Wer', 'Von'.*--column user=NAME"):
        read_content(content)
    columns = dict(zip(HEADER, ["wer", "Von", "Thema", "Wann"], strict=True))
    assert list_rows(read_content(content, columns=columns)) == EXPECTED


@pytest.mark.parametrize("container", ["JSON", "Parquet", "Arrow"])
def test_columns_by_dotted_path(read_content, container):
    records = [
        {"actor": {"name": user}, "shared": {"by": source} if source else None, "topic": topic, "time": time}
        for user, source, topic, time in ROWS
    ]
    columns = {"user": "actor.name", "source": "shared.by"}
    if container == "Arrow":
        log = read_log(pa.Table.from_pylist(records), columns=columns)
    else:
        content = json.dumps(records) if container == "JSON" else pd.DataFrame(records).to_parquet()
        with pytest.raises(UptakeError, match=r"actor\.name.*nested"):
            read_content(content)
        log = read_content(content, columns=columns)
    assert list_rows(log) == EXPECTED


def test_dotted_path_indexes_list(read_content):
    content = json.dumps([record | {"user": [{"name": record["user"]}]} for record in RECORDS])
    assert list_rows(read_content(content, columns={"user": "user.0.name"})) == EXPECTED


def test_polars_frame():
    frame = pl.DataFrame(RECORDS).with_columns(pl.col("topic").cast(pl.Categorical), pl.col("time").str.to_datetime())
    assert list_rows(read_log(frame)) == EXPECTED
    with pytest.raises(UptakeError, match="not a LazyFrame"):
        read_log(frame.lazy())


def test_directory_and_glob(write_file):
    write_file(format_table(rows=ROWS[:2]), "days/day1.csv")
    write_file("", "days/day2.csv")
    write_file(format_table(";", rows=ROWS[2:]), "days/day3.csv")
    write_file(b"\0\1", "days/.DS_Store")
    write_file("About", "days/README.txt")
    attributes = write_file("user,party\nbob,D\n", "days/users.csv")
    for path in (attributes.parent, attributes.parent / "day*.csv"):
        log = read_log(path, user_attributes=attributes)
        assert list_rows(log) == EXPECTED
        assert has_note(log, "empty: day2.csv")
    with pytest.raises(UptakeError, match="No file matches"):
        read_log(attributes.parent / "*.json")


def test_file_without_topic_column_is_one_topic(write_file):
    frame = pd.DataFrame(ROWS, columns=HEADER).rename(columns={"topic": "Thema"})
    path = write_file(gzip.compress(frame.drop(columns="Thema").to_csv().encode()), "launch.csv.gz")
    assert list(read_log(path).topics) == ["launch"]
    with pytest.raises(UptakeError, match="other files have one"):
        read_log([path, write_file(CLEAN)])
    with pytest.raises(UptakeError, match="'Thema' may hold topics"):
        read_log(frame)
    assert list(read_log(frame, columns={"topic": None}).topics) == ["log"]


def test_parquet_plain_compressed_and_zipped(read_content, tmp_path):
    content = pd.DataFrame(ROWS, columns=HEADER).astype({"time": "datetime64[s]"}).to_parquet()
    with zipfile.ZipFile(tmp_path / "log.zip", "w") as archive:
        archive.writestr("log.parquet", content)
    for log in (read_content(content), read_content(gzip.compress(content)), read_log(tmp_path / "log.zip")):
        assert list_rows(log) == EXPECTED


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def test_workbook(tmp_path):
    path = tmp_path / "log.xlsx"
    typed = [[user, source or None, topic, datetime.fromisoformat(time)] for user, source, topic, time in ROWS]
    assert (
        list_rows(read_log(write_workbook(path, About=[["Notes"]], Data=[["Title"], [], HEADER, [], *typed])))
        == EXPECTED
    )
    write_workbook(path, March=[HEADER, *ROWS[:2]], April=[HEADER, *ROWS[2:]])
    with pytest.raises(UptakeError, match="--sheet March"):
        read_log(path)
    assert list_rows(read_log(path, sheet="april")) == EXPECTED[2:]
    with pytest.raises(UptakeError, match=r"Row 2 .*rounded this id"):
        read_log(write_workbook(path, Data=[HEADER, [1380242611781386245, "a", "x", 1]]))


def test_encoding_option(read_content):
    assert list_rows(read_content(CLEAN.encode("cp1252"), encoding="cp1252")) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (format_table(rows=[]), "no rows"),
        (CLEAN.replace("007,,x", '007,,"x\ny"').replace("2024-04-01 12:00:00", "soon"), "Line 5 .* 'soon'"),
        ('user,source,time,topic\na,,1,"x\nb,a,2,x\n', "Line 2 .* opens a quote"),
        ('user,source,time,topic\na,,1,x\nb,a,2,"x\n', "Line 3 .* opens a quote"),
        (format_table(header=["user", "user", "topic", "time"]), "Two columns"),
        (format_table(header=["user", "other", "topic", "time"]), "no 'source' column"),
        (format_table(header=[]), "positions from 0"),
        (CLEAN.encode("cp1252"), "Line 4 .* not UTF-8.*--encoding"),
        (gzip.compress(CLEAN.encode())[:-12], "truncated"),
        (CLEAN.replace(",007,", ",Twitter for iPhone,"), "Line 3 .* an app"),
        ("# exported today\n" + JSON_LINES, "'# exported today' above its first JSON record"),
        (json.dumps({"rows": RECORDS}), "nested under 'rows'"),
        (b"PAR1 and no more", "Parquet"),
        (gzip.compress(b"X\n\0\0\0\3\0\4\3\1\xfe"), "R data file"),
        (pickle.dumps(ROWS), "pickle"),
        ('{"user": "a", "source": ["b", "c"], "topic": "x", "time": 1}', "Line 1 .* nested JSON"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "bytes",
)
def test_bad_file_is_refused_with_cause(read_content, content, message):
    with pytest.raises(UptakeError, match=message):
        read_content(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\n" + CLEAN + "\n,bob,x,2024-05-01\n", "Line 9 .* nothing as its user"),
        (CLEAN + "ann,bob,,2024-05-01\n", "Line 6 .* nothing as its topic"),
        (CLEAN + "ann,bob,x,soon\n", "Line 6 .* 'soon' as its time"),
        (CLEAN + "ann,bob,x,0000-01-01\n", "Line 6 .* as its time"),
        (CLEAN + "ann,bob,x,y,1\n", "Line 6 .* 5 fields where the header has 4"),
        (CLEAN + "#NAME?,bob,x,2024-05-01\n", "Line 6 .* spreadsheet"),
        (JSON_LINES + '\n{"user": "a', "Line 8 .* cannot be read"),
        (
            format_table(",", [*HEADER, "has_link"], [[*r, "1"] for r in ROWS]) + "a,,x,2024-05-01,maybe",
            "'maybe' as its has_link",
        ),
    ],
    ids=lambda value: value[-24:],
)
def test_bad_row_is_named_or_skipped(read_content, content, message):
    with pytest.raises(UptakeError, match=f"{message}.*--on-bad-rows skip"):
        read_content(content)
    with pytest.warns(UserWarning, match="Bad rows skipped: 1"):
        assert list_rows(read_content(content, on_bad_rows="skip")) == EXPECTED


@pytest.mark.parametrize(
    ("cells", "expected"), [(["1", "0", "", "NA"], [1, 0, None, None]), (["yes", "", "", ""], [1, 0, 0, 0])]
)
def test_blank_flag_is_unknown_beside_explicit_false(read_content, cells, expected):
    rows = [["a", "", f"t{index}", str(index), cell] for index, cell in enumerate(cells)]
    actual = read_content(format_table(",", [*HEADER, "has_link"], rows)).to_frame()["has_link"]
    assert actual.astype("Int8").equals(pd.Series(expected, dtype="Int8"))


def test_line_numbers_span_blocks(read_content, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 50)
    rows = [[f"u{index}", "u0", '"a\nb"' if index == 20 else "x", str(index)] for index in range(40)]
    assert len(read_content("Title\n" * 20 + format_table(rows=rows))) == 40
    with pytest.raises(UptakeError, match="Line 43 "):
        read_content(format_table(rows=[*rows, ["a", "b", "x", "late"]]))


@pytest.mark.parametrize("late_field", [{"source": "u0"}, {"retweeted": {"user": "u0"}}], ids=["flat", "nested"])
def test_json_field_first_appears_late(read_content, monkeypatch, late_field):
    monkeypatch.setattr(files, "BLOCK_SIZE", 5000)
    records = [{"user": f"u{n}", "topic": "x", "time": n} | (late_field if n == 400 else {}) for n in range(500)]
    sources = read_content("\n".join(map(json.dumps, records))).to_frame()["source"]
    assert (len(sources), sources.dropna().to_dict()) == (500, {400: "u0"})


@pytest.mark.parametrize("template", [JSON_LINES + "\n%s", "[%s]"], ids=["lines", "document"])
@pytest.mark.parametrize("depth", [2_000, 20_000, 50_000, 1_000_000])
def test_deep_nesting_is_refused(read_content, template, depth):
    with pytest.raises(UptakeError, match=r"one plain value|nested deeper"):
        read_content(template % ('{"user": "a", "topic": "x", "time": ' + "[" * depth + "]" * depth + "}"))


def test_size_limits(read_content, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNCHECKED_SIZE", files.MIB)
    monkeypatch.setattr(files, "MAX_LINE_LENGTH", files.MIB)
    with pytest.raises(UptakeError, match="more than 250 times"):
        read_content(gzip.compress(CLEAN.encode() + b"\n" * 8 * files.MIB))
    with pytest.raises(UptakeError, match=r"Line 6 .* longer than the limit"):
        read_content(CLEAN + "x" * 8 * files.MIB)


@pytest.mark.parametrize("note_length", [10, 3_000_000])
def test_parallel_blocks_keep_order_and_line_numbers(read_content, monkeypatch, note_length):
    monkeypatch.setattr(files, "BLOCK_SIZE", files.MIB)
    lines = ["user,source,topic,time,note", *(f"u{row},u0,t{row % 7},{1_700_000_000 + row}," for row in range(120_000))]
    lines[50_000] += "x" * note_length
    assert read_content("\n".join(lines)).to_frame()["user"].tolist() == [f"u{row}" for row in range(120_000)]
    lines[99_999] = "u1,u0,t0,soon,"
    with pytest.raises(UptakeError, match=r"100000 .*soon"):
        read_content("\n".join(lines))
