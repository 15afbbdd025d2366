"""Tables of what reproduces."""

import pandas as pd

from labelmetric.evaluation.registry import describe
from labelmetric.report.comparison import VERDICT_RULE, close_counts, hints, verdict_counts
from labelmetric.report.published import published_cells
from labelmetric.report.score_tables import convention_note, mean_text
from labelmetric.report.study import Results
from labelmetric.report.table import ResultTable

BENCHMARK_PAPERS = ("bir", "commu")  # they share data sets and the ten-fold protocol


def verdict_table(results: Results, comparison: pd.DataFrame) -> ResultTable:
    layout, sound = results.layout, comparison[comparison.note == ""]
    measures = list(dict.fromkeys(comparison.measure))
    header = [
        "Method",
        *(describe(measure).title for measure in measures),
        "Match",
        "Better",
        "Worse",
        "Not run",
        "Within 0.02",
        "Pass Welch's test",
    ]
    note = (
        "Under each measure: cells within 0.02, of those that ran. A match is more lenient. "
        f"{VERDICT_RULE} The last column counts the cells in which Welch's t-test at 0.05 finds no "
        "difference. Suspect cells look misprinted."
    )
    note = f"{note} {results.paper.notes.get('verdicts', '')}"
    table = ResultTable("verdicts", "Published cells that reproduce", header, note=note, method_column=0)

    is_tested = comparison.welch_p.notna().any()  # a fixed split allows no test

    def add_row(title: str, cells: pd.DataFrame) -> None:
        if len(cells):
            shares = [_near_share(cells[cells.measure == measure]) for measure in measures]
            near, pass_welch = close_counts(cells)
            totals = [*verdict_counts(cells).values(), near, pass_welch if is_tested else ""]
            table.rows.append([title, *shares, *map(str, totals)])

    for learner, classifier in layout.main.columns():
        own = sound[(sound.learner == learner) & (sound.classifier == classifier)]
        add_row(layout.title((learner, classifier)), own)
    if len(sound):
        add_row("All", sound)
        table.bold = [(len(table.rows) - 1, column) for column, text in enumerate(table.rows[-1]) if text]
    inferred = sound.dataset.isin([name for varied in layout.varied for name in varied.infer_on])
    if inferred.any():
        add_row("Sets on which defaults were inferred", sound[inferred])
        add_row("The other sets", sound[~inferred])
    add_row("Suspect cells, apart", comparison[comparison.note != ""])
    return table


def _near_share(cells: pd.DataFrame) -> str:
    n_ran = len(cells) - verdict_counts(cells)["not_run"]
    return f"{close_counts(cells).near}/{n_ran}" if n_ran else ""


def diff_table(results: Results, comparison: pd.DataFrame) -> ResultTable:
    header = ["Data set", "Method", "Measure", "Verdict", "Published", "Ours", "Delta", "Hint", "Note"]
    note = (
        f"{VERDICT_RULE} A hint names another convention under which the same neighbours would match. "
        "Several are tried, so a hint may be a coincidence. Suspect cells, with a note, come last."
    )
    table = ResultTable(
        "diff", "Cells that do not match", header, note=note, text_columns=len(header), method_column=1
    )
    cells = comparison.assign(hint=hints(comparison, results.alternatives), suspect=comparison.note != "")
    off = cells[cells.verdict.isin(["better", "worse"])]
    for cell in off.sort_values("suspect", kind="stable").itertuples():
        lead = [
            cell.dataset,
            results.layout.title((cell.learner, cell.classifier)),
            describe(cell.measure).title,
        ]
        numbers = [
            mean_text(cell.published_mean, cell.published_std or None),
            mean_text(cell.mean, cell.std or None),
        ]
        table.rows.append([*lead, cell.verdict, *numbers, f"{cell.delta:+.3f}", cell.hint, cell.note])
    return table


def best_published_table(results: Results) -> ResultTable:
    """The study's first method against the best cell that either paper prints, suspect ones aside."""
    layout, pair = results.layout, results.layout.main.pairs[0]
    cells = pd.concat([published_cells(name) for name in BENCHMARK_PAPERS])
    printed = cells[cells.note == ""].groupby(["dataset", "measure"])["mean"].agg(["min", "max"])
    measures = list(dict.fromkeys(cells.measure))
    note = (
        "Ours / the best published cell; in bold where ours is at least as good. Cells that look misprinted "
        f"are left out, and the papers' methods have fixed thresholds. {convention_note(layout)}"
    )
    table = ResultTable(
        "best_published", "", ["Data set", *(describe(name).title for name in measures)], note=note
    )
    n_cases = 0
    for dataset in results.ran(layout.main):
        row = [dataset]
        for measure in measures:
            values = results.values(dataset, pair, measure)
            if (dataset, measure) not in printed.index or not len(values):
                row.append("")
                continue
            sign = describe(measure).sign
            best = printed.loc[dataset, measure]["max" if sign > 0 else "min"]
            if sign * round(values.mean(), 3) >= sign * round(best, 3):
                table.bold.append((len(table.rows), len(row)))
            row.append(f"{values.mean():.3f} / {best:.3f}")
            n_cases += 1
        if any(row[1:]):
            table.rows.append(row)
    table.title = (
        f"{layout.title(pair)} equals or beats the best published cell in "
        f"{len(table.bold)} of {n_cases} cases"
    )
    return table
