"""The command line. Each command's work is in `labelmetric.commands`, imported only when it runs."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any, NoReturn

from labelmetric import __version__
from labelmetric.errors import InputError, nearest_name

SCALES = ("none", "standard", "minmax", "unit")
FORMATS = (
    "CSV, TSV, xlsx, JSON Lines, Parquet, fastText, ARFF, XC or LIBSVM text, MATLAB or NPZ; may be packed"
)
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see {self.prog} --help.\n")

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            self.exit(
                2, f"{self.prog}: unknown {action.dest} '{value}'; {nearest_name(value, action.choices)}\n"
            )


def _add_label_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("labels").add_argument
    add(
        "--labels",
        nargs="+",
        help="label columns, one column of tags, a count (negative: the last), a Mulan XML file, "
        "or a second file that holds the labels; a name may be a path such as result.choices",
    )
    add("--separator", nargs="+", metavar="MARK", help="what divides the tags in a cell, such as ';' or ' '")
    add("--label-names", metavar="FILE", help="names for labels that are numbers, one on each line")


def _add_column_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "columns", "The others' roles are inferred; inspect shows them."
    ).add_argument
    add("--id", metavar="COLUMN", help="names each row, and is no feature")
    add("--answer", metavar="COLUMN", help="with a line for each item and tag: says whether the tag holds")
    for role, purpose in (
        ("text", "free text"),
        ("categories", "a feature for each value"),
        ("lists", "a feature for each item of its lists"),
        ("drop", "left out"),
    ):
        add(f"--{role}", nargs="+", action="extend", metavar="COLUMN", help=purpose)


def _add_file_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("file")
    either = group.add_mutually_exclusive_group()
    either.add_argument(
        "--no-header",
        nargs="*",
        metavar="NAME",
        help="the first row is data; the columns have these names, or column1, column2, ...",
    )
    either.add_argument(
        "--header", action="store_true", help="the first row is the header, though it looks like data"
    )
    group.add_argument("--sheet", help="of a workbook with several")
    group.add_argument(
        "--encoding", help="of a text file that is not Unicode, such as cp1251 (default: cp1252)"
    )
    group.add_argument(
        "--decimal", choices=(".", ","), metavar="MARK", help="'.' or ',', where 1,234 is ambiguous"
    )


def build_parser() -> Parser:
    parser = Parser(prog="labelmetric", description="Metric learning for multi-label classification.")
    parser.add_argument("--version", action="version", version=f"labelmetric {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *examples: str, reads_data: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name,
            help=purpose,
            description=purpose[0].upper() + purpose[1:] + ".",
            epilog="examples:\n" + "\n".join(f"  labelmetric {name} {example}" for example in examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        if reads_data:
            sub.add_argument("file", type=Path, help=FORMATS)
            _add_label_options(sub)
            _add_column_options(sub)
            _add_file_options(sub)
        return sub

    command(
        "run",
        "run the workflow in this folder; every option goes to Snakemake",
        "",
        "--cores 4 --config only=[yeast,genbase]",
        "--profile workflow/profiles/slurm",
    )
    command("init", "write a commented config.yaml into this folder", "")
    listed = command("list", "list the data sets, methods, measures and studies", "datasets", "")
    listed.add_argument("kind", nargs="?", choices=("datasets", "methods", "measures", "studies"))

    plan = command("plan", "list the jobs with their estimated time and memory", "", "--config run=[beyond]")
    export = command("export", "write a study's folds for other tools", "mine out/ --format mat")
    export.add_argument("study")
    export.add_argument("folder", type=Path, help="gets <dataset>/folds.csv and each fold's files")
    export.add_argument("--format", choices=("mat", "csv", "arff"), default="csv", help="(default: csv)")
    for sub, (flag, form) in product((plan, export), (("--configfile", "FILE"), ("--config", "KEY=VALUE"))):
        sub.add_argument(flag, nargs="+", action="extend", default=[], metavar=form, help="as for run")

    command(
        "inspect",
        "show a file's statistics, its columns' roles, and what could distort results",
        "yeast.arff",
        "tickets.csv --labels tags",
        reads_data=True,
    )

    compare = command(
        "compare",
        "compare the methods on one file, and write a report",
        "tickets.csv --labels billing outage --scale standard",
        reads_data=True,
    )
    compare.add_argument(
        "--scale", choices=SCALES, default="none", help="fitted on each training fold (default: none)"
    )
    compare.add_argument("--folds", type=int, default=10, help="(default: 10)")
    split = compare.add_mutually_exclusive_group()
    split.add_argument(
        "--group", metavar="COLUMN", help="keep each group, such as a customer's rows, in one fold"
    )
    split.add_argument("--time", metavar="COLUMN", help="test on later rows, and train on earlier ones only")
    compare.add_argument(
        "--learners", nargs="+", metavar="NAME", help="(default: original cosine commu lm nje bir)"
    )
    compare.add_argument(
        "--classifiers",
        nargs="+",
        metavar="NAME",
        help="(default: knn mlknn recommended logistic extra-trees)",
    )
    compare.add_argument("--cores", default="all", help="(default: all)")

    fit = command(
        "fit",
        "fit a model on a file and save it",
        "tickets.csv -o tickets.model",
        "tickets.xlsx --labels tags --id ticket_no --text subject body --drop assignee -o tickets.model",
        "tickets.csv --precision 0.9 -o tickets.model",
        "yeast.arff -o yeast.model --learner commu",
        reads_data=True,
    )
    fit.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    fit.add_argument(
        "--learner", help="a learner of the config (default: the recommended model, which has its own)"
    )
    fit.add_argument(
        "--classifier", help="a classifier of the config (default: recommended, or mlknn with --learner)"
    )
    fit.add_argument(
        "--optimize",
        "--optimise",
        choices=("micro_f1", "macro_f1", "hamming_loss"),
        help="the measure that the thresholds serve; macro_f1 favours rare labels (default: micro_f1)",
    )
    fit.add_argument(
        "--precision",
        type=float,
        help="the share of predicted labels that should be right, such as 0.9; a row may then get none",
    )
    fit.add_argument("--scale", choices=SCALES, default="none", help="(default: none)")

    review = command(
        "review",
        "list the labels that are most likely missing or wrong, as CSV",
        "tickets.csv --labels tags -o review.csv",
        reads_data=True,
    )
    review.add_argument("-o", "--output", type=Path, help="(default: standard output)")
    for sub in (fit, review):
        sub.add_argument("--jobs", type=int, metavar="N", help="how many cores to use (default: all)")

    predict = command(
        "predict",
        "write labels and scores for a file's rows, as CSV",
        "tickets.model new.csv",
        "tickets.model new.csv --top 3 --neighbors 2 -o predictions.csv",
    )
    predict.add_argument("model", type=Path)
    predict.add_argument("file", type=Path, help="its features are matched by name; - is standard input")
    predict.add_argument("-o", "--output", type=Path, help="(default: standard output)")
    predict.add_argument(
        "--neighbors",
        "--neighbours",
        type=int,
        nargs="?",
        const=10,
        metavar="N",
        help="also list the N most similar training rows (default: 10)",
    )
    predict.add_argument("--top", type=int, metavar="K", help="also list the K labels of highest score")
    predict.add_argument(
        "--no-scores",
        action="store_true",
        help="leave out the column for each label, as when there are thousands",
    )
    predict.add_argument(
        "--id", metavar="COLUMN", help="the column to carry over (default: the training file's id)"
    )

    evaluate = command(
        "evaluate", "score a saved model on a labelled file", "tickets.model test.csv -o scores.csv"
    )
    evaluate.add_argument("model", type=Path)
    evaluate.add_argument("file", type=Path, help="it is read as the training file was")
    evaluate.add_argument("-o", "--output", type=Path, help="a CSV file for the overall scores")
    _add_label_options(evaluate)
    for sub in (predict, evaluate):
        _add_file_options(sub)
        sub.add_argument(
            "--threshold",
            type=float,
            help="the score from which a label is predicted; a row may then get none",
        )
        sub.add_argument(
            "--trust",
            action="append",
            default=[],
            metavar="TYPE",
            help="a third-party type that the model may load",
        )
    for sub in (compare, fit, review):
        sub.add_argument(
            "--encoder",
            nargs="?",
            const=DEFAULT_ENCODER,
            metavar="NAME",
            help="add a sentence encoder: NAME[@REVISION] on huggingface.co, or a folder "
            f"(alone: {DEFAULT_ENCODER})",
        )

    report = command(
        "report",
        "make the tables, figures and report from stored scores, with no data and no fit",
        "reference -o report",
        "mine/results theirs/results -o merged",
    )
    report.add_argument(
        "folders",
        type=Path,
        nargs="+",
        metavar="FOLDER",
        help="a results folder, or one study's; studies of the same name are merged",
    )
    report.add_argument(
        "-o", "--output", type=Path, default=Path("report"), metavar="OUT", help="(default: report)"
    )

    diff = command(
        "diff",
        "compare results with others or with the papers; the exit status is 1 if they differ",
        "results",
        "results reference --tolerance paper",
    )
    diff.add_argument("first", type=Path, metavar="A", help="a results folder, or one study's folder")
    diff.add_argument(
        "second",
        nargs="?",
        default="published",
        metavar="B",
        help="another one, or a CSV file of published cells (default: published)",
    )
    diff.add_argument(
        "--tolerance",
        help="a number, or 'paper' for the verdict rule (default: paper against published, else 1e-5)",
    )
    diff.add_argument("--allow-better", action="store_true", help="fail only on cells where A is worse")
    diff.add_argument(
        "--strict",
        action="store_true",
        help="also fail on cells of B that A did not run, or ran on other folds",
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # users' names need not fit the locale
    parser = build_parser()
    options, rest = parser.parse_known_args(arguments)
    if options.command == "run":
        options.snakemake = rest
    elif rest:
        parser.error(f"unknown argument {rest[0]}")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
            return import_module(f"labelmetric.commands.{options.command}").main(options)
    except BrokenPipeError:  # as in `labelmetric predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.filename or 'output'}: {error.strerror or error}."
    except MemoryError:
        cause = f"{getattr(options, 'file', options.command)}: needs more memory than this machine has."
    except KeyboardInterrupt:
        return 130
    print(f"labelmetric: {cause}", file=sys.stderr)
    return 2
