"""Feature sets: which columns a model sees. The config imports this, so it stays lightweight."""

from collections.abc import Iterable
from typing import NamedTuple

from uptake.errors import UptakeError
from uptake.measures.registry import BUILTIN_MEASURES, TEN_MEASURES, get_registered_measures
from uptake.validation import validate_choice

SEPARATOR = "+"

type FeatureSpec = str | Iterable[str]


class FeatureSet(NamedTuple):
    name: str
    columns: tuple[str, ...]
    title: str  # a few words, for figures
    description: str  # a noun phrase, for sentences
    uses_classifier: bool = True


ALL = FeatureSet("All", TEN_MEASURES, "measures combined", "the combined measures")
CPM = FeatureSet("CPM", ("NAN",), "complex contagion", "the complex contagion curve", uses_classifier=False)
ALWAYS = FeatureSet("always", (), "always yes", "always predicting adoption", uses_classifier=False)
EXPOSED = FeatureSet("exposed", ("NAN",), "any active neighbour", "having any active neighbour", uses_classifier=False)
# Predictors that need no model of influence. The results call them yardsticks.
BASELINES = {
    baseline.name: baseline
    for baseline in (
        ALWAYS,
        EXPOSED,
        FeatureSet("past_rows", ("past_rows",), "user’s past rows", "the user’s number of past rows"),
        FeatureSet("recency", ("idle_hours",), "time since user’s latest row", "the time since the user’s latest row"),
    )
}
BUILTIN_FEATURE_SETS = (
    *TEN_MEASURES,
    ALL.name,
    *(name for name in BUILTIN_MEASURES if name not in TEN_MEASURES),
    CPM.name,
)


def list_feature_sets() -> list[str]:
    """List the built-in feature sets, then the registered measures. Baselines are not included."""
    return list(dict.fromkeys([*BUILTIN_FEATURE_SETS, *get_registered_measures()]))


def get_feature_set(spec: FeatureSpec) -> FeatureSet:
    """Resolve a name, a list of names, or names joined by "+".

    >>> get_feature_set(["nan", "PNE"])[:2]
    ('NAN+PNE', ('NAN', 'PNE'))
    """
    if not isinstance(spec, Iterable):
        raise UptakeError(f"A feature set must be a name or a list of names, not {spec!r}.")
    names = spec.split(SEPARATOR) if isinstance(spec, str) else spec
    members = list(dict.fromkeys(map(_get_named_set, names)))
    if not members:
        raise UptakeError("A feature set must list at least one measure, as in ['NAN', 'PNE'].")
    if len(members) == 1:
        return members[0]
    name = SEPARATOR.join(member.name for member in members)
    for member in members:
        if not member.uses_classifier:
            raise UptakeError(f"The feature set {name} cannot include {member.name}, which is a model of its own.")
    columns = dict.fromkeys(column for member in members for column in member.columns)
    title = " + ".join(member.title for member in members)
    return FeatureSet(name, tuple(columns), title, " plus ".join(member.description for member in members))


def resolve_feature_sets(specs: str | Iterable[FeatureSpec]) -> list[FeatureSet]:
    """Apply `get_feature_set` to one name or to each of `specs`, and drop duplicates."""
    feature_sets = [get_feature_set(spec) for spec in ([specs] if isinstance(specs, str) else specs)]
    if not feature_sets:
        raise UptakeError(f"Name at least one feature set: {', '.join(list_feature_sets())}.")
    return list(dict.fromkeys(feature_sets))


def list_measures(feature_sets: Iterable[FeatureSet]) -> list[str]:
    """List the measures among the columns of `feature_sets`, in the registry's order."""
    columns = {column for feature_set in feature_sets for column in feature_set.columns}
    return [name for name in get_registered_measures() if name in columns]


def is_measure(name: str) -> bool:
    """Test whether the feature set `name` is a single measure."""
    return name in get_registered_measures()


def _get_named_set(name: str) -> FeatureSet:
    name = validate_choice(name, [*list_feature_sets(), *BASELINES], "feature set")
    if measure := get_registered_measures().get(name):
        return FeatureSet(name, (name,), measure.title, measure.description)
    return ({ALL.name: ALL, CPM.name: CPM} | BASELINES)[name]
