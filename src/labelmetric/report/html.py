"""The report: one HTML file that needs nothing else."""

import base64
import json
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

OPENING_CHAPTERS = ("Claims", "Overview", "Verdict", "Agreement")


def render_report(sections: list[dict[str, Any]], provenance: dict[str, Any], results: Path) -> str:
    def embedded(section: dict[str, Any], figure: str) -> str:
        content = (
            section.get("folder", results / section["name"]) / "figures" / f"{figure}.png"
        ).read_bytes()
        return "data:image/png;base64," + base64.b64encode(content).decode()

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(Path(__file__).with_name("report.html.j2").read_text(encoding="utf-8"))
    return template.render(
        sections=sections,
        opening=OPENING_CHAPTERS,
        provenance=provenance,
        config_text=json.dumps(provenance["config"], indent=1, ensure_ascii=False),
        embedded=embedded,
    )
