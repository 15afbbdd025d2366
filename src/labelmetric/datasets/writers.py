"""Writing a fold's rows for other tools."""

from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

import numpy as np
import pandas as pd
from scipy import io, sparse

from labelmetric._utils.arrays import Integers, Matrix, dense
from labelmetric._utils.escaping import as_csv_text
from labelmetric._utils.files import atomic, write_text

CSV_BLOCK = 1000  # rows: sparse ones are never all dense at once
ARFF_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r"})


class Side(NamedTuple):
    """The training or the test rows of a fold."""

    rows: Integers  # their numbers in the file
    X: Matrix
    Y: Matrix  # sparse for labels, dense for real-valued targets


Sides = dict[str, Side]  # by "train" and "test"


def write_mat(stem: Path, sides: Sides, features: list[str], labels: list[str]) -> None:
    """Targets are labels × rows and ±1, as multi-label code in MATLAB mostly takes them."""
    content: dict[str, Any] = {
        "feature_names": np.array(features, object),
        "label_names": np.array(labels, object),
    }
    for name, (rows, X, Y) in sides.items():
        targets = 2 * Y.toarray() - 1 if sparse.issparse(Y) else Y
        content |= {
            f"{name}_data": X,
            f"{name}_target": targets.T,
            f"{name}_rows": rows[:, None].astype(float),
        }
    with atomic(stem.with_suffix(".mat")) as scratch, scratch.open("wb") as stream:
        io.savemat(stream, content, do_compression=True)


def write_csv(stem: Path, sides: Sides, features: list[str], labels: list[str]) -> None:
    for name, (rows, X, Y) in sides.items():
        with atomic(Path(f"{stem}-{name}.csv")) as scratch:
            for start in range(0, len(rows), CSV_BLOCK):
                block = slice(start, start + CSV_BLOCK)
                targets = dense(Y[block]).astype(int if sparse.issparse(Y) else float)
                frame = pd.concat(map(pd.DataFrame, (rows[block], dense(X[block]), targets)), axis=1)
                header = list(map(as_csv_text, ["row", *features, *labels])) if start == 0 else False
                frame.to_csv(scratch, mode="a", header=header, index=False, lineterminator="\n")


def write_arff(stem: Path, sides: Sides, features: list[str], labels: list[str]) -> None:
    """Sparse ARFF, with the labels last: Meka finds them by the relation, and Mulan by labels.xml."""
    for side, (_, X, Y) in sides.items():
        relation = f"{stem.name}-{side}: -C -{len(labels)}"
        label_type = "{0,1}" if sparse.issparse(Y) else "numeric"
        both = sparse.hstack([sparse.csr_array(X), sparse.csr_array(Y)], format="csr").sorted_indices()
        lines = [
            f"@relation {_quoted(relation)}",
            *(f"@attribute {_quoted(name)} numeric" for name in features),
            *(f"@attribute {_quoted(name)} {label_type}" for name in labels),
            "@data",
            *_sparse_rows(both),
        ]
        write_text(Path(f"{stem}-{side}.arff"), "\n".join(lines) + "\n")
    tags = "".join(f"<label name={quoteattr(name)}></label>\n" for name in labels)
    write_text(
        stem.with_name("labels.xml"),
        f'<labels xmlns="http://mulan.sourceforge.net/labels">\n{tags}</labels>\n',
    )


def _quoted(name: str) -> str:
    return f"'{name.translate(ARFF_ESCAPES)}'"


def _sparse_rows(matrix: sparse.csr_array) -> list[str]:
    """Each as {index value,index value}."""
    rows = []
    for start, stop in pairwise(matrix.indptr):
        entries = zip(matrix.indices[start:stop].tolist(), matrix.data[start:stop].tolist(), strict=True)
        listed = ",".join(f"{at} {repr(value).removesuffix('.0')}" for at, value in entries)
        rows.append("{" + listed + "}")
    return rows


WRITERS = {"mat": write_mat, "csv": write_csv, "arff": write_arff}
