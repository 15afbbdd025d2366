"""MkDocs hooks: links into the repository, and the check that the API reference has every public name.

MkDocs follows only links to files within docs/. The pages also link to folders, and to files such as
../config.yaml. Those links are checked here and then kept as they are written. They work in the site too,
since site/ lies beside docs/. Each warning fails the strict build.
"""

import ast
import logging
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pymdownx.slugs import slugify

log = logging.getLogger("mkdocs.hooks")

PUBLIC_NAMES = "src/labelmetric/__init__.pyi"
API_PAGE = "api.md"
PAGES_OUTSIDE_THE_SITE = ("README.md", "reference/README.md")
CODE = r"^```.*?^```|`[^`]+`"
LINK = r"(?P<image>!?)\[(?P<text>[^\[\]]*)\]\((?P<address>[^()\s]+)\)"
CODE_OR_LINK = re.compile(f"{CODE}|{LINK}", re.MULTILINE | re.DOTALL)


def on_page_markdown(markdown, page, config, files):
    source, docs = Path(page.file.abs_src_path).resolve(), Path(config.docs_dir).resolve()

    def for_the_site(match):
        target = local_target(source, match["address"])
        if target is None or match["image"]:
            return match[0]
        is_in_docs = target.is_relative_to(docs)
        if is_in_docs and not target.is_dir():
            return match[0]
        if is_in_docs and (target / "README.md").is_file():
            address = urlsplit(match["address"])
            address = address._replace(path=f"{address.path.rstrip('/')}/README.md")
            return f"[{match['text']}]({address.geturl()})"
        check_link(source, match["address"])
        return f'<a href="{match["address"]}">{match["text"]}</a>'  # MkDocs leaves HTML alone

    return CODE_OR_LINK.sub(for_the_site, markdown)


def on_page_content(html, page, config, files):
    if page.file.src_uri == API_PAGE:
        for name in public_names(repository(config) / PUBLIC_NAMES):
            if f'id="labelmetric.{name}"' not in html:
                log.warning(
                    f"{API_PAGE} lacks the public name {name}; add the line `::: labelmetric.{name}`."
                )


def on_post_build(config):
    for name in PAGES_OUTSIDE_THE_SITE:
        source = repository(config) / name
        for match in CODE_OR_LINK.finditer(source.read_text(encoding="utf-8")):
            if local_target(source, match["address"]):
                check_link(source, match["address"])


def repository(config):
    return Path(config.config_file_path).parent


def public_names(stub):
    imports = [line for line in ast.parse(stub.read_bytes()).body if isinstance(line, ast.ImportFrom)]
    return [alias.name for line in imports for alias in line.names]


def local_target(source, address):
    """The file or folder that a link in `source` names; None for a URL, or for no link at all."""
    if address is None or urlsplit(address).scheme or address.startswith("/"):
        return None
    path = unquote(urlsplit(address).path)
    return (source.parent / path).resolve() if path else source


def check_link(source, address):
    target, anchor = local_target(source, address), unquote(urlsplit(address).fragment)
    if not target.exists():
        log.warning(f"{source} links to {address}, which does not exist.")
    elif anchor and target.suffix == ".md" and anchor not in anchors(target):
        log.warning(f"{source} links to {address}, but that page has no such heading.")


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {slugify(case="lower")(heading, "-") for heading in headings}
