"""BiR's Table 4, and pictures like its Fig. 1."""

from collections import Counter
from itertools import compress
from typing import Any

import numpy as np

from labelmetric.evaluation.registry import describe, label_of
from labelmetric.report.canvas import Picture, panels
from labelmetric.report.score_tables import (
    add_published,
    add_scores,
    mark_notes,
    pair_table,
    without_idle_source,
)
from labelmetric.report.study import Results
from labelmetric.report.table import ResultTable

SET_COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")  # Okabe and Ito's
SET_MARKERS = "os^DvP*"


def accuracy_table(results: Results) -> ResultTable:
    layout, part = results.layout, results.layout.main
    title = f"Accuracy on images, study '{layout.name}'"
    table = pair_table(results, part, "images", title, ["Measure", "Source", "Data set"])
    table.number = results.paper.tables.get("images")
    table.note = (
        "Mean ± standard deviation over the folds. "
        "Average precision is the ranking measure. Precision is TP/(TP + FP), "
        "which is how the paper's text explains its row of that name."
    )
    for dataset in part.datasets:
        scored = results.measures(part._replace(datasets=[dataset]))
        by_label = [name for name in scored if label_of(name)]
        for measure in [*by_label, "accuracy", "average_precision", "precision"]:
            add_scores(table, results, part, dataset, measure, [describe(measure).title, "ours", dataset])
            add_published(table, results, dataset, measure, [describe(measure).title, "paper", dataset])
    table.note = " ".join([table.note, *mark_notes(table)])
    if table.quotes_suspect_cell:
        table.note += " † The paper's five per-label cells do not average to this."
    return without_idle_source(table)


def neighbor_pictures(results: Results, gallery: dict[str, Any], suffix: str) -> list[Picture]:
    title = f"{results.layout.learner_title(gallery['learner'])} on {gallery['dataset']}"

    def named(labels: Any) -> str:
        return " + ".join(compress(gallery["label_names"], labels)) or "no label"

    n_queries, n_shown = gallery["images"].shape[:2]
    strips, grid = panels(n_queries, n_shown, 1.55, 1.45)
    for row, images, labels in zip(grid, gallery["images"], gallery["image_labels"], strict=True):
        for at, axes in enumerate(row):
            axes.imshow(images[at])
            if at == 0:
                axes.set_title(f"query: {named(labels[at])}", fontsize=7, fontweight="bold")
            else:
                axes.set_title(named(labels[at]), fontsize=7, fontweight="normal")
            axes.set_axis_off()

    chart, ((axes,),) = panels(1, 1, 7.5, 5)
    sets = np.array([named(labels) for labels in gallery["map_labels"]])
    common = [name for name, _ in Counter(sets.tolist()).most_common(len(SET_COLORS))]
    handles = {"other label sets": axes.scatter(*gallery["map"][~np.isin(sets, common)].T, color="0.7", s=14)}
    for name, color, marker in zip(common, SET_COLORS, SET_MARKERS, strict=False):
        handles[name] = axes.scatter(*gallery["map"][sets == name].T, color=color, marker=marker, s=22)
    axes.set(xticks=[], yticks=[], title=title)
    chart.legend(list(handles.values()), list(handles), loc="outside right center")
    return [
        Picture(
            f"neighbors{suffix}",
            f"{title}: evenly spaced test images of the first fold, each beside its nearest training images.",
            strips,
        ),
        Picture(
            f"map{suffix}",
            f"{title}: the first fold's test images in the learned space, mapped by t-SNE.",
            chart,
        ),
    ]
