from pathlib import Path

import pytest

import uptake
from uptake.jit.source_hash import find_imported_files, hash_source

PACKAGE = Path(uptake.__file__).parent
SOURCE = '"""Module."""\nimport helper\n\ndef get_answer():\n    """Function."""\n    return helper.VALUE\n'


def hash_project(directory, source=SOURCE, helper="VALUE = 1\n"):
    directory.mkdir()
    (directory / "main.py").write_text(source)
    (directory / "helper.py").write_text(helper)
    return hash_source(directory / "main.py")


def test_hash_ignores_comments_docstrings_formatting_and_location(tmp_path):
    edited = "# from uptake.errors import UptakeError\nimport helper\ndef get_answer(): return (helper.VALUE)\n"
    assert hash_project(tmp_path / "edited", edited) == hash_project(tmp_path / "original")


def test_hash_covers_code_and_sibling_modules(tmp_path):
    hashes = {
        hash_project(tmp_path / "original"),
        hash_project(tmp_path / "code", SOURCE.replace("return ", "return -")),
        hash_project(tmp_path / "sibling", helper="VALUE = 2\n"),
    }
    assert len(hashes) == 3


def test_discovered_modules_count_as_imported(tmp_path):
    (tmp_path / "main.py").write_text("from pkgutil import iter_modules")
    (tmp_path / "reader.py").touch()
    assert find_imported_files(tmp_path / "main.py") == {tmp_path / "main.py", tmp_path / "reader.py"}


@pytest.mark.parametrize(
    "statement",
    [
        "import uptake.validation",
        "from uptake import validation",
        "lazy from uptake.validation import (\n    validate_choice,\n)",
        "def load():\n    from uptake.validation import validate_choice",
    ],
)
def test_imports_are_followed_in_every_form(tmp_path, statement):
    (tmp_path / "main.py").write_text(statement)
    assert find_imported_files(tmp_path / "main.py") >= {PACKAGE / "validation.py", PACKAGE / "errors.py"}
