"""`labelmetric inspect`."""

from argparse import Namespace

from labelmetric.commands.options import read_data
from labelmetric.datasets.audit import audit, statistics
from labelmetric.errors import listing
from labelmetric.report.score_tables import STATISTICS


def main(options: Namespace) -> int:
    data = read_data(options)
    for key, value in statistics(data).items():
        title, form = STATISTICS[key]
        print(f"{title:<20}{value:{form}}")
    print(f"{'Label names':<20}{listing(data.label_names, 20)}")
    findings = audit(data)
    if len(data.label_names) < 2:
        findings.append("There is a single label, and a study needs two or more to rank.")
    for finding in findings:
        print(f"Warning: {finding}")
    return 0
