"""Writing a study's folder: which tables and figures it gets, and in what order the report shows them."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from labelmetric._utils.escaping import write_csv
from labelmetric._utils.files import write_text
from labelmetric.papers import bibliography
from labelmetric.report import (
    _gains,
    _opening,
    _over_datasets,
    _stored,
    agreement_figures,
    claim_figures,
    claim_tables,
    fit_tables,
    image_results,
    option_tables,
    rank_figures,
    score_tables,
    significance_tables,
    study_figures,
    verdict_tables,
    weak_labels,
)
from labelmetric.report.canvas import Picture, styled
from labelmetric.report.claim_tables import Verdict
from labelmetric.report.comparison import against_paper, comparable
from labelmetric.report.fold_details import FoldDetails, fold_details
from labelmetric.report.folders import seal
from labelmetric.report.overview import overview_table
from labelmetric.report.study import PENDING, Results
from labelmetric.report.table import ResultTable, as_markdown

Item = ResultTable | Picture
Contents = Iterator[tuple[str | None, Item]]  # each with its chapter, in the report's order
AGREEMENT, DIFFERENCES = "Agreement", "Differences"  # the chapters whose tables make diff.md
WIDEST_SHOWN = 30  # inches; a wider figure cannot be read on the page, and is only a file


@dataclass
class ShownFigure:
    figure: str  # the name of its files
    caption: str


@dataclass
class Chapter:
    name: str  # in the navigation
    heading: str
    is_papers: bool = False  # it repeats one of the paper's tables or figures
    items: list[ResultTable | ShownFigure] = field(default_factory=list)


class _Chapters:
    """Sorts items into the paper's tables and figures, by their numbers, and then our own chapters."""

    def __init__(self, figure_numbers: dict[str, int]) -> None:
        self.figure_numbers = figure_numbers
        self.papers_tables: dict[int, Chapter] = {}
        self.papers_figures: dict[int, Chapter] = {}
        self.own: dict[str, Chapter] = {}

    def add_table(self, table: ResultTable, chapter: str | None) -> None:
        if table.number:
            new = Chapter(f"Table {table.number}", table.full_title, is_papers=True)
            self.papers_tables.setdefault(table.number, new).items.append(table)
        else:
            self._add_to_own(table, chapter)

    def add_figure(self, picture: Picture, chapter: str | None) -> None:
        shown = ShownFigure(picture.name, picture.caption)
        if number := self.figure_numbers.get(picture.name):
            new = Chapter(f"Fig. {number}", f"Fig. {number}", is_papers=True)
            self.papers_figures.setdefault(number, new).items.append(shown)
        elif picture.figure.get_figwidth() <= WIDEST_SHOWN:
            self._add_to_own(shown, chapter)

    def _add_to_own(self, item: ResultTable | ShownFigure, chapter: str | None) -> None:
        if chapter:  # an item with none is only a file
            self.own.setdefault(chapter, Chapter(chapter, chapter)).items.append(item)

    def in_order(self) -> list[Chapter]:
        tables = [self.papers_tables[number] for number in sorted(self.papers_tables)]
        figures = [self.papers_figures[number] for number in sorted(self.papers_figures)]
        return [*tables, *figures, *self.own.values()]


@dataclass
class ReportSection:
    """A study's share of the report."""

    name: str
    title: str
    about: str  # the paper, for a reader who does not know it
    scope: list[str]  # paragraphs on what ran, and how that differs from the paper
    findings: list[str]  # sentences, the headline first
    warnings: list[str]
    pending: list[str]  # the data sets that a partial report lacks
    runs: list[dict[str, Any]]
    footnote: str  # of many tables; the report gives it once
    chapters: list[Chapter] = field(default_factory=list)
    folds: list[FoldDetails] = field(default_factory=list)  # to which the tables' cells lead


