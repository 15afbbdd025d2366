"""`labelmetric evaluate`."""

from argparse import Namespace

import pandas as pd

from labelmetric._utils.escaping import write_csv
from labelmetric.commands.options import read_data, require_room_for_table
from labelmetric.models.file import load_model

COLUMNS = ["measure", "value"]


def main(options: Namespace) -> int:
    require_room_for_table(options, lambda header: header == COLUMNS, "an earlier output of evaluate")
    model = load_model(options.model, options.trust)
    model.require_sound_options(threshold=options.threshold)
    test = read_data(options, like=model)
    evaluation = model.evaluate(
        test, threshold=options.threshold, known_labels_only=options.known_labels_only
    )
    if options.output:
        write_csv(pd.DataFrame(evaluation.measures.items(), columns=COLUMNS), options.output)
    print(evaluation)
    return 0
