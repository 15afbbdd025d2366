"""Our rivals in the stored study `field`, less the like methods of Bogatinovski et al. (2022)."""

from pathlib import Path

import pandas as pd

REFERENCE = Path(__file__).parents[1] / "reference"
NAMESAKES = {
    "mlknn": "MLkNN",
    "br": "BR",
    "cc": "CC",
    "ecc": "ECCJ48",
    "lp": "LP",
    "rakel": "RAkEL2",
    "forest-br": "RFDTBR",
}
MEASURES = ["micro_f1", "macro_f1", "average_precision", "subset_accuracy"]


def main() -> None:
    published = pd.read_csv(REFERENCE / "field-published.csv", index_col=["dataset", "measure"])
    published = published.where(published > 0)  # a 0 may be a run that failed
    scores = pd.read_csv(REFERENCE / "field/scores.csv.xz").query("learner == 'original'")
    ours = scores.pivot_table("value", ["dataset", "measure"], "classifier")
    for rival, namesake in NAMESAKES.items():
        gaps = (ours[rival] - published[namesake]).dropna().unstack()[MEASURES]
        means = ", ".join(f"{measure} {gap:+.3f}" for measure, gap in gaps.mean().items())
        lowest = f"{gaps.micro_f1.min():+.3f} on {gaps.micro_f1.idxmin()}"
        print(f"{rival} less {namesake}, on {len(gaps)} sets: {means}; lowest in micro_f1 {lowest}")
