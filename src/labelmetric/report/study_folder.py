"""Writing a study's folder: which tables and figures it gets, and in what order the report shows them."""

import re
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
    score_tables,
    significance_tables,
    study_figures,
    verdict_tables,
)
from labelmetric.report.canvas import Picture, styled
from labelmetric.report.claim_tables import Verdict
from labelmetric.report.comparison import comparable, compare
from labelmetric.report.folders import seal
from labelmetric.report.overview import overview_table
from labelmetric.report.published import cell_frame
from labelmetric.report.study import PENDING, Results
from labelmetric.report.table import Table, as_markdown

Item = Table | Picture
Contents = Iterator[tuple[str, Item]]  # each with its chapter; an item with none is not in the report
NUMBERED = re.compile(r"(Table|Fig\.) (\d+)")  # a chapter that is one of the paper's tables or figures
CHAPTERS = ("Claims", "Overview", "Agreement", "Differences", "Scores", "Significance", "Further analyses")


@dataclass
class Section:
    """A study's share of the report."""

    name: str
    title: str
    opening: list[str]  # paragraphs
    findings: list[str]  # sentences, the headline first
    warnings: list[str]
    pending: list[str]  # the data sets that a partial report lacks
    runs: list[dict[str, Any]]
    footnote: str  # of many tables; the report gives it once
    chapters: dict[str, list[Any]] = field(default_factory=dict)  # tables, and figures by name and caption


def write_study(results: Results, folder: Path) -> None:
    """All else is made from the stored files as they read back, so that they alone give it again."""
    _stored.save(results, folder)
    results = _stored.load(folder)
    layout, verdicts = results.layout, claim_tables.verdicts(results)
    comparison = compare(results.scores, cell_frame(results.published.values()), folds=results.paper.folds)
    write_csv(claim_tables.claim_frame(verdicts), folder / "claims.csv")
    noted = comparison.assign(note=(layout.caveat + " " + comparison.note).str.strip())
    write_csv(noted, folder / "comparison.csv")
    write_text(folder / "references.bib", _references(results))

    section = _opened(results, comparison, verdicts)
    contents = _contents(results, comparison, verdicts) if layout.main.pairs else _readings(results, verdicts)
    chapters: dict[str, list[Any]] = {}
    with styled():
        for chapter, item in contents:
            if isinstance(item, Picture):
                item.write(folder / "figures")
                shown: Any = {"figure": item.name, "caption": item.caption}
            elif item.rows and len(item.header) > 1:
                item.note = " ".join(filter(None, [item.note, layout.caveat, results.vocabulary_note()]))
                item.write(folder / "tables", layout.name, layout.latex_titles(), section.footnote)
                shown = item
            else:
                continue
            chapters.setdefault(_numbered_chapter(results, item) or chapter, []).append(shown)
    section.chapters = {name: chapters[name] for name in sorted(chapters, key=_place) if name}
    if len(comparison):
        _write_pages(section, folder)
    seal(folder, asdict(section))


def _opened(results: Results, comparison: pd.DataFrame, verdicts: list[Verdict]) -> Section:
    layout, findings = results.layout, _opening.findings(results, comparison, verdicts)
    paragraphs = (_opening.what_ran(results), _opening.departures(results), findings)
    return Section(
        layout.name,
        layout.main.title,
        opening=[text for sentences in paragraphs if (text := " ".join(filter(None, sentences)))],
        findings=[f"{findings[0]} {layout.caveat}".strip(), *findings[1:]],
        warnings=_opening.warnings(results),
        pending=results.datasets_with(PENDING),
        runs=results.runs,
        footnote=score_tables.convention_note(layout),
    )


def _numbered_chapter(results: Results, item: Item) -> str | None:
    if isinstance(item, Table):
        found = NUMBERED.match(item.title) if re.match(r"table\d+_", item.name) else None
        return found[0] if found else None
    number = results.paper.figures.get(item.name)
    return f"Fig. {number}" if number else None


def _place(chapter: str) -> tuple[int, int]:
    """The paper's tables, its figures, and then our chapters."""
    if found := NUMBERED.match(chapter):
        return (0 if found[1] == "Table" else 1), int(found[2])
    return 2, CHAPTERS.index(chapter) if chapter in CHAPTERS else len(CHAPTERS)


