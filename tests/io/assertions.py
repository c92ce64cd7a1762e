import pandas as pd

from uptake import read_log


def list_rows(log):
    """Return (user, source, topic, Unix seconds) for each row, with an empty source for an own post."""
    frame = log.to_frame()
    seconds = [time.timestamp() for time in frame["time"]]
    return list(zip(frame["user"], frame["source"].fillna(""), frame["topic"], seconds, strict=True))


def assert_rows(log, expected):
    pd.testing.assert_frame_equal(log.to_frame()[list(expected)], read_log(expected).to_frame())


def has_note(log, text):
    return any(text in note for note in log.notes)
