"""Pairs, terms and attributions against the plain reference."""

import math
from collections import defaultdict
from statistics import mean, median

import numpy as np
import pandas as pd
import pytest
from statsmodels.discrete.discrete_model import Logit

import uptake
from tests.random_logs import LOG_KINDS, generate_case
from tests.reference import effects as reference
from tests.reference.spans import ReferenceLog
from uptake.durations import HOUR
from uptake.effects import entries
from uptake.effects.design import CRITICAL_VALUE, PAIRING_PROBABILITY, PAIRING_RANGE
from uptake.effects.groups import define_variable
from uptake.effects.headline import find_median_lag
from uptake.effects.pairs import draw_pairs, estimate_pairable_cases, find_cases
from uptake.effects.sample import sample_pairs
from uptake.effects.terms import COUNT_INDICATORS, DISCONTINUITY, Grouping, build_terms

TAU_SUS, TAU_FOS = 12, 5
WINDOW = np.array([TAU_FOS * HOUR])


class Model:
    """A log's sample of pairs, beside the reference's slots of every `step`th pair."""

    def __init__(self, frame, follows=None, age_edges=(TAU_SUS,), step=1, **attributes):
        self.log, self.reference = uptake.read_log(frame, follows, **attributes), ReferenceLog(frame, follows)
        self.cases, self.authors = find_cases(self.log, 0), reference.find_authors(self.reference)
        edges = np.array([self.log.get_tie_lifetime(edge) for edge in age_edges])
        self.sample, self.step = sample_pairs(self.log, self.cases, edges, 1), step
        rows = np.concatenate([block.rows for block in self.sample.blocks])[::step]
        self.pairs = list(zip(self.decode_cases(rows[:, 0]), self.decode_cases(rows[:, 1]), strict=True))
        self.slots = [reference.list_slots(self.reference, self.authors, *pair, age_edges[-1]) for pair in self.pairs]

    def decode_cases(self, indices):
        rows = self.log.index.rows
        users, topics = self.log.users[rows.user[indices]], self.log.topics[rows.topic[indices]]
        return list(map(reference.Case, users, topics, rows.time[indices].tolist(), strict=True))

    def build_matrix(self, *arguments, **options):
        design, pair_indices = build_terms(self.sample, *arguments, **options)
        parts = [np.zeros((len(block.rows), design.column_count)) for block in self.sample.blocks]
        for part, block, indices in zip(parts, design.blocks, pair_indices, strict=True):
            part[indices.repeat(np.diff(block.start)), block.column] = block.value
        return np.concatenate(parts)[:: self.step]

    def assert_terms_equal(self, actual, window, compute_terms):
        expected = np.array([reference.compute_x(slots, window, compute_terms) for slots in self.slots])
        assert np.count_nonzero(expected[:, 4:]) > 20
        np.testing.assert_allclose(actual, expected, atol=1e-10)


def generate_frames(kind="reposts"):
    return generate_case(0, kind, row_count=400, user_count=30, topic_count=70)[:2]


@pytest.fixture(scope="module", params=[*LOG_KINDS, "heavy tails"])
def model(request):
    if request.param != "heavy tails":
        return Model(*generate_frames(request.param))
    # Lists of very different lengths are intersected by galloping search.
    skews = {"activity_skew": 2, "fame_skew": 2, "topic_skew": 3}
    return Model(uptake.simulate(3000, users=1200, topics=400, days=1, **skews), step=10)


def test_authors_equal_reference(model):
    log = model.log
    actual = {log.topics[topic]: log.users[user] for topic, user in enumerate(model.cases.authors) if user >= 0}
    assert actual == model.authors
    assert bool(actual) == log.has_sources


