"""The strict study on simulated logs whose truth is known."""

import pytest

import uptake
from uptake.simulation import NO_INFLUENCE


@pytest.mark.parametrize("kind", ["alike", "unequal", "churn", "sittings", "news"])
def test_auc_is_chance_without_influence(kind):
    log = uptake.read_log(uptake.simulate(30_000, **NO_INFLUENCE[kind]))
    scores = uptake.sweep(log, 168, 24, features=["NAN", "PNE", "PRR", "All"], max_pairs=10_000, cores=1)
    auc = scores.loc[scores["split"] == "test", "auc"]
    assert len(auc) == 8 and auc.between(0.46, 0.54).all()


@pytest.mark.parametrize("planted", [(168, 24), (24, 72)])
def test_planted_spans_are_recovered(planted):
    log = uptake.read_log(uptake.simulate(60_000, tau_sus=planted[0], tau_fos=planted[1]))
    scores = uptake.sweep(log, [8, 24, 168, 720], [8, 24, 72, 168], features="NAN", cores=1)
    best = scores.query("best and split == 'test'")
    assert best[["tau_sus", "tau_fos"]].to_numpy().tolist() == [list(planted)]
    assert best["auc"].item() > 0.6
