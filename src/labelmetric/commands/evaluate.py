"""`labelmetric evaluate`."""

from argparse import Namespace

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from labelmetric._utils import estimators
from labelmetric._utils.escaping import write_csv
from labelmetric.commands.options import read_data, refuse_overwriting
from labelmetric.evaluation.calibration import calibration_error, reliability
from labelmetric.evaluation.measures import evaluate
from labelmetric.models.file import load_model
from labelmetric.models.model import in_blocks


def main(options: Namespace) -> int:
    refuse_overwriting(options)
    model = load_model(options.model, options.trust)
    data = read_data(options, like=model)
    parts = [
        estimators.scores_and_predictions(model.classifier, model.embedded(one)) for one in in_blocks(data)
    ]
    scores, predicted = map(np.vstack, zip(*parts, strict=True))
    overall = evaluate(data.Y, scores, predicted)
    if options.output:
        write_csv(pd.DataFrame(overall.items(), columns=["measure", "value"]), options.output)

    print(f"{len(scores)} rows and {len(model.label_names)} labels")
    for measure, value in overall.items():
        print(f"{measure:<20}{value:.4f}")
    precision, recall, f1, rows = precision_recall_fscore_support(data.Y, predicted > 0, zero_division=np.nan)
    columns = {
        "rows": rows.astype(int),
        "predicted": (predicted > 0).sum(axis=0),
        "precision": precision,
        "recall": recall,
        "f1": f1,
    }
    by_label = pd.DataFrame(columns, model.label_names).sort_values("rows", ascending=False, kind="stable")
    print("", by_label.rename_axis(columns="label").to_string(float_format="%.3f", na_rep="-"), sep="\n")
    if hasattr(model.classifier, "predict_proba"):
        table = reliability(data.Y, scores)
        print("\nCalibration: a label with a score of 0.3 should be right three times in ten.")
        print(table.rename(lambda span: f"{span.left:g} to {span.right:g}").to_string(float_format="%.3f"))
        print(f"Expected and observed differ by {calibration_error(table):.3f}, for scores from 0.1 up.")
    if data.unseen_labels:
        listed = ", ".join(f"{name} ({count})" for name, count in data.unseen_labels.items())
        print(f"\nThe model never saw these labels, and the figures above leave them out: {listed}.")
    return 0