def write_study(results: Results, folder: Path) -> None:
    """All else is made from the stored files as they read back, so that they alone give it again."""
    _stored.save(results, folder)
    results = _stored.load(folder)
    layout, verdicts = results.layout, claim_tables.verdicts(results)
    comparison = against_paper(results)
    write_csv(claim_tables.claim_frame(verdicts), folder / "claims.csv")
    noted = comparison.assign(note=(layout.caveat + " " + comparison.note).str.strip())
    write_csv(noted, folder / "comparison.csv")
    write_text(folder / "references.bib", _references(results))

    section = _opened(results, comparison, verdicts)
    contents = _contents(results, comparison, verdicts) if layout.main.pairs else _readings(results, verdicts)
    chapters = _Chapters(results.paper.figures)
    with styled():
        for chapter, item in contents:
            if isinstance(item, Picture):
                item.write(folder / "figures")
                chapters.add_figure(item, chapter)
            elif item.rows and len(item.header) > 1:
                if layout.transposed and item.has_methods_across:
                    item = item.transposed()
                item.note = " ".join(filter(None, [item.note, layout.caveat, results.vocabulary_note()]))
                item.write(folder / "tables", layout.name, layout.latex_titles(), section.footnote)
                chapters.add_table(item, chapter)
    section.chapters = chapters.in_order()
    tables = [item for chapter in section.chapters for item in chapter.items if isinstance(item, ResultTable)]
    if linked := {key for table in tables for _, _, key in table.links}:
        section.folds = list(fold_details(results, linked))
    if len(comparison):
        _write_paper_page(section, folder / "paper.md")
        _write_diff_page(section, folder / "diff.md")
    seal(folder, asdict(section))


def _opened(results: Results, comparison: pd.DataFrame, verdicts: list[Verdict]) -> ReportSection:
    layout, findings = results.layout, _opening.findings(results, comparison, verdicts)
    by_paragraph = (_opening.what_ran(results), _opening.departures(results))
    paragraphs = [" ".join(filter(None, sentences)) for sentences in by_paragraph]
    return ReportSection(
        layout.name,
        layout.main.title,
        about=results.paper.about,
        scope=[paragraph for paragraph in paragraphs if paragraph],
        findings=[f"{findings[0]} {layout.caveat}".strip(), *findings[1:]],
        warnings=_opening.warnings(results),
        pending=results.datasets_with(PENDING),
        runs=results.runs,
        footnote=score_tables.convention_note(layout),
    )


def _write_paper_page(section: ReportSection, file: Path) -> None:
    """The paper's tables and figures with our numbers, if it has any."""
    chapters = [chapter for chapter in section.chapters if chapter.is_papers]
    if not chapters:
        return
    blocks = [f"# {as_markdown(section.title)}\n"]
    blocks += [f"{as_markdown(section.about)}\n"] if section.about else []
    blocks.append("".join(f"- {as_markdown(finding)}\n" for finding in section.findings))
    blocks += [f"{as_markdown(paragraph)}\n" for paragraph in (*section.scope, *section.warnings)]
    for chapter in chapters:
        blocks += [f"## {chapter.name}\n", *map(_markdown, chapter.items)]
    write_text(file, "\n".join(blocks))


def _write_diff_page(section: ReportSection, file: Path) -> None:
    blocks = [f"# {section.name} against the paper\n", f"{as_markdown(' '.join(section.findings))}\n"]
    for chapter in section.chapters:
        if chapter.name in (AGREEMENT, DIFFERENCES):
            blocks += [item.markdown() for item in chapter.items if isinstance(item, ResultTable)]
    write_text(file, "\n".join(blocks))


def _markdown(item: ResultTable | ShownFigure) -> str:
    if isinstance(item, ResultTable):
        return item.markdown()
    return f"![{item.figure}](figures/{item.figure}.png)\n\n{as_markdown(item.caption)}\n"


def _references(results: Results) -> str:
    """Of the methods, and of the data sets that ran. A user's are whole entries, and ours are keys."""
    layout = results.layout
    cited: list[str] = []
    for method in (*layout.learners.values(), *layout.classifiers.values()):
        cited += method.get("cite", [])
    for dataset in results.statistics:
        if dataset in layout.datasets:
            cited += layout.datasets[dataset].get("cite", [])
    return "\n".join(f"{bibliography().get(key, key).strip()}\n" for key in dict.fromkeys(cited))


def _readings(results: Results, verdicts: list[Verdict]) -> Contents:
    yield "Claims", claim_tables.range_table(verdicts, results.test_name)
    for varied in results.layout.varied:
        yield "Causes", option_tables.cause_table(results, varied)
        yield "Defaults", option_tables.agreement_table(results, varied)
    for verdict in verdicts:
        yield "Readings", claim_tables.option_table(verdict)
        yield "Readings", claim_figures.spread(verdict)


