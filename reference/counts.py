"""The one source of the figures that the README, the manual and the article quote from the stored studies.

A page names the figure that it quotes: as `255<!--commu.near-->` in Markdown, and as
`\\stored{commu.near}{255}` in LaTeX. `python reference/counts.py` brings them all up to date.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from labelmetric.evaluation.scores import Pair
from labelmetric.evaluation.significance import WinTieLoss, holm, wilcoxon
from labelmetric.papers import Cell
from labelmetric.report import _stored, weak_labels
from labelmetric.report._gains import placebo
from labelmetric.report.claim_tables import Verdict, verdicts
from labelmetric.report.comparison import (
    NEAR,
    against_paper,
    close_counts,
    comparable,
    verdict_counts,
)
from labelmetric.report.latex import as_latex
from labelmetric.report.option_tables import off_cells
from labelmetric.report.published import published_significance
from labelmetric.report.study import Results

HERE = Path(__file__).resolve().parent
PAGES = [
    HERE.parent / "README.md",
    *sorted(HERE.parent.glob("docs/*.md")),
    HERE.parent / "docs/article/article.tex",
]
IN_MARKDOWN = re.compile(r"(?P<value>[<+−]?\d[\d./%]*)<!--(?P<key>[\w.+-]+)-->")
IN_LATEX = re.compile(r"\\stored\{(?P<key>[\w.+-]+)\}\{(?P<value>[^{}]*)\}")
VOTES = ("knn", "mlknn")
SUSPECT_MEASURES = ("average_precision", "macro_f1")  # most of NJE's printed cells in these are suspect
RANK_LOSSES = ("ranking_loss", "coverage")
YAHOO = ("arts", "business", "computers", "education", "health", "reference", "social", "society")
KEPT_OUT = ("genbase", "llog", "slashdot", *YAHOO)  # of the kernel-ridge distance's design
LARGE_ROWS = 5000
Figures = Iterator[tuple[str, object]]


@cache
def study(name: str) -> Results:
    return _stored.load(HERE / name)


@cache
def claims(name: str) -> dict[str, Verdict]:
    return {verdict.name: verdict for verdict in verdicts(study(name))}


@cache
def comparison(name: str) -> pd.DataFrame:
    return against_paper(study(name))


def signed(gain: float) -> str:
    return f"{gain:+.3f}".replace("-", "−")


def as_p(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def agreement(cells: pd.DataFrame) -> dict[str, int]:
    near, pass_welch = close_counts(cells)
    counts = {"compared": len(cells), "near": near, "welch": pass_welch} | verdict_counts(cells)
    return counts | {"far_matches": int(((cells.verdict == "match") & (cells.delta.abs() > 0.05)).sum())}


def record(
    results: Results, learner: str, rival: str, measures: list[str], datasets: list[str]
) -> WinTieLoss:
    cases = product(datasets, VOTES, measures)
    return WinTieLoss.of(
        results.outcome(name, (learner, vote), (rival, vote), one) for name, vote, one in cases
    )


def published_record_against_nje(measures: list[str]) -> WinTieLoss:
    printed = published_significance("commu")
    return WinTieLoss.total(
        [WinTieLoss(*printed[one, vote, "nje"]) for one, vote in product(measures, VOTES)]
    )


def _of_any_study(name: str) -> Figures:
    if len(cells := comparable(comparison(name))):
        yield from agreement(cells).items()
    for claim, verdict in claims(name).items():
        yield claim, verdict.default.text
        if re.fullmatch(r"\d+/\d+/\d+", verdict.default.text):
            yield from zip(
                (f"{claim}.wins", f"{claim}.losses"), verdict.default.text.split("/")[::2], strict=True
            )


def _of_commu() -> Figures:
    results, cells = study("commu"), comparison("commu")
    ran, measures = results.ran(results.layout.main), list(results.paper.measures)
    yield from ((f"placebo.{name}", count) for name, count in placebo(results)._asdict().items())
    yield "suspect", int(((cells.note != "") & (cells.verdict != "not_run")).sum())
    yield "commu-on-yahoo", record(results, "commu", "original", measures, list(YAHOO))
    yield "tuned-against-uniform", record(results, "commu", "commu-uniform", measures, ran)
    yield "converged-against-untuned", record(results, "commu-converged", "commu-untuned", measures, ran)
    yield "nje.suspect_measures", record(results, "commu", "nje", list(SUSPECT_MEASURES), ran)
    others = [name for name in measures if name not in SUSPECT_MEASURES]
    yield "nje.other_measures", record(results, "commu", "nje", others, ran)
    yield "bir-against-cosine.rank_losses", record(results, "bir", "cosine", list(RANK_LOSSES), ran)
    others = [name for name in measures if name not in RANK_LOSSES]
    yield "bir-against-cosine.other_measures", record(results, "bir", "cosine", others, ran)
    zeros = cells[cells.note.str.contains("0/0")]
    for measure in ("macro_f1", "macro_f1_strict"):
        ours = [
            results.values(one.dataset, (one.learner, one.classifier), measure).mean()
            for one in zeros.itertuples()
        ]
        yield f"zeros.near_{measure}", int((np.abs(zeros.published_mean - ours) <= NEAR).sum())
    yield "zeros", len(zeros)
    for vote in VOTES:
        yield f"fallbacks.{vote}", sum(sum(results.fell_back(name, ("commu", vote))) for name in ran)
        yield f"near.{vote}", close_counts(comparable(cells[cells.classifier == vote])).near
        yield f"compared.{vote}", len(comparable(cells[cells.classifier == vote]))
    for learner in ("original", "commu", "cosine"):
        yield (
            f"health.{learner}",
            f"{results.values('health', (learner, 'knn'), 'average_precision').mean():.3f}",
        )


def _of_unit_length() -> Figures:
    folds = study("unit-length").values("health-nonempty", ("original", "knn"), "average_precision")
    yield "health.original", f"{folds.mean():.3f}"


def _group_of(cell: Cell) -> str:
    """Of a cell that is off with no known cause. The article says what each group has in common."""
    groups = {
        "corel16k": cell.dataset == "corel16k001",
        "lm": cell.learner == "lm",
        "nje": cell.learner == "nje",
        "rcv1": cell.dataset == "rcv1-subset1",
        "narrow": cell.std <= 0.004,
        "reference": cell.dataset == "reference",
    }
    return next((group for group, holds in groups.items() if holds), "vote")


def _of_readings() -> Figures:
    results = study("readings")
    for claim, verdict in claims("readings").items():
        outcomes = {(one.text, one.holds) for one in verdict.findings.values()}
        yield from (
            (f"{claim}.holds", sum(holds for _, holds in outcomes)),
            (f"{claim}.outcomes", len(outcomes)),
        )
        for option in verdict.options():
            yield f"{claim}.{option.name}", verdict.under(option)[0].text
    for varied in results.layout.varied[:2]:
        found = off_cells(results, varied)
        unexplained = found.by_default - found.mended(with_evidence=True)
        yield f"{varied.study}.off", len(found.by_default)
        yield f"{varied.study}.explained", len(found.by_default - unexplained)
        yield f"{varied.study}.unexplained", len(unexplained)
        yield f"{varied.study}.never_mended", len(found.by_default - found.mended(with_evidence=False))
        for option, still_off in found.by_option.items():
            yield f"{varied.study}.mended.{option.name}", len(found.by_default - still_off)
            yield f"{varied.study}.broken.{option.name}", len(still_off - found.by_default)
            for group, count in Counter(map(_group_of, unexplained - still_off)).items():
                yield f"{varied.study}.{group}.{option.name}", count
        yield from (
            (f"{varied.study}.{group}", count)
            for group, count in Counter(map(_group_of, unexplained)).items()
        )


def method_name(pair: Pair) -> str:
    learner, classifier = pair
    return learner if classifier == "knn-tuned" else classifier


@cache
def field_means(measure: str) -> pd.DataFrame:
    """Data sets × methods."""
    scores = study("field").scores.query("measure == @measure and status == 'ok'")
    methods = list(map(method_name, zip(scores.learner, scores.classifier, strict=True)))
    return scores.assign(method=methods).pivot_table("value", "dataset", "method")


def field_gains(measure: str, rival: str) -> pd.DataFrame:
    """Each method against the rival, on the sets that both ran on. Holm's adjustment is over the methods."""
    means = field_means(measure)
    gains = means.drop(columns=rival).sub(means[rival], axis=0)
    p_values = holm([wilcoxon(gains[method].dropna().to_numpy()) for method in gains])
    return pd.DataFrame(
        {"sets": gains.count(), "gain": gains.mean(), "ahead": (gains > 0).sum(), "p": p_values}
    )


