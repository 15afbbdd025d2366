"""`labelmetric predict`."""

import csv
import sys
from argparse import Namespace
from collections.abc import Iterator
from itertools import compress
from typing import Any

from labelmetric._utils.arrays import Matrix
from labelmetric._utils.escaping import as_csv_text
from labelmetric._utils.files import atomic
from labelmetric.commands.options import print_notices, refuse_overwriting
from labelmetric.datasets.loading import read_features
from labelmetric.errors import InputError
from labelmetric.models.file import load_model
from labelmetric.models.model import Model

BLOCK = 4096


def _rows(model: Model, X: Matrix, n_neighbors: int | None) -> Iterator[list[Any]]:
    """Rows count from 1, in the new file and in the training file alike."""
    for start in range(0, X.shape[0], BLOCK):
        block = X[start : start + BLOCK]
        predicted, scores = model.predict(block), model.scores(block)
        neighbors = model.kneighbors(block) if n_neighbors else None
        if start == 0:
            yield [
                "row",
                "labels",
                *(f"score_{name}" for name in model.label_names),
                *(["neighbors", "distances"] if neighbors else []),
            ]
        for at in range(block.shape[0]):
            labels = as_csv_text(";".join(compress(model.label_names, predicted[at] > 0)))
            row = [start + at + 1, labels, *(f"{score:.6g}" for score in scores[at])]
            if neighbors:
                distances, voters = (array[at, :n_neighbors] for array in neighbors)
                row += [
                    ";".join(str(voter + 1) for voter in voters),
                    ";".join(f"{distance:.4g}" for distance in distances),
                ]
            yield row


def main(options: Namespace) -> int:
    refuse_overwriting(options.output, options.file, options.model)
    if options.neighbors is not None and options.neighbors < 1:
        raise InputError(f"--neighbors must be at least 1, not {options.neighbors}.")
    model = load_model(options.model, options.trust)
    X, notices = read_features(options.file, model.features)
    print_notices(notices)
    rows = _rows(model, X, options.neighbors)
    try:
        if options.output:
            with atomic(options.output) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
                csv.writer(stream, lineterminator="\n").writerows(rows)
        else:
            csv.writer(sys.stdout, lineterminator="\n").writerows(rows)
            sys.stdout.flush()
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        raise InputError(f"{options.model}: cannot predict {options.file} ({error}).") from error
    return 0
