"""`labelmetric init`."""

from argparse import Namespace
from pathlib import Path

from labelmetric._utils.files import write_text
from labelmetric.errors import InputError


def main(options: Namespace) -> int:
    config = Path("config.yaml")
    if config.exists():
        raise InputError(f"{config}: exists already; move it away to get a new one.")
    write_text(config, Path(__file__).with_name("starter.yaml").read_text(encoding="utf-8"))
    print(f"Wrote {config}. Edit it, then: labelmetric run")
    return 0
