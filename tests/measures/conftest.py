import pytest

from uptake.classifiers.registry import CLASSIFIERS
from uptake.measures import registry


@pytest.fixture(autouse=True)
def restore_registries():
    originals = [(entries, dict(entries)) for entries in (registry._registry, CLASSIFIERS)]
    yield
    for entries, original in originals:
        entries.clear()
        entries.update(original)