def _of_field() -> Figures:
    results = study("field")
    large = [name for name, about in results.statistics.items() if about["rows"] >= LARGE_ROWS]
    yield "methods", len(results.layout.main.pairs)
    for measure in results.layout.measures:
        means = field_means(measure)
        for rival in ("cosine", "bir", "br", "lift", "kernel-ridge"):
            for line in field_gains(measure, rival).itertuples():
                contest, gains = (
                    f"{measure}.{line.Index}.{rival}",
                    (means[line.Index] - means[rival]).dropna(),
                )
                yield from ((contest, signed(line.gain)), (f"{contest}.p", as_p(line.p)))
                yield from ((f"{contest}.ahead", line.ahead), (f"{contest}.sets", line.sets))
                for part, names in (("large", large), ("kept_out", KEPT_OUT)):
                    of_part = gains[gains.index.isin(names)]
                    yield f"{contest}.{part}", signed(of_part.mean())
                    yield f"{contest}.{part}.ahead", int((of_part > 0).sum())


def _of_weak_labels() -> Figures:
    for curve in weak_labels.found_curves(study("weak-labels")):
        clean, spoiled = curve.means[0], curve.means[max(curve.means)]
        for pair in curve.pairs:
            yield f"{curve.kind}.{method_name(pair)}", f"{(clean[pair] - spoiled[pair]).mean():.3f}"


FURTHER: dict[str, Callable[[], Figures]] = {
    "commu": _of_commu,
    "unit-length": _of_unit_length,
    "readings": _of_readings,
    "field": _of_field,
    "weak-labels": _of_weak_labels,
}


@cache
def figures_of(name: str) -> dict[str, str]:
    further = FURTHER[name]() if name in FURTHER else ()
    return {key: str(value) for key, value in (*_of_any_study(name), *further)}


def up_to_date(page: Path, only: str | None = None) -> str:
    """The page's text with the stored figures, of all studies or of one."""
    is_latex = page.suffix == ".tex"

    def replaced(quote: re.Match[str]) -> str:
        name, _, key = quote["key"].partition(".")
        if only not in (None, name):
            return quote[0]
        value = figures_of(name)[key]
        return (
            rf"\stored{{{quote['key']}}}{{{as_latex(value)}}}"
            if is_latex
            else f"{value}<!--{quote['key']}-->"
        )

    return (IN_LATEX if is_latex else IN_MARKDOWN).sub(replaced, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(up_to_date(page), encoding="utf-8")
