"""A model from before format 4 needs the sentence embeddings that it was fitted on."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

from labelmetric._utils.files import folder_checksum

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

MOST_TOKENS = 256


def earlier_checksum(folder: Path) -> str:
    """It took in hidden folders, where a download keeps its dates."""
    files = (file for file in folder.rglob("*") if file.is_file() and not file.name.startswith("."))
    return folder_checksum(folder, files)


def with_earlier_pooling(network: "SentenceTransformer") -> "SentenceTransformer":
    """The first token or the mean of the first 256, with no prompt and no further module."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer

    tokens, pooling = cast(Transformer, network[0]), network[1]
    positions = getattr(tokens.auto_model.config, "max_position_embeddings", MOST_TOKENS)
    tokens.max_seq_length = min(MOST_TOKENS, positions)
    mode: Literal["cls", "mean"] = "cls" if "cls" in getattr(pooling, "pooling_mode", "") else "mean"
    return SentenceTransformer(modules=[tokens, Pooling(tokens.get_embedding_dimension(), mode)])
