"""`labelmetric inspect`."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence

from labelmetric.commands.options import read_data
from labelmetric.datasets.audit import audit, statistics
from labelmetric.datasets.dataset import Dataset
from labelmetric.datasets.grouping import Grouping
from labelmetric.datasets.hubs import hub_warning
from labelmetric.datasets.schema.definition import Column, Role
from labelmetric.datasets.schema.infer import number_form
from labelmetric.errors import listing
from labelmetric.report.score_tables import STATISTICS

MOST_LISTED = 60  # columns; more are grouped by role


def _described(column: Column) -> str:
    if column.role is Role.DROPPED and column.why:
        return f"dropped: {column.why.value}"
    details = [number_form(column)]
    if column.width:
        details.append(f"of {column.width} values")
    if column.separators:
        details.append(f"divided by {' or '.join(map(repr, column.separators))}")
    if column.blank_is_no:
        details.append("where a blank is no")
    described = " ".join(filter(None, [column.role.value, *details]))
    return f"{described}: {listing(column.categories)}" if column.categories else described


def _role_lines(data: Dataset) -> list[str]:
    if data.schema is None or data.schema.numbering is not None:
        return [f"number: {listing(data.feature_names[:5], total=len(data.features))}"]
    columns = data.schema.columns
    return _line_for_each(columns) if len(columns) <= MOST_LISTED else _lines_by_role(columns)


def _line_for_each(columns: Sequence[Column]) -> list[str]:
    width = max(18, *(len(column.name) for column in columns)) + 2
    return [
        f"{'Column':<{width}}Role",
        *(f"{column.name:<{width}}{_described(column)}" for column in columns),
    ]


def _lines_by_role(columns: Sequence[Column]) -> list[str]:
    groups = defaultdict(list)
    for column in columns:
        groups[column.role.value if column.categories else _described(column)].append(column.name)
    usual = (Role.NUMBER.value, Role.LABEL.value)  # of these there may be thousands
    return [f"{role}: {listing(names, 5 if role in usual else 50)}" for role, names in groups.items()]


def main(options: Namespace) -> int:
    data = read_data(options)
    for key, value in statistics(data).items():
        title, form = STATISTICS[key]
        print(f"{title:<20}{value:{form}}")
    print(f"{'Label names':<20}{listing(data.label_names, 20)}")
    print("", *_role_lines(data), "", sep="\n")
    findings = audit(data)
    if left_out := str(Grouping.of(data)):
        findings.append(left_out)
    if hubs := hub_warning(data):
        findings.append(hubs)
    if len(data.label_names) < 2:
        findings.append("There is a single label, and a study needs two or more to rank.")
    for finding in findings:
        print(f"Warning: {finding}")
    return 0
