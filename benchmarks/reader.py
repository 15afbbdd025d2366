"""Reading a generated 20,000 × 5,000 sparse ARFF, against liac-arff's sparse mode."""

import tempfile
from pathlib import Path
from typing import Any

import arff
from scipy import sparse

import labelmetric as lm
from benchmarks.common import peak_megabytes, report, timed


def main() -> None:
    X = sparse.random_array((20_000, 5_000), density=0.01, rng=0, format="csr")
    X.data = X.data.round(4) + 1
    header = ["@relation 'generated: -C -2'", *(f"@attribute f{at} numeric" for at in range(5_000))]
    header += ["@attribute a {0,1}", "@attribute b {0,1}", "@data"]
    rows = (
        "{"
        + "".join(f"{at} {value:.4f}," for at, value in zip(X.indices[a:b], X.data[a:b], strict=True))
        + f"{5_000 + a % 2} 1}}"
        for a, b in zip(X.indptr, X.indptr[1:], strict=False)
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "generated.arff")
        path.write_text("\n".join([*header, *rows]))

        def peer() -> Any:
            with path.open() as stream:
                return arff.load(stream, encode_nominal=True, return_type=arff.COO)

        ours, data = timed(lambda: lm.load(path))
        assert abs(data.X - X).max() < 1e-12
        report("Sparse ARFF", ours, "liac-arff", timed(peer)[0])
        report("Sparse ARFF", peak_megabytes(lambda: lm.load(path)), "liac-arff", peak_megabytes(peer), "MB")
