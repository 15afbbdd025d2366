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

BATCH, MOST_TOKENS = 64, 256


def pinned(encoder: str) -> str:
    """`name@revision`, with a hub model's commit or a folder's checksum as the revision."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError('A sentence encoder needs the extra `text`; in a clone, run pip install ".[text]".')
    name, revision = _parts(encoder)
    if Path(name).is_dir():
        if revision not in (None, found := checksum(Path(name))):
            raise InputError(f"The encoder in {name} has changed since it was used for fitting.")
        return f"{Path(name).resolve()}@{found}"
    from transformers.utils import cached_file

    with _loading(name) as how:
        return f"{name}@{Path(str(cached_file(name, 'config.json', revision=revision, **how))).parent.name}"


def embed(encoder: str, columns: Sequence[Sequence[str]]) -> Floats:
    """A row of length 1 for each row's texts, joined. `encoder` is pinned."""
    texts = ["\n".join(filter(None, cells)) for cells in zip(*columns, strict=True)]
    keys = {text: hashlib.sha256(json.dumps([encoder, text]).encode()).digest() for text in texts}
    with _cache() as store:
        found = {
            text: row[0]
            for text, key in keys.items()
            for row in store.execute("SELECT vector FROM embeddings WHERE key = ?", [key])
        }
        new = sorted(
            keys.keys() - found.keys(), key=lambda text: (len(text), text)
        )  # so that little is padded
        with tqdm(
            total=len(new), desc="Embedding", unit="text", disable=not new, delay=1, mininterval=1
        ) as progress:
            for start in range(0, len(new), BATCH):
                batch = new[start : start + BATCH]
                found |= zip(batch, map(np.ndarray.tobytes, _encoded(encoder, batch)), strict=True)
                with store:
                    store.executemany(
                        "REPLACE INTO embeddings VALUES (?, ?)", [(keys[one], found[one]) for one in batch]
                    )
                progress.update(len(batch))
    return np.array([np.frombuffer(found[text], np.float32) for text in texts])


def _parts(encoder: str) -> tuple[str, str | None]:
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
def _loading(name: str) -> Iterator[dict[str, Any]]:
    offline = hub.offline_by_environment()
    with hub.loading(f"encoder {name}", offline):
        yield {"local_files_only": offline}


@cache
def _network(encoder: str) -> tuple[Any, Any, bool]:
    """The tokenizer, the model, and whether it pools by its first token. No code comes from the hub."""
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import cached_file, logging

    from labelmetric.deep.device import choose_device

    name, revision = _parts(pinned(encoder))
    logging.disable_progress_bar()
    with _loading(name) as how:
        how |= {"revision": revision}
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, **how)
        model = AutoModel.from_pretrained(name, trust_remote_code=False, use_safetensors=True, **how)
        pooling = cached_file(
            name, "1_Pooling/config.json", _raise_exceptions_for_missing_entries=False, **how
        )
    settings = json.loads(Path(pooling).read_bytes()) if pooling else {}
    by_first = settings.get("pooling_mode_cls_token") or settings.get("pooling_mode") == "cls"
    return tokenizer, model.to(choose_device()).eval(), bool(by_first)


def _encoded(encoder: str, texts: list[str]) -> Any:
    tokenizer, model, by_first = _network(encoder)
    import torch

    most = min(MOST_TOKENS, tokenizer.model_max_length)
    tokens = tokenizer(texts, padding=True, truncation=True, max_length=most, return_tensors="pt").to(
        model.device
    )
    with torch.inference_mode():
        states = model(**tokens).last_hidden_state
    pooled = states[:, 0] if by_first else (states * tokens["attention_mask"][:, :, None]).sum(dim=1)
    return torch.nn.functional.normalize(pooled.float()).cpu().numpy()
