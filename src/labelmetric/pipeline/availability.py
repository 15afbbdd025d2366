"""Finding out, before the jobs are laid out, which data sets can be had and what is in their files."""

from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from labelmetric.datasets.sidecars import xml_beside
from labelmetric.datasets.sources import Fetcher, RemoteFile, Unavailable
from labelmetric.errors import InputError
from labelmetric.files import checksum, sha256
from labelmetric.pipeline.digests import slug
from labelmetric.pipeline.locations import DATA_DIR, EMBEDDED, real_path
from labelmetric.pipeline.schema import Config, DatasetConfig


@dataclass
class Source:
    checksums: dict[str, str | None] = field(default_factory=dict)  # by path
    remote: list[dict[str, Any]] = field(default_factory=list)
    labels: Any = None
    size: int = 0
    unavailable: str | None = None  # why, and where to put the files


def find_sources(config: Config, names: list[str], download: bool) -> dict[str, Source]:
    """Downloads happen here, as their outcome decides which jobs exist.

    Without `download`, they are assumed to work.
    """
    fetcher = Fetcher(DATA_DIR, config.mirror, config.offline)
    sources = {}
    for name in names:
        dataset = config.datasets[name]
        if dataset.path:
            sources[name] = _local_source(name, dataset, dataset.path, dataset.labels)
            continue
        files = _remote_files(name, dataset)
        try:
            sources[name] = _remote_source(fetcher, files, dataset, download)
        except Unavailable as error:
            if dataset.embedded and not dataset.url:
                sources[name] = _local_source(
                    name, dataset, [EMBEDDED + dataset.embedded.file], dataset.embedded.labels
                )
                continue
            wanted = [file.name for file in files] + [f"{dataset.images}/*.jpg"] * bool(dataset.images)
            advice = f"{error}; put {' and '.join(wanted)} in {fetcher.place(files[0]).parent}/"
            if config.strict or name in config.only or dataset.url:
                raise InputError(f"The data set {name} is unavailable: {advice}.") from error
            sources[name] = Source(unavailable=advice)
    return sources


def _remote_files(name: str, dataset: DatasetConfig) -> list[RemoteFile]:
    folder = dataset.folder or slug(name)
    if dataset.url:
        file = PurePosixPath(unquote(urlsplit(dataset.url).path.removesuffix("/download"))).name.lstrip(".")
        return [RemoteFile(folder, file or "data", dataset.sha256, dataset.url)]
    if not dataset.files:
        raise InputError(f"config, datasets.{name}: needs a `path` or a `url`.")
    return [
        RemoteFile(folder, key, file.sha256, file.url, dataset.archive) for key, file in dataset.files.items()
    ]


def _remote_source(
    fetcher: Fetcher, files: list[RemoteFile], dataset: DatasetConfig, download: bool
) -> Source:
    source = Source(remote=[asdict(file) for file in files], labels=dataset.labels)
    for file in files:
        local = fetcher.find_local(file)
        if not local and (download or not any(fetcher.urls(file))):
            local = fetcher.fetch(file)
        source.checksums[str(fetcher.place(file))] = file.sha256 or (sha256(local) if local else None)
        source.size += local.stat().st_size if local else 0
    if images := dataset.numbered_images:
        folder = f"{files[0].folder}/{dataset.images}"
        for number in range(1, images.count + 1):
            file = RemoteFile(folder, f"{number}.jpg", url=f"{images.url}/{number}.jpg")
            source.remote.append(asdict(file))
            if not fetcher.find_local(file) and (download or not any(fetcher.urls(file))):
                fetcher.fetch(file)
        source.checksums[str(DATA_DIR / folder)] = images.sha256
    _add_label_file(source)
    return source


def _local_source(name: str, dataset: DatasetConfig, paths: list[str], labels: Any) -> Source:
    source = Source(labels=labels)
    for path in paths:
        if not real_path(path).is_file():
            raise InputError(f"config, datasets.{name}.path: {path} does not exist, or is not a file.")
        found = source.checksums[path] = sha256(real_path(path))
        source.size += real_path(path).stat().st_size
        if dataset.sha256 and len(paths) == 1 and found != dataset.sha256.lower():
            raise InputError(f"{path}: has the SHA-256 checksum {found}, not {dataset.sha256}.")
        if labels is None and (xml := xml_beside(real_path(path))):
            source.checksums[str(xml)] = sha256(xml)
    if dataset.images:
        if not real_path(dataset.images).is_dir():
            raise InputError(f"config, datasets.{name}.images: {dataset.images} is not a folder.")
        source.checksums[dataset.images] = checksum(real_path(dataset.images))
    _add_label_file(source)
    return source


def _add_label_file(source: Source) -> None:
    if isinstance(source.labels, str) and source.labels.lower().endswith(".xml"):
        if not Path(source.labels).is_file():
            raise InputError(f"{source.labels}: does not exist.")
        source.checksums[source.labels] = sha256(Path(source.labels))
