import inspect
import subprocess
import sys

import pandas as pd
import pytest

from tests.io import exports
from uptake import Log, UptakeError, read_log
from uptake.io.options import ReadOptions
from uptake.pipeline.config.datasets import DatasetConfig

ROWS = exports.build_rows(exports.generate_posts(600))


def test_since_is_inclusive_and_until_exclusive():
    log = read_log(ROWS, since=ROWS["time"][100], until=pd.Timestamp(ROWS["time"][300], unit="s").isoformat())
    pd.testing.assert_frame_equal(log.to_frame(), read_log(ROWS[100:300]).to_frame())
    assert len(log.topics) == ROWS[100:300]["topic"].nunique()
    assert sum(note.endswith((": 100.", ": 300.")) for note in log.notes) == 2


def test_exclude_topics_by_name_or_as_hashtag():
    rows = exports.build_rows(exports.generate_posts(), "hashtag")
    assert set(read_log(rows, exclude_topics=["#ÉTÉ", "tag2"]).topics) == set(rows["topic"]) - {"été", "tag2"}


def test_topic_sample_is_independent_of_other_rows():
    log = read_log(ROWS, sample_topics=0.3)
    assert 0.2 < len(log.topics) / ROWS["topic"].nunique() < 0.4
    assert len(log) == ROWS["topic"].isin(log.topics).sum()
    assert set(read_log(ROWS[300:], sample_topics=0.3).topics) == set(log.topics) & set(ROWS["topic"][300:])
    assert set(read_log(ROWS, sample_topics=0.3, sample_seed=1).topics) != set(log.topics)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "2030-01-01"}, "runs from 2024-03-09"),
        ({"since": 5, "until": 5}, "must come before"),
        ({"since": "2024"}, "would be read as Unix seconds"),
        ({"until": "tomorrow"}, "until must be"),
        ({"exclude_topics": ["nothing"]}, "no topic 'nothing'"),
        ({"sample_topics": 20}, "sample_topics: .* less than or equal to 1"),
        ({"sample_seed": True}, "sample_seed: Expected a number"),
        ({"timezone": "Mars"}, "Unknown time zone"),
        ({"encoding": "morse"}, "Unknown encoding"),
        ({"format": "bluesky"}, "text files"),
        ({"zone": "UTC"}, "Unknown option 'zone'"),
        ({"columns": {"who": "user"}}, "Unknown column role"),
        ({"columns": {"source": "from"}}, "No column 'from'"),
        ({"follows": pd.DataFrame({"user": [], "followee": []})}, "no ties"),
    ],
)
def test_invalid_options(options, message):
    with pytest.raises(UptakeError, match=message):
        read_log(ROWS, **options)


def test_follows_with_and_without_times():
    follows = pd.DataFrame({"Follower": ["1", "2", "3"], "Followee": "4", "time": ["", "2024-03-01", "2030-01-01"]})
    log = read_log(ROWS.drop(columns="source"), follows, until="2025-01-01")
    assert log.has_untimed_follows
    assert len(log.index.ties.user) == 2


def test_input_frame_is_unchanged_and_notes_are_saved(tmp_path):
    frame = ROWS.astype(object).assign(language="en")
    before = frame.copy()
    log = read_log([frame, frame[:10]])
    pd.testing.assert_frame_equal(frame, before)
    assert log.duplicates == 10
    log.save(tmp_path)
    opened = Log.open(tmp_path)
    assert (opened.notes, opened.ignored_columns) == (log.notes, ("language",))


def test_explicit_options_include_defaults():
    assert ReadOptions.parse({"topic": "POST", "sample_topics": "1"}).get_explicit() == {
        "topic": "post",
        "sample_topics": 1,
    }


def test_signature_lists_every_option():
    assert list(inspect.signature(read_log).parameters) == ["path_or_frame", *ReadOptions.model_fields]


def test_dataset_lists_input_files(write_file):
    paths = [write_file("", f"days/{name}.csv") for name in ("a", "b", "users")]
    dataset = DatasetConfig.model_validate({"path": str(paths[0].parent), "user_attributes": str(paths[2])})
    assert dataset.input_files == list(map(str, paths))


def test_simulate_options_are_converted():
    dataset = DatasetConfig.model_validate({"simulate": {"rows": "1e5", "days": "3e1", "tau_sus": "7d"}})
    assert repr(dataset.simulate) == "{'days': 30.0, 'rows': 100000, 'tau_sus': '7d'}"
    with pytest.raises(ValueError, match=r"rows: .*integer"):
        DatasetConfig.model_validate({"simulate": {"rows": "many"}})


def test_options_import_no_heavy_module():
    code = "import sys, uptake.io.options; sys.exit(bool({'numpy', 'pandas', 'pyarrow'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
