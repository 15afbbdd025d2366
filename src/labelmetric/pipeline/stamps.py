"""Stamps say which settings the files with fixed names were last made for."""

from pathlib import Path


def forget_other_stamps(stamp: Path) -> None:
    """Call this before overwriting those files, so that going back to earlier settings remakes them."""
    for other in stamp.parent.iterdir():
        if other.stem != stamp.stem:
            other.unlink()
