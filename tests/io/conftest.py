import pytest

from uptake import read_log


@pytest.fixture
def write_file(tmp_path):
    def write(content, name="log"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def read_content(write_file):
    """Read a log from files named day0, day1, … with the given contents."""

    def read(*contents, **options):
        return read_log([write_file(content, f"day{index}") for index, content in enumerate(contents)], **options)

    return read
