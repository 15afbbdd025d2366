"""`labelmetric evaluate`."""

from argparse import Namespace

import pandas as pd

from labelmetric._utils.escaping import write_csv
from labelmetric.commands.options import read_data, refuse_overwriting
from labelmetric.models.file import load_model


def main(options: Namespace) -> int:
    refuse_overwriting(options)
    model = load_model(options.model, options.trust)
    test = read_data(options, like=model)
    evaluation = model.evaluate(
        test, threshold=options.threshold, known_labels_only=options.known_labels_only
    )
    if options.output:
        write_csv(pd.DataFrame(evaluation.measures.items(), columns=["measure", "value"]), options.output)
    print(evaluation)
    return 0