def _write_pages(section: Section, folder: Path) -> None:
    def markdown(item: Any) -> str:
        if isinstance(item, Table):
            return item.markdown()
        return f"![{item['figure']}](figures/{item['figure']}.png)\n\n{as_markdown(item['caption'])}\n"

    opening = [f"{as_markdown(paragraph)}\n" for paragraph in (*section.opening, *section.warnings)]
    numbered = [
        text
        for chapter, items in section.chapters.items()
        if NUMBERED.match(chapter)
        for text in (f"## {chapter}\n", *map(markdown, items))
    ]
    if numbered:
        write_text(folder / "paper.md", "\n".join([f"# {as_markdown(section.title)}\n", *opening, *numbered]))
    items = [item for chapter in ("Agreement", "Differences") for item in section.chapters.get(chapter, [])]
    tables = [item.markdown() for item in items if isinstance(item, Table)]
    lead = [f"# {section.name} against the paper\n", f"{as_markdown(' '.join(section.findings))}\n"]
    write_text(folder / "diff.md", "\n".join(lead + tables))


def _references(results: Results) -> str:
    """Of the methods, and of the data sets that ran. A user's are whole entries, and ours are keys."""
    layout = results.layout
    used = [
        *layout.learners.values(),
        *layout.classifiers.values(),
        *map(layout.datasets.get, results.statistics),
    ]
    cited = dict.fromkeys(key for about in used if about for key in about.get("cite", ()))
    return "\n".join(f"{bibliography().get(key, key).strip()}\n" for key in cited)


def _readings(results: Results, verdicts: list[Verdict]) -> Contents:
    yield "Claims", claim_tables.range_table(verdicts)
    for varied in results.layout.varied:
        yield "Causes", option_tables.cause_table(results, varied)
        yield "Defaults", option_tables.agreement_table(results, varied)
    for verdict in verdicts:
        yield "Readings", claim_tables.option_table(verdict)
        yield "Readings", claim_figures.spread(verdict)


def _contents(results: Results, comparison: pd.DataFrame, verdicts: list[Verdict]) -> Contents:
    yield "Claims", claim_tables.claim_table(verdicts)
    yield "Overview", overview_table(results)
    if results.layout.against_best_published:
        yield "Overview", verdict_tables.best_published_table(results)
    if len(comparison):
        yield from (("Agreement", item) for item in _agreement(results, comparison))
        yield "Differences", verdict_tables.diff_table(results, comparison)
    yield from (("Scores", item) for item in _scores(results))
    if found := significance_tables.rankings(results):
        yield "", study_figures.critical_differences(results, found)  # the report shows them one by one
    yield from (("Significance", item) for item in _significance(results, found))
    yield from (("Further analyses", item) for item in _analyses(results))
    yield "Fits and data", score_tables.dataset_table(results)
    yield "Fits and data", fit_tables.time_table(results)
    yield "Fits and data", fit_tables.parameter_table(results)
    yield "Fits and data", fit_tables.audit_table(results)


def _agreement(results: Results, comparison: pd.DataFrame) -> Iterator[Item]:
    main = results.layout.main
    yield verdict_tables.verdict_table(results, comparison)
    if len(gains := _gains.gains(results)):
        yield _gains.gain_table(results, gains)
        yield _gains.gain_figure(results, gains)
    in_main = [
        cell.dataset in main.datasets and (cell.learner, cell.classifier) in main.pairs
        for cell in comparison.itertuples()
    ]
    if len(drawn := comparable(comparison.loc[in_main])):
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
        usual = [name for name in measures if layout.measures or name in ("average_precision", "micro_f1")]
        yield study_figures.bars(results, "scores", main, usual or measures)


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
        yield study_figures.critical_differences(results, list(groups), f"_{measure}")


def _analyses(results: Results) -> Iterator[Item]:
    for name, part in results.layout.extras.items():
        measures = results.headline_measures(part)
        if results.ran(part):
            yield study_figures.bars(results, name, part, measures)
        yield score_tables.extra_table(results, name, part, measures)
        yield significance_tables.significance_table(results, corrected=False, extra=name)
    for parameter in results.sweep.parameter.unique() if len(results.sweep) else ():
        swept = [name for name in results.layout.measures if name in results.sweep] or ["average_precision"]
        for at, measure in enumerate(swept):
            yield study_figures.sensitivity(results, parameter, measure, f"_{measure}" if at else "")
    if len(results.convergence):
        yield study_figures.convergence(results)
    if results.layout.retrieval:
        yield fit_tables.retrieval_table(results)
