"""The predictor's error, 1 − AUC, against that of the span paper's model with its best spans.

The baseline is scikit-learn's default forest on the ten measures, in the best of five cells on the validation rows.
By default both are scored on the validation rows, where that selection favours the baseline. Use `--split test` only
for a final figure, never to choose a feature or a setting.
"""

import argparse
import math
from pathlib import Path

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import uptake
from uptake.measures.compute import list_unavailable
from uptake.measures.registry import TEN_MEASURES

CELLS = [(math.inf, math.inf), (720, 720), (720, 8), (336, 48), (168, 24)]


def compute_baseline_auc(log, rows, split, seed):
    names = [name for name in TEN_MEASURES if name not in list_unavailable(log, TEN_MEASURES)]

    def compute_auc(cell, training_splits, scored_split):
        training, held_out = rows[rows["split"].isin(training_splits)], rows[rows["split"] == scored_split]
        forest = RandomForestClassifier(random_state=seed)
        forest.fit(uptake.measure(log, training, *cell, measures=names), training["label"])
        probabilities = forest.predict_proba(uptake.measure(log, held_out, *cell, measures=names))[:, 1]
        return roc_auc_score(held_out["label"], probabilities)

    validation_auc, best_cell = max((compute_auc(cell, ["train"], "validation"), cell) for cell in CELLS)
    return validation_auc if split == "validation" else compute_auc(best_cell, ["train", "validation"], "test")


def compare_aucs(log, split, seed):
    rows = uptake.sample(log, matched=False, max_pairs=20_000, seed=seed)
    held_out = rows[rows["split"] == split]
    model = uptake.fit(log, until=held_out["time"].min(), seed=seed)
    auc = roc_auc_score(held_out["label"], model.score(log, held_out))
    baseline = compute_baseline_auc(log, rows, split, seed)
    return {
        "pairs": len(held_out) // 2,
        "baseline": baseline,
        "auc": auc,
        "reduction": (auc - baseline) / (1 - baseline),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--follows", type=Path)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    mean_reductions = []
    for path in options.logs:
        log = uptake.read_log(path, options.follows)
        runs = pd.DataFrame([compare_aucs(log, options.split, seed) for seed in range(options.seeds)])
        mean, reductions = runs.mean(), runs["reduction"]
        mean_reductions.append(mean["reduction"])
        print(
            f"{path.name}, {mean['pairs']:,.0f} {options.split} pairs: AUC {mean['auc']:.3f} against "
            f"{mean['baseline']:.3f}, {mean['reduction']:.1%} less error (by seed, {reductions.min():.1%} to "
            f"{reductions.max():.1%})",
            flush=True,
        )
    print(f"Mean reduction in error: {sum(mean_reductions) / len(mean_reductions):.1%}")


if __name__ == "__main__":
    main()
