"""What is made to be shared holds no training text, id, full path or credential."""

import base64
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import labelmetric, write_config

import labelmetric as lm
from labelmetric._utils.privacy import shareable, without_credentials, without_folders
from labelmetric.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::labelmetric.errors.DataNotice")
WORDS = ["card", "refund", "login", "crash", "slow", "parcel", "late", "broken", "screen", "order", "twice"]
RNG = np.random.default_rng(0)
TEXTS = [" ".join(RNG.permutation(WORDS)[:7]) for _ in range(60)]
TICKETS = pd.DataFrame(
    {
        "email": [f"person{number}@example.org" for number in range(60)],
        "body": TEXTS,
        "tags": [("billing" if "card" in text else "other") + ";urgent" * ("late" in text) for text in TEXTS],
    }
)
PRIVATE = [*TICKETS.email, *(text[:30] for text in TEXTS), "home-of-alice", "pw7Secret", "tok9Secret"]


def private_words_in(paths):
    content = b""
    for path in filter(Path.is_file, paths):
        content += path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                content += b"".join(map(archive.read, archive.namelist()))
    content = content.replace(b"\0", b"")  # NumPy pads its letters
    return [word for word in PRIVATE if word.encode() in content]


@pytest.fixture
def tickets(folder, monkeypatch):
    home = folder / "home-of-alice"
    (home / "work").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(home / "work")
    TICKETS.to_csv(home / "tickets.csv", index=False)
    return home / "tickets.csv"


@pytest.mark.parametrize("options", ["", "--id email", "--group email", "--classifier knn --learner commu"])
def test_a_model_holds_ids_and_texts_only_when_asked(tickets, options):
    fit = ["fit", str(tickets), *options.split(), "-o", "m"]
    assert main(fit) == 0
    assert private_words_in([Path("m")]) == []
    assert list(lm.load_model("m").predict_table(TICKETS, neighbors=1).filter(like="neighbor_")) == [
        "neighbor_1_labels"
    ]
    assert main([*fit, "--keep-examples"]) == 0
    assert TEXTS[0][:30] in private_words_in([Path("m")])


class Guarded(BaseHTTPRequestHandler):
    def do_GET(self):
        password = "Basic " + base64.b64encode(b"alice:pw7Secret").decode()
        is_known = self.headers["Authorization"] == password and self.path == "/a.csv?token=tok9Secret"
        self.send_response(200 if is_known else 401)
        self.end_headers()
        self.wfile.write(TICKETS.to_csv(index=False).encode())

    def log_message(self, *_):
        pass


@pytest.mark.scenario
def test_a_run_shares_nothing_private(tickets, monkeypatch):
    monkeypatch.delenv("LABELMETRIC_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Guarded) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        site = f"http://alice:pw7Secret@127.0.0.1:{server.server_port}"
        datasets = {
            "fetched": {"url": f"{site}/a.csv?token=tok9Secret"},
            "refused": {"url": f"{site}/b.csv?token=tok9Secret"},
            "local": {"path": str(tickets)},
        }
        study = {"datasets": list(datasets), "pairs": [["original", "knn"]]}
        write_config(Path(), run=["mine"], folds=2, datasets=datasets, studies={"mine": study})
        done = labelmetric(".", "run", "--cores", "1", check=False)
        server.shutdown()
    statuses = pd.read_csv("results/mine/scores.csv").groupby("dataset").status.first()
    assert dict(statuses) == {"fetched": "ok", "local": "ok", "refused": "failed"}
    labelmetric(".", "report", Path("results").resolve(), "-o", "paper")
    shared = [*Path("results").glob("*"), *Path("results/mine").rglob("*"), *Path("paper").rglob("*")]
    assert private_words_in([*shared, *Path("results/logs").rglob("*")]) == []
    assert "Secret" not in done.stdout + done.stderr
    assert not [word for word in private_words_in(Path().rglob("*.log")) if "Secret" in word]


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("got https://al:p@ss@host/a.csv today", "got https://host/a.csv today"),
        ("ftp://token@host:21/a@b.csv", "ftp://host:21/a@b.csv"),
        ("mail me@example.org, 1/2/3 and/or data/a.csv", "mail me@example.org, 1/2/3 and/or data/a.csv"),
        ("/home/al/x/a.csv: line 2, see ~/y/b.csv", "a.csv: line 2, see b.csv"),
        ('File "/home/al/own.py", line 3', 'File "own.py", line 3'),
    ],
)
def test_a_sentence_loses_credentials_and_folders_and_nothing_else(text, public):
    assert without_folders(text) == public


def test_a_query_is_hidden_but_still_tells_two_urls_apart():
    first, second = (without_credentials(f"https://host/a.csv?key={key}") for key in ("abc", "xyz"))
    assert first != second and "key" not in first and without_credentials(first) == first


def test_settings_lose_their_folders():
    config = {"path": ["/home/al/my data/a.csv", "b/c.csv"], "separator": "/", "k": 3}
    assert shareable(config) == config | {"path": ["a.csv", "b/c.csv"]}
