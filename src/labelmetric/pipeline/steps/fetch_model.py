"""Put a pretrained model in Hugging Face's cache, from which the preparing steps load it."""

from pathlib import Path

from labelmetric import storage
from labelmetric.features.sentences import load_encoder, pinned
from labelmetric.pipeline.specs import ModelSpec


def run(output: Path, spec: ModelSpec) -> list[Path]:
    if spec.kind == "encoder":
        load_encoder(pinned(spec.name))
    else:
        from labelmetric.deep.backbone import load_backbone

        load_backbone(spec.name)
    storage.write(output, "pretrained model", {"name": spec.name})
    return []