def test_pairs_are_a_fifth_of_the_valid_candidates(model):
    order = model.decode_cases(model.cases.rows)
    assert [case.time for case in order] == sorted(case.time for case in order)
    first_adoptions = model.reference.first_adoptions.items()
    assert set(order) == {(user, topic, time) for user, adoptions in first_adoptions for time, topic in adoptions}
    candidates = {
        (case, other)
        for index, case in enumerate(order)
        for other in order[index + 1 : index + 1 + PAIRING_RANGE]
        if reference.is_valid_pair(model.reference, model.authors, case, other)
    }
    assert set(model.pairs) <= candidates and len(set(model.pairs)) == len(model.pairs)
    expected = PAIRING_PROBABILITY * len(candidates)
    assert model.sample.pair_count == pytest.approx(expected, abs=4 * math.sqrt(expected))
    assert len(draw_pairs(model.log, model.cases, 0.25, 1)) == pytest.approx(expected / 4, abs=2 * math.sqrt(expected))
    paired_count = len(np.unique(np.concatenate([block.rows for block in model.sample.blocks])))
    assert estimate_pairable_cases(model.log, model.cases) == pytest.approx(paired_count, rel=0.03)


def test_equal_times_are_shuffled_by_seed():
    log = uptake.read_log(uptake.simulate(2000, users=200).assign(time=pd.Timestamp("2024-01-01")))
    order, other_order = (find_cases(log, seed).rows for seed in (0, 1))
    assert abs(np.corrcoef(order, np.sort(order))[0, 1]) < 0.1
    assert sorted(order) == sorted(other_order) and list(order) != list(other_order)


@pytest.mark.parametrize("edges", [[TAU_FOS], [0.5, 2, 9]])
def test_lag_terms_equal_reference(model, edges):
    def compute_terms(_, items):
        return reference.compute_bin_terms(items, lambda entry: abs(entry.lag), edges)

    actual = model.build_matrix((np.array(edges) * HOUR).astype(np.int64))
    model.assert_terms_equal(actual, edges[-1] * HOUR, compute_terms)


def test_exposure_terms_equal_reference(model):
    actual = model.build_matrix(WINDOW, COUNT_INDICATORS)
    model.assert_terms_equal(actual, WINDOW[0], lambda _, items: reference.compute_exposure_terms(items))


def test_discontinuity_terms_equal_reference(model):
    actual, (bandwidth,) = model.build_matrix(WINDOW, DISCONTINUITY), WINDOW
    model.assert_terms_equal(
        actual, bandwidth, lambda _, items: reference.compute_discontinuity_terms(items, bandwidth)
    )


def test_median_lag_equals_reference():
    model = Model(*generate_frames())
    observed = [entry for slots in model.slots for slot in slots[:2] for entry in slot.entries]
    assert find_median_lag(model.sample) == median(abs(entry.lag) for entry in reference.select_contrasts(observed))


def test_tie_age_terms_equal_reference_when_buffers_grow(monkeypatch):
    def compute_terms(_, items):
        return reference.compute_bin_terms(items, lambda entry: entry.age, edges)

    monkeypatch.setattr(entries, "_INITIAL_CAPACITY", 10)
    edges = [2, 7.5, 20]
    model = Model(*generate_frames(), age_edges=edges)
    actual = model.build_matrix(WINDOW, grouping=Grouping(3, lambda _, items: items.age_bin))
    model.assert_terms_equal(actual, WINDOW[0], compute_terms)


@pytest.fixture(scope="module")
def attributed_model():
    frame, _ = generate_frames()
    parties = pd.DataFrame({"user": [f"u{number}" for number in range(30)], "party": ["D", "R", "R", "D", None] * 6})
    themes = pd.DataFrame({"topic": list(map(str, range(70))), "theme": ["art", "sport"] * 35})
    return Model(frame, user_attributes=parties, topic_attributes=themes)


