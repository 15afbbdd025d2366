"""`labelmetric diff`."""

from argparse import Namespace
from pathlib import Path

import pandas as pd

from labelmetric.errors import InputError
from labelmetric.evaluation.registry import register
from labelmetric.report.comparison import cell_summary, compare, verdict_counts
from labelmetric.report.published import published_cells
from labelmetric.report.study import CELL, SCORE_COLUMNS
from labelmetric.settings.config import read_yaml, validated, with_defaults
from labelmetric.settings.studies import own_measures

BETWEEN_RUNS = 1e-5
SCORE_FILES = ("scores.csv", "scores.csv.gz")


def read_scores(folder: Path) -> dict[str, pd.DataFrame]:
    """By study, from a results folder or from one study's."""
    files = [file for pattern in SCORE_FILES for file in folder.glob(pattern)]
    files = files or [file for pattern in SCORE_FILES for file in sorted(folder.glob(f"*/{pattern}"))]
    if not files:
        raise InputError(f"{folder}: {'holds no scores.csv' if folder.is_dir() else 'is not a folder'}.")
    studies = {}
    for file in files:
        types = dict.fromkeys(CELL, str) | {"value": float}
        try:
            scores = pd.read_csv(
                file, usecols=SCORE_COLUMNS, dtype=types, keep_default_na=False, na_values={"value": ""}
            )
        except (ValueError, EOFError) as error:
            raise InputError(f"{file}: is not a table of scores ({error}).") from error
        studies[file.resolve().parent.name] = scores
    return studies


def _recall_config(folder: Path) -> dict[str, str | None]:
    """Register the user's measures and return each study's paper: the working folder's, else as they ran."""
    config = with_defaults()
    for file in (folder / "provenance.json", folder.resolve().parent / "provenance.json"):
        ran = read_yaml(file).get("config", {}) if file.is_file() else {}
        config |= {key: ran.get(key, {}) | (config.get(key) or {}) for key in ("measures", "studies")}
    rest = {
        "run": "any",
        "studies": {},
        "datasets": {},
        "learners": {},
        "classifiers": {},
    }  # may be another tool's
    register(own_measures(validated(rest | {"measures": config["measures"]})))
    return {name: (study or {}).get("paper") for name, study in config["studies"].items()}


def _tolerance(text: str | None, against_paper: bool) -> float | None:
    if text is None or text == "paper":
        return None if text or against_paper else BETWEEN_RUNS
    try:
        return abs(float(text))
    except ValueError:
        raise InputError(f"--tolerance must be a number or 'paper', not '{text}'.") from None


def _folds_differ(name: str, first: pd.DataFrame, second: pd.DataFrame) -> bool:
    """Say so if the means of some cell rest on different numbers of folds."""
    counts = [scores[scores.status == "ok"].groupby(CELL).size() for scores in (first, second)]
    both = pd.concat(counts, axis=1, join="inner", keys=["A", "B"]).query("A != B")
    if len(both):
        cell, (in_first, in_second) = " ".join(both.index[0]), both.iloc[0]
        print(
            f"{name}: in {len(both)} cells one side has fewer folds than the other; "
            f"{cell} has {in_first} in A and {in_second} in B."
        )
    return bool(len(both))


def main(options: Namespace) -> int:
    ours, against_paper = (
        read_scores(options.first),
        options.second == "published" or Path(options.second).is_file(),
    )
    papers = _recall_config(options.first)
    others = {} if against_paper else read_scores(Path(options.second))
    if len(ours) == len(others) == 1:
        others = dict(zip(ours, others.values(), strict=True))
    if against_paper:
        named = None if options.second == "published" else options.second
        theirs = {name: published_cells(named or papers.get(name)) for name in ours}
    else:
        theirs = {name: cell_summary(scores).assign(note="") for name, scores in others.items()}
    failing = ["worse"] + ["better"] * (not options.allow_better) + ["not_run"] * options.strict
    n_compared = n_failed = 0
    for name, reference in theirs.items():
        if reference.empty:
            continue
        scores = ours.get(name, pd.DataFrame(columns=SCORE_COLUMNS).astype({"value": float}))
        cells = compare(scores, reference[reference.note == ""], _tolerance(options.tolerance, against_paper))
        differing = cells[cells.verdict.isin(["better", "worse"])]
        if len(differing):
            shown = differing.rename(columns={"mean": "A", "published_mean": "B"})[
                [*CELL, "A", "B", "delta", "verdict"]
            ]
            print(shown.to_string(index=False, float_format="{:.5f}".format))
        counts = verdict_counts(cells)
        print(
            f"{name}: "
            + ", ".join(f"{count} {verdict.replace('_', ' ')}" for verdict, count in counts.items())
        )
        n_failed += name in others and _folds_differ(name, scores, others[name]) and options.strict
        n_compared += len(cells) - counts["not_run"]
        n_failed += sum(counts[verdict] for verdict in failing)
    if not n_compared:
        raise InputError(f"{options.first} and {options.second} have no cell in common.")
    return int(n_failed > 0)
