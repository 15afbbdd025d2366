"""Prepared data, folds and fits get what later formats added to them."""

from typing import Any

import numpy as np


def upgraded(kind: str, content: Any) -> Any:
    match kind:
        case "prepared data":
            return _prepared_data(content)
        case "folds":
            return _folds(content)
        case "fits":
            return [{"position": 0} | record for record in content]
    return content


def _prepared_data(stored: dict[str, Any]) -> dict[str, Any]:
    added: dict[str, Any] = {
        "feature_names": [],
        "form": None,
        "text": [],  # format 2
        "embeddings": None,
        "groups": None,  # format 4
        "times": None,
        "id_columns": [],  # format 5
        "row_numbers": 1 + np.arange(stored["X"].shape[0]),
    }
    return added | stored


def _folds(stored: dict[str, Any]) -> dict[str, Any]:
    fold_of_row = stored["fold_of_row"]
    tested = stored.get("tested", np.arange(fold_of_row.max() + 1)[:, None] == fold_of_row)
    return {"tested": tested, "trained": ~tested, "groups": np.arange(len(fold_of_row))} | stored
