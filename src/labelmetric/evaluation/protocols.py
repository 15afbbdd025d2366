"""The two protocols: the papers' own, which reproduces their tables, and a careful one for all else."""

from typing import Literal, NamedTuple

from labelmetric.errors import InputError, nearest_name

ProtocolName = Literal["careful", "paper"]


class Protocol(NamedTuple):
    convention: str  # of tuning, and of the measures unless another is named
    scale: str  # unless another is named
    links_rows: bool  # duplicates and rows of one id stay on one side of a split, as a stated group does
    marks_empty_rows: bool  # so that they are not near every other row
    corrects_t_test: bool  # for the overlap of the training folds


PROTOCOLS = {
    "careful": Protocol("neutral", "auto", links_rows=True, marks_empty_rows=True, corrects_t_test=True),
    "paper": Protocol("paper", "none", links_rows=False, marks_empty_rows=False, corrects_t_test=False),
}


def named_protocol(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError(f"Unknown protocol {name!r}; {nearest_name(name, PROTOCOLS)}")
    return PROTOCOLS[name]
