"""The five EUR-Lex sets from a server on loopback to their tables. `make test-eurlex` runs this.

The files are generated, in the size and form of the real ones, so the scores mean nothing.
"""

import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
from helpers import labelmetric, write_config

from labelmetric._utils.files import sha256

ROWS, FEATURES, PER_ROW, TRAINING_ROWS = 19_348, 5000, 237, 15_539
MULAN = {"dc": (412, 1.3), "sm": (201, 2.2), "ev": (3993, 5.3)}  # labels, and labels a row
ENTRIES = {"eurlex-dc": "dc", "eurlex-dc-full": "dc", "eurlex-sm": "sm", "eurlex-ed": "ev"}


def write_files(folder):
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(ROWS):
        columns = np.unique(rng.integers(FEATURES, size=PER_ROW)).tolist()
        rows.append(",".join(map("{} {:.5f}".format, columns, rng.exponential(2, len(columns)).tolist())))
    for name, (n_labels, cardinality) in MULAN.items():
        drawn = [
            np.unique((n_labels * rng.random(size) ** 3).astype(int))
            for size in rng.poisson(cardinality, ROWS)
        ]
        lines = [f"@relation eurlex-{name}", *(f"@attribute word{at} numeric" for at in range(FEATURES))]
        lines += [*(f"@attribute label{at} {{0,1}}" for at in range(n_labels)), "@data"]
        lines += [
            "{" + row + "".join(f",{FEATURES + label} 1" for label in labels) + "}"
            for row, labels in zip(rows, drawn, strict=True)
        ]
        (folder / f"eurlex-{name}.arff").write_text("\n".join(lines))
        tags = "".join(f'<label name="label{at}"></label>\n' for at in range(n_labels))
        (folder / f"eurlex-{name}.xml").write_text(
            f'<labels xmlns="http://mulan.sourceforge.net/labels">\n{tags}</labels>'
        )
    lines = [
        ",".join(map(str, labels)) + " " + row.replace(" ", ":").replace(",", " ")
        for row, labels in zip(rows, drawn, strict=True)
    ]
    for name, part in (("train", lines[:TRAINING_ROWS]), ("test", lines[TRAINING_ROWS:])):
        (folder / f"eurlex_{name}.txt").write_text("\n".join([f"{len(part)} {FEATURES} 3993", *part]))


def test_download_prepare_fit_and_report(tmp_path, monkeypatch):
    (served := tmp_path / "served").mkdir()
    write_files(served)
    monkeypatch.setenv("LABELMETRIC_OFFLINE", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def entry(*names):
            files = {}
            for name in names:
                url = f"http://127.0.0.1:{server.server_port}/{name}"
                blob = subprocess.check_output(["git", "hash-object", served / name], text=True).strip()
                pinned = {"git_blob": blob} if name.endswith(".txt") else {"sha256": sha256(served / name)}
                files[name] = {"url": url, "second_url": None} | pinned
            return {"files": files, "archive": None}

        datasets = {key: entry(f"eurlex-{name}.arff", f"eurlex-{name}.xml") for key, name in ENTRIES.items()}
        datasets["eurlex-ed"] = entry("eurlex-ev.arff")  # its labels are given by their count
        datasets["eurlex"] = entry("eurlex_train.txt", "eurlex_test.txt")
        studies = {
            "commu": {"learners": ["commu", "lm", "nje", "original"], "extras": None, "sweep": None},
            "bir": {"pairs": [["original", "mmoc"], ["original", "knn"], ["bir", "knn"]]},
        }
        learners = {  # each step as usual, but few of them
            "commu": {"tune": {"alpha": [0.5], "theta": [0.5], "C": [10]}, "params": {"max_iter": 1}},
            "lm": {"params": {"max_iter": 1}},
            "bir": {"params": {"max_epochs": 1}},
        }
        write_config(
            tmp_path,
            only=list(datasets),
            folds=2,
            inner_folds=2,
            datasets=datasets,
            studies=studies,
            learners=learners,
        )
        labelmetric(tmp_path, "run")
        server.shutdown()
    scores = pd.concat(pd.read_csv(tmp_path / f"results/{name}/scores.csv") for name in studies)
    is_skipped = (scores.learner == "nje") | (scores.classifier == "mmoc")
    assert (set(scores.status[is_skipped]), set(scores.status[~is_skipped])) == ({"skipped"}, {"ok"})
    assert set(scores.dataset) == set(datasets) and set(scores.fold[scores.dataset == "eurlex"]) == {0}
    table = pd.read_csv(tmp_path / "results/bir/tables/table1_datasets.csv").query("Source == 'ours'")
    assert table[["Rows", "Features", "Labels"]].to_numpy().tolist() == [
        [ROWS, 5000, 412],
        [ROWS, 5000, 3993],
    ]
