"""`labelmetric predict`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import TextIO

from labelmetric._utils.escaping import as_csv_text
from labelmetric._utils.files import atomic
from labelmetric.commands.options import load_options, print_notices, refuse_overwriting
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.loading import read_inputs
from labelmetric.errors import InputError
from labelmetric.models.file import load_model
from labelmetric.models.model import BLOCK, Model, in_blocks


def _blocks(model: Model, options: Namespace) -> Iterator[Dataset]:
    for data in read_inputs(options.file, model, BLOCK, **load_options(options)):
        print_notices(data.notices)
        yield from in_blocks(data)


def _write(model: Model, options: Namespace, stream: TextIO) -> None:
    blocks = _blocks(model, options)
    tables = model.tables(blocks, options.top, options.neighbors, not options.no_scores, options.threshold)
    for number, table in enumerate(tables):
        for name in table.select_dtypes(exclude="number"):
            table[name] = table[name].map(as_csv_text)
        header = [as_csv_text(name) for name in table.columns] if number == 0 else False
        table.to_csv(stream, header=header, index=False, float_format="%.6g", lineterminator="\n")
    stream.flush()


def main(options: Namespace) -> int:
    refuse_overwriting(options)
    model = load_model(options.model, options.trust)
    try:
        if options.output:
            with atomic(options.output) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
                _write(model, options, stream)
        else:
            _write(model, options, sys.stdout)
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError, IndexError) as error:
        raise InputError(f"{options.model}: cannot predict {options.file} ({error}).") from error
    return 0
