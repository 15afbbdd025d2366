"""Embeddings from a pretrained sentence encoder, kept in a cache. It needs the extra `text`."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from labelmetric._utils import hub
from labelmetric._utils.arrays import Floats
from labelmetric._utils.files import checksum
from labelmetric.errors import InputError
from labelmetric.migrations.encoders import earlier_checksum, with_earlier_pooling

BATCH = 64


def pinned(encoder: str) -> str:
    """`name@revision`, with a hub model's commit or a folder's checksum as the revision."""
    if not find_spec("sentence_transformers"):
        raise InputError('A sentence encoder needs the extra `text`; in a clone, run pip install ".[text]".')
    name, revision = _name_and_revision(encoder)
    folder = Path(name)
    if folder.is_dir():
        found = checksum(folder)
        if revision not in (None, found) and revision != earlier_checksum(folder):
            raise InputError(f"The encoder in {name} has changed since it was used for fitting.")
        return f"{_from_home(folder.resolve())}@{revision or found}"
    from transformers.utils import cached_file

    with _loading(name) as offline:
        config = cached_file(name, "config.json", revision=revision, local_files_only=offline)
    commit = Path(str(config)).parent.name  # the cache names a snapshot's folder by its commit
    return f"{name}@{commit}"


def embed(encoder: str, columns: Sequence[Sequence[str]], as_published: bool = True) -> Floats:
    """A row of length 1 for each row's texts, joined. `encoder` is pinned."""
    texts = ["\n".join(filter(None, cells)) for cells in zip(*columns, strict=True)]
    form = ["as published"] if as_published else []
    keys = {text: hashlib.sha256(json.dumps([encoder, text, *form]).encode()).digest() for text in texts}
    with _cache() as store:
        found: dict[str, bytes] = {}
        for text, key in keys.items():
            if row := store.execute("SELECT vector FROM embeddings WHERE key = ?", [key]).fetchone():
                found[text] = row[0]
        # Texts of like length share a batch, so that little is padded.
        new = sorted(keys.keys() - found.keys(), key=lambda text: (len(text), text))
        with tqdm(
            total=len(new), desc="Embedding", unit="text", disable=not new, delay=1, mininterval=1
        ) as progress:
            for start in range(0, len(new), BATCH):
                batch = new[start : start + BATCH]
                for text, vector in zip(batch, _encoded(encoder, as_published, batch), strict=True):
                    found[text] = vector.tobytes()
                entries = [(keys[text], found[text]) for text in batch]
                with store:
                    store.executemany("REPLACE INTO embeddings VALUES (?, ?)", entries)
                progress.update(len(batch))
    return np.array([np.frombuffer(found[text], np.float32) for text in texts])


def _from_home(folder: Path) -> Path:
    """A model keeps its encoder's place, and need not name its maker's home folder."""
    return "~" / folder.relative_to(Path.home()) if folder.is_relative_to(Path.home()) else folder


def _name_and_revision(encoder: str) -> tuple[str, str | None]:
    encoder = str(Path(encoder).expanduser()) if encoder.startswith("~/") else encoder
    name, _, revision = encoder.rpartition("@")
    return (name, revision) if name and not Path(encoder).is_dir() else (encoder, None)


@contextmanager
def _cache() -> Iterator[sqlite3.Connection]:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "labelmetric")
    path = Path(os.environ.get("LABELMETRIC_CACHE") or home, "embeddings-1.sqlite")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, vector BLOB)")
            yield store
    except sqlite3.Error as error:
        raise InputError(
            f"{path}: {error}; delete it, or set LABELMETRIC_CACHE to another folder."
        ) from error


@contextmanager
def _loading(name: str) -> Iterator[bool]:
    """It gives whether only files on this machine may be used."""
    offline = hub.is_offline()
    with hub.loading(f"encoder {name}", offline):
        yield offline


@cache
def load_encoder(encoder: str, as_published: bool = True) -> Any:
    """No code comes from the hub."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    name, revision = _name_and_revision(pinned(encoder))
    logging.disable_progress_bar()
    with _loading(name) as offline:
        network = SentenceTransformer(
            name,
            revision=None if Path(name).is_dir() else revision,  # a folder's is our own checksum
            local_files_only=offline,
            trust_remote_code=False,
            model_kwargs={"use_safetensors": True},
        )
    return network if as_published else with_earlier_pooling(network)


def _encoded(encoder: str, as_published: bool, texts: list[str]) -> Any:
    embeddings = load_encoder(encoder, as_published).encode(
        texts, batch_size=BATCH, normalize_embeddings=True, show_progress_bar=False
    )
    return embeddings.astype(np.float32)
