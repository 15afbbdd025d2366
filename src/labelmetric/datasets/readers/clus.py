"""Clus's hierarchical attribute, which lists the labels of an ARFF file. A label implies its ancestors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from labelmetric.datasets.readers.table import Table
from labelmetric.errors import InputError

ROOT = "root"


def with_label_columns(table: Table, name: str, declared: Sequence[str]) -> Table:
    """A 0/1 column for each label, in place of the attribute with this name."""
    parents = _parents(declared)
    labels = {label: at for at, label in enumerate(parents)}
    words, codes = table.cells[name].distinct
    marks = sparse.lil_array((len(words), len(labels)))
    for at, word in enumerate(words):
        own = [label for label in word.split("@") if label != ROOT or ROOT in labels]
        if not labels.keys() >= set(own):
            raise InputError(f"{table.cell(name, word)} is missing, or names a label that is not declared.")
        marks[at, sorted(labels[label] for label in _with_ancestors(own, parents))] = 1
    others = [other for other in table.names if other != name]
    blocks = [table.numbers(others), marks.tocsr()[codes]]
    matrix = sparse.hstack(list(map(sparse.csr_array, blocks)), format="csr")
    return replace(
        table,
        names=[*others, *labels],
        cells={other: cells for other, cells in table.cells.items() if other != name},
        matrix=matrix if sparse.issparse(table.matrix) else np.asarray(matrix.toarray()),
        declared_labels=list(labels),
    )


def _parents(declared: Sequence[str]) -> dict[str, list[str]]:
    """Of each label. A tree lists paths, and a graph parent/child edges from a root that is no label."""
    paths = [entry.split("/") for entry in declared]
    parents: dict[str, list[str]] = {}
    if all(len(path) == 2 for path in paths) and any(parent == ROOT for parent, _ in paths):
        for parent, child in paths:
            if parent != ROOT:
                parents.setdefault(parent, [])
            parents.setdefault(child, []).extend([] if parent == ROOT else [parent])
        return parents
    for path in paths:
        for depth in range(1, len(path) + 1):
            parents["/".join(path[:depth])] = ["/".join(path[: depth - 1])] if depth > 1 else []
    return parents


def _with_ancestors(labels: list[str], parents: dict[str, list[str]]) -> set[str]:
    found, new = set[str](), set(labels)
    while new:
        found |= new
        new = {parent for label in new for parent in parents[label]} - found
    return found
