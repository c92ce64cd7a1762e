import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.io import exports
from tests.io.assertions import assert_rows, list_rows
from uptake import UptakeError, read_log

POSTS = exports.generate_posts()
T = exports.START


def test_casflow_text(read_content):
    assert_rows(read_content(exports.format_casflow(POSTS)), exports.build_rows(POSTS))
    log = read_content(f"9\ta\t{T}\t3\ta/b/c:20 a:0 a/b:10\n")
    assert list_rows(log) == [("a", "", "9", T), ("b", "a", "9", T + 10), ("c", "b", "9", T + 20)]
    with pytest.raises(UptakeError, match="run backwards"):
        read_content(f"9\t-1\t{T}\t2\t-1:0 -1/a/b:20\n")
    malformed = f"9\ta\t{T}\t1\ta:0\n\n8\ta\t{T}\t2\ta:0 a/b\n"
    with pytest.raises(UptakeError, match=r"Line 3 .* 'a/b' as its path"):
        read_content(malformed)
    with pytest.warns(UserWarning, match="skipped: 1"):
        assert len(read_content(malformed, on_bad_rows="skip")) == 2


def write_cascades(path, published, unit, root=1):
    events = [[{"path": [root], "elapsed": 0}, {"path": [root, 2, 3], "elapsed": 2}]]
    table = pa.table({"cascade_id": ["9"], "published": [published], "events": events})
    parquet.write_table(table.replace_schema_metadata({"cascade_metadata": json.dumps({"elapsed_unit": unit})}), path)
    return path


def test_casflow_parquet(tmp_path):
    path = tmp_path / "cascades.parquet"
    assert list_rows(read_log(write_cascades(path, str(T), "second"))) == [("1", "", "9", T), ("3", "2", "9", T + 2)]
    assert list_rows(read_log(write_cascades(path, "1970-01-02", "day")))[1] == ("3", "2", "9", 3 * 86_400)
    with pytest.raises(UptakeError, match="in years"):
        read_log(write_cascades(path, "2001", "year"))
    with pytest.raises(UptakeError, match="run backwards"):
        read_log(write_cascades(path, str(T), "second", root=-1))


def test_weng_timelines_and_mutual_follows(write_file):
    retweets = write_file(exports.format_weng(POSTS, has_sources=True), "rt.dat")
    uses = write_file(exports.format_weng(POSTS, has_sources=False), "tag.dat")
    expected = exports.build_rows(POSTS, "hashtag")
    assert_rows(read_log(retweets), expected.dropna())
    assert_rows(read_log([uses, retweets]), expected)
    log = read_log(uses, follows=write_file("1 2\n2 3\n", "follower_gcc.anony.dat"))
    assert (len(log), len(log.index.ties.user)) == (len(expected), 4)
    with pytest.raises(UptakeError, match="--column follower=0"):
        read_log(uses, follows=write_file("1 2\n2 3\n", "edges.txt"))


@pytest.mark.parametrize(
    "content",
    ["1 5,2 5,3 9,\n\n2 7\n", "1,5 2,5 3,9 \n\n2,7\n", "1 2 5,3 9.0e+0,\n\n2 7,\n"],
    ids=["commas", "spaces", "root"],
)
def test_cascade_per_line(read_content, write_file, content):
    follows = write_file("follower,followee\n1,2\n", "follows")
    expected = [("1", "", "0", 5), ("2", "", "0", 5), ("2", "", "2", 7), ("3", "", "0", 9)]
    assert list_rows(read_content(content, follows=follows)) == expected
    assert list(read_content(content, content, follows=follows).topics) == ["day0:0", "day0:2", "day1:0", "day1:2"]
    with pytest.raises(UptakeError, match="has no hashtags"):
        read_content(content, follows=follows, topic="hashtag")
