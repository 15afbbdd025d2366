"""`make article`: the tables and figures from the stored scores, and then the PDF, in the given folder."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import counts
import yaml

from labelmetric.evaluation.registry import describe
from labelmetric.report import _gains, agreement_figures, weak_labels
from labelmetric.report.canvas import Picture, styled
from labelmetric.report.claim_tables import answer
from labelmetric.report.comparison import comparable
from labelmetric.report.latex import as_latex
from labelmetric.report.table import ResultTable

HERE = Path(__file__).resolve().parent


def agreement_table() -> ResultTable:
    columns = {"compared": "Cells", "near": "Within 0.02", "welch": "Pass Welch", "match": "Match"}
    columns |= {"better": "Better", "worse": "Worse"}
    results, cells = counts.study("commu"), comparable(counts.comparison("commu"))
    parts = {
        results.layout.title(pair): cells[(cells.learner == pair[0]) & (cells.classifier == pair[1])]
        for pair in results.layout.main.columns()
        if pair not in results.added
    }
    is_inferred_on = cells.dataset.isin(results.layout.varied[0].infer_on)
    parts |= {
        "All of COMMU's paper": cells,
        "On the sets used for inference": cells[is_inferred_on],
        "On the other four sets": cells[~is_inferred_on],
        "All of BiR's paper": comparable(counts.comparison("bir")),
    }
    rows = [[title, *(str(counts.agreement(part)[key]) for key in columns)] for title, part in parts.items()]
    title = "The published cells that we could compare. In those that do not match, we do better or worse."
    return ResultTable("agreement", title, ["", *columns.values()], rows)


def claim_table() -> ResultTable:
    rows, under_readings = [], counts.figures_of("readings")
    for name in ("commu", "bir"):
        for key, claim in counts.study(name).paper.claims.items():
            if not claim.is_own:
                ours = counts.claims(name)[key].default
                holding = f"{under_readings[f'{key}.holds']} of {under_readings[f'{key}.outcomes']}"
                rows.append([claim.text, claim.published, ours.text, answer(ours), holding])
    title = (
        "The papers' claims, under our defaults and under every reading. Readings that give a claim the same "
        "result count once, and the share is no probability. A figure named here is one of COMMU's paper."
    )
    return ResultTable("claims", title, ["Claim", "Paper", "Ours", "Holds", "Readings"], rows, text_columns=4)


def nje_table() -> ResultTable:
    results, cells = counts.study("commu"), counts.comparison("commu")
    rows = []
    for measure in results.paper.measures:
        ours = counts.record(results, "commu", "nje", [measure], results.ran(results.layout.main))
        printed = cells[(cells.learner == "nje") & (cells.measure == measure)]
        suspect = f"{(printed.note != '').sum()} of {len(printed)}"
        rows.append(
            [describe(measure).title, str(counts.published_record_against_nje([measure])), str(ours), suspect]
        )
    header = ["", "Paper", "Ours", "NJE's suspect cells"]
    return ResultTable("nje", "COMMU's wins, ties and losses against NJE, on ten data sets.", header, rows)


def field_table() -> ResultTable:
    results = counts.study("field")
    titles = {counts.method_name(pair): results.layout.title(pair) for pair in results.layout.main.pairs}
    contests = [("average_precision", "cosine"), ("average_precision", "br"), ("micro_f1", "br")]
    gains = [counts.field_gains(*contest) for contest in contests]
    table = ResultTable(
        "field",
        "Each method's mean gain over cosine distance with kNN, and over a logistic regression for each "
        "label (BR), with the data sets on which it is ahead. AP is average precision. Bold ones are "
        "significant at 0.05, by Wilcoxon's test with Holm's adjustment down the column.",
        ["", "Data sets", "AP, over cosine", "AP, over BR", "Micro-F1, over BR"],
    )
    for method in gains[1].gain.reindex(list(titles), fill_value=0).sort_values(ascending=False).index:
        row = [titles[method], str(counts.field_means("micro_f1")[method].count())]
        for found in gains:
            if method not in found.index:
                row.append("")
                continue
            if found.p[method] < 0.05:
                table.bold.append((len(table.rows), len(row)))
            row.append(f"{counts.signed(found.gain[method])} ({found.ahead[method]})")
        table.rows.append(row)
    return table


def pictures() -> Iterator[Picture]:
    commu, spoiled = counts.study("commu"), counts.study("weak-labels")
    yield agreement_figures.scatter(commu, counts.comparison("commu"))
    yield _gains.gain_figure(commu, _gains.gains(commu))
    yield weak_labels.curve_figure(spoiled, weak_labels.found_curves(spoiled))


def write_front_matter(folder: Path) -> None:
    metadata = yaml.safe_load((HERE / "metadata.yaml").read_bytes())
    texts = {name: metadata[name] for name in ("title", "abstract", "keywords", "type", "domain")}
    texts["author"] = ", ".join(author["name"] for author in metadata["authors"])
    texts["original"] = metadata["replication"][0]["cite"]
    texts["commit"] = counts.study("commu").runs[0]["git_commit"][:7]
    lines = [rf"\newcommand{{\article{name}}}{{{as_latex(text)}}}" for name, text in texts.items()]
    (folder / "metadata.tex").write_text("\n".join(lines) + "\n", encoding="utf-8")
    shutil.copyfile(HERE / metadata["bibliography"], folder / "references.bib")


def main(folder: Path) -> None:
    if not shutil.which("pdflatex"):
        sys.exit("The article needs pdflatex; on Debian, install texlive-latex-recommended.")
    folder.mkdir(parents=True, exist_ok=True)
    write_front_matter(folder)
    (folder / "article.tex").write_text(counts.up_to_date(HERE / "article.tex"), encoding="utf-8")
    for table in (agreement_table(), claim_table(), nje_table(), field_table()):
        (folder / f"table-{table.name}.tex").write_text(table.latex(), encoding="utf-8")
    with styled():
        for picture in pictures():
            picture.write(folder)
    latex = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "article"]
    for command in (latex, ["bibtex", "article"], latex, latex):
        if subprocess.run(command, cwd=folder, capture_output=True).returncode:
            sys.exit(f"{command[0]} failed; see its log in {folder}.")
    print(f"Wrote {folder / 'article.pdf'}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
