"""Store predictions that were made elsewhere, as if they were fits."""

from pathlib import Path

from labelmetric import storage
from labelmetric.errors import InputError
from labelmetric.evaluation.exchange import read_predictions
from labelmetric.evaluation.experiment import Experiment
from labelmetric.pipeline.notes import Note
from labelmetric.pipeline.specs import ReceiveSpec


def run(output: Path, data: Path, folds: Path, spec: ReceiveSpec) -> None:
    experiment, records, causes = Experiment(data, folds), [], []
    numbers, label_names = experiment.row_numbers, experiment.data["label_names"]
    for fold, (path, _) in enumerate(spec.files):
        _, test_rows = experiment.indices(fold)
        try:
            predictions = read_predictions(Path(path), numbers[test_rows], numbers.max(), label_names)
            records.append({"fold": fold, "position": 0, "status": "ok"} | predictions)
        except InputError as error:
            causes.append(f"fold {fold}: {error}")
    storage.write(output, "fits", records, Note("failed", causes).encoded() if causes else b"")
