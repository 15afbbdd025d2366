"""`labelmetric review`."""

import sys
from argparse import Namespace

from labelmetric._utils.escaping import as_csv, write_csv
from labelmetric.commands.options import read_data, require_room_for_table
from labelmetric.models.review import review

N_PAIRS = 10
COLUMNS = ["row", "id", "label", "given", "score"]


def main(options: Namespace) -> int:
    require_room_for_table(options, lambda header: header == COLUMNS, "an earlier output of review")
    data = read_data(options)
    data.name = str(options.file)
    mistakes, confused = review(data, encoder=options.encoder, jobs=options.jobs)
    mistakes["score"] = mistakes.score.map("{:.4g}".format).astype(float)
    if options.output:
        write_csv(mistakes, options.output)
    else:
        sys.stdout.write(as_csv(mistakes))
    n_wrong = int(mistakes.given.sum())
    lines = [
        f"In {mistakes.row.nunique()} of {data.X.shape[0]} rows, {len(mistakes) - n_wrong} labels may be "
        f"missing (given = 0) and {n_wrong} may be wrong (given = 1). The likeliest mistakes come first."
    ]
    if len(confused):
        lines += ["", "Rows that have one of two labels, and seem to need the other:"]
        lines += [confused[:N_PAIRS].to_string(index=False)]
    print(*lines, sep="\n", file=sys.stdout if options.output else sys.stderr)
    return 0