@pytest.mark.parametrize("name", ["party", "theme", "same:party", "period", "kind"])
def test_group_terms_equal_reference(attributed_model, name):
    model = attributed_model
    party, theme = (
        dict(values.dropna()) for values in (model.log.user_attributes.party, model.log.topic_attributes.theme)
    )
    own_posts = {(user, topic, time) for time, topic, user, source in model.reference.rows if not source}
    times = [case.time for case in model.decode_cases(model.cases.rows) if model.authors.get(case.topic) != case.user]

    def get_group(earlier, slot, entry):
        parties = party.get(slot.case.user), party.get(entry.neighbour)
        return {
            "party": parties[0],
            "theme": theme[slot.case.topic],
            "same:party": None if None in parties else "same" if parties[0] == parties[1] else "different",
            "period": "first half" if earlier.time < times[len(times) // 2] else "second half",
            "kind": "own post" if earlier in own_posts else "repost",
        }[name]

    variable = define_variable(model.log, model.cases, name)
    groups = [*variable.group_names, None][: variable.grouping.group_count]

    def compute_x(pair, slots):
        def compute_terms(slot, items):
            return reference.compute_group_terms(items, lambda entry: get_group(pair[0], slot, entry), groups)

        is_kept = name != "kind" or (pair[0] in own_posts) == (pair[1] in own_posts)
        return is_kept * np.array(reference.compute_x(slots, WINDOW[0], compute_terms))

    expected = np.array(list(map(compute_x, model.pairs, model.slots, strict=True)))
    assert expected[:, 4:8].any(axis=0).all()
    np.testing.assert_allclose(model.build_matrix(WINDOW, grouping=variable.grouping), expected, atol=1e-10)


@pytest.fixture(scope="module")
def contagion():
    """A model on a log with influence, and its effects."""
    model = Model(uptake.simulate(1000, users=60, topics=150, days=3, tau_sus=TAU_SUS, tau_fos=TAU_FOS))
    return model, uptake.estimate_effects(model.log, TAU_SUS, TAU_FOS)


def test_ratio_equals_statsmodels_on_the_same_pairs(contagion):
    model, effects = contagion
    x = model.build_matrix(WINDOW)
    actual = np.array(list(effects.test.coefficients.values()))
    # For pairs, `Logit` on differences equals the much slower `ConditionalLogit`, which tests/stats compares with.
    signs = np.resize([1, -1], len(x))
    expected = Logit(signs > 0, x * signs[:, None]).fit(disp=False).params
    assert actual == pytest.approx(expected, abs=0.01)  # the ridge shrinks the rare author term most
    assert effects.test.effect == pytest.approx(2 ** (expected[-2] - expected[-1]), rel=1e-3)


def test_attributable_share_equals_reference(contagion):
    model, effects = contagion
    exponent = effects.test.coefficients["before"] - effects.test.coefficients["after"]
    by_case = defaultdict(list)
    for slot in (slot for slots in model.slots for slot in slots[:2]):
        count = sum(0 < entry.lag <= WINDOW[0] and not entry.is_author for entry in slot.entries)
        by_case[slot.case].append(1 - (1 + count) ** -exponent)
    estimate, low, high = effects.summary.loc["attributable_share"]
    assert estimate == pytest.approx(mean(map(mean, by_case.values())))
    assert 0 < low < estimate < high and effects.paired_case_count == len(by_case)


def test_accounts_equal_reference(contagion):
    model, effects = contagion
    contributions = defaultdict(list)
    for pair, slots in zip(model.pairs, model.slots, strict=True):
        for sign, entry in ((slot.sign, entry) for slot in slots for entry in slot.entries):
            if 0 < abs(entry.lag) <= WINDOW[0] and not entry.is_author:
                contributions[entry.neighbour].append((sign * np.sign(entry.lag), [case.topic for case in pair]))
    scale = effects.paired_case_count / (2 * len(model.pairs))
    assert set(effects.by_account["user"]) == set(contributions) and effects.by_account["low"].is_monotonic_decreasing
    for row in effects.by_account.head(10).itertuples():
        signs, topics = zip(*contributions[row.user], strict=True)
        margin = CRITICAL_VALUE * math.sqrt(reference.compute_dyadic_variance(signs, topics))
        assert (row.estimate, row.low) == pytest.approx((scale * sum(signs), scale * (sum(signs) - margin)))


def test_counts_of_informative_cases_and_topics_equal_reference(contagion):
    model, effects = contagion
    informative = [pair for pair, x in zip(model.pairs, model.build_matrix(WINDOW), strict=True) if x.any()]
    assert effects.test.cases == len({case for pair in informative for case in pair})
    assert effects.test.topics == len({case.topic for pair in informative for case in pair})