def _contents(results: Results, comparison: pd.DataFrame, verdicts: list[Verdict]) -> Contents:
    yield "Claims", claim_tables.claim_table(verdicts, results.test_name)
    yield "Overview", overview_table(results)
    if results.layout.against_best_published:
        yield "Overview", verdict_tables.best_published_table(results)
    if len(comparison):
        yield from ((AGREEMENT, item) for item in _agreement(results, comparison))
        yield DIFFERENCES, verdict_tables.diff_table(results, comparison)
    yield from (("Scores", item) for item in _scores(results))
    found = significance_tables.rankings(results)
    if of_all_methods := [group for group in found if not group.is_wider]:
        yield None, rank_figures.critical_differences(results, of_all_methods)  # shown one by one below
    yield from (("Significance", item) for item in _significance(results, found))
    yield from (("Further analyses", item) for item in _analyses(results))
    yield "Fits and data", score_tables.dataset_table(results)
    yield "Fits and data", fit_tables.time_table(results)
    yield "Fits and data", fit_tables.parameter_table(results)
    yield "Fits and data", fit_tables.audit_table(results)


def _agreement(results: Results, comparison: pd.DataFrame) -> Iterator[Item]:
    main = results.layout.main
    yield verdict_tables.verdict_table(results, comparison)
    gains = _gains.gains(results)
    if len(gains):
        yield _gains.gain_table(results, gains)
        yield _gains.gain_figure(results, gains)
    in_main = [
        cell.dataset in main.datasets and (cell.learner, cell.classifier) in main.pairs
        for cell in comparison.itertuples()
    ]
    drawn = comparable(comparison.loc[in_main])
    if len(drawn):
        yield agreement_figures.scatter(results, drawn)
        yield agreement_figures.heat_map(results, drawn)


def _scores(results: Results) -> Iterator[Item]:
    layout, main = results.layout, results.layout.main
    if any(about["images"] for about in layout.datasets.values()):
        yield image_results.accuracy_table(results)
    for number, gallery in enumerate(results.galleries):
        yield from image_results.neighbor_pictures(results, gallery, f"_{number + 1}" if number else "")
    yield from score_tables.measure_tables(results)
    if results.ran(main):
        measures = results.headline_measures(main)
        if not layout.measures:  # a study that chooses none is drawn by these two, where it has them
            measures = [name for name in measures if name in ("average_precision", "micro_f1")] or measures
        yield study_figures.bars(results, "scores", main, measures)


def _significance(results: Results, rankings: list[significance_tables.GroupRanking]) -> Iterator[Item]:
    if not results.layout.main.datasets:
        return
    yield significance_tables.significance_table(results, corrected=False)
    yield significance_tables.significance_table(results, corrected=True)
    yield fit_tables.fallback_table(results)
    if counted := results.paper.first_places:
        yield significance_tables.first_place_table(results, counted)
    if rankings:
        yield significance_tables.rank_table(results, rankings)
    yield _over_datasets.over_datasets_table(results)
    for measure, groups in groupby(rankings, lambda group: group.ranks.measure):
        of_measure = list(groups)
        yield rank_figures.critical_differences(results, of_measure, f"_{measure}")
        if against_focus := rank_figures.bonferroni_dunn(results, of_measure):
            yield against_focus


def _analyses(results: Results) -> Iterator[Item]:
    for name, part in results.layout.extras.items():
        measures = results.headline_measures(part)
        if results.ran(part):
            yield study_figures.bars(results, name, part, measures)
        yield score_tables.extra_table(results, name, part, measures)
        yield significance_tables.significance_table(results, corrected=False, extra=name)
    if curves := weak_labels.found_curves(results):
        yield weak_labels.loss_table(results, curves)
        yield weak_labels.curve_figure(results, curves)
    if len(results.sweep):
        swept = [name for name in results.layout.measures if name in results.sweep] or ["average_precision"]
        for parameter in results.sweep.parameter.unique():
            for at, measure in enumerate(swept):
                yield study_figures.sensitivity(results, parameter, measure, f"_{measure}" if at else "")
    if len(results.convergence):
        yield study_figures.convergence(results)
    if results.layout.retrieval:
        yield fit_tables.retrieval_table(results)
