"""Writing a fold's rows for other tools."""

from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

import numpy as np
import pandas as pd
from scipy import io, sparse

from labelmetric._utils.arrays import Integers, Matrix, dense
from labelmetric._utils.escaping import as_csv_text
from labelmetric._utils.files import atomic, write_text


class Side(NamedTuple):
    """The training or the test rows of a fold."""

    rows: Integers  # in the data set, from 0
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
        content |= {f"{name}_data": X, f"{name}_target": targets.T, f"{name}_rows": rows[:, None] + 1.0}
    with atomic(stem.with_suffix(".mat")) as scratch, scratch.open("wb") as stream:
        io.savemat(stream, content, do_compression=True)


def write_csv(stem: Path, sides: Sides, features: list[str], labels: list[str]) -> None:
    for name, (rows, X, Y) in sides.items():
        with atomic(Path(f"{stem}-{name}.csv")) as scratch:
            for start in range(0, len(rows), 1000):  # sparse rows are never all dense at once
                block = slice(start, start + 1000)
                targets = dense(Y[block]).astype(int if sparse.issparse(Y) else float)
                frame = pd.concat(map(pd.DataFrame, (rows[block] + 1, dense(X[block]), targets)), axis=1)
                header = not start and list(map(as_csv_text, ["row", *features, *labels]))
                frame.to_csv(scratch, mode="a", header=header, index=False, lineterminator="\n")


def write_arff(stem: Path, sides: Sides, features: list[str], labels: list[str]) -> None:
    """Sparse ARFF, with the labels last: Meka finds them by the relation, and Mulan by labels.xml."""

    def quoted(name: str) -> str:
        return "'" + name.translate({92: "\\\\", 39: "\\'", 10: "\\n", 13: "\\r"}) + "'"

    for side, (_, X, Y) in sides.items():
        kind = "{0,1}" if sparse.issparse(Y) else "numeric"
        lines = [f"@relation {quoted(f'{stem.name}-{side}: -C -{len(labels)}')}"]
        lines += [f"@attribute {quoted(name)} numeric" for name in features]
        lines += [*(f"@attribute {quoted(name)} {kind}" for name in labels), "@data"]
        both = sparse.hstack([sparse.csr_array(X), sparse.csr_array(Y)], format="csr").sorted_indices()
        for start, stop in zip(both.indptr, both.indptr[1:], strict=False):
            entries = zip(both.indices[start:stop].tolist(), both.data[start:stop].tolist(), strict=True)
            lines.append(
                "{" + ",".join(f"{at} {repr(value).removesuffix('.0')}" for at, value in entries) + "}"
            )
        write_text(Path(f"{stem}-{side}.arff"), "\n".join(lines) + "\n")
    tags = "".join(f"<label name={quoteattr(name)}></label>\n" for name in labels)
    write_text(
        stem.with_name("labels.xml"),
        f'<labels xmlns="http://mulan.sourceforge.net/labels">\n{tags}</labels>\n',
    )


WRITERS = {"mat": write_mat, "csv": write_csv, "arff": write_arff}
