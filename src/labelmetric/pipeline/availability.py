"""Which files a data set has, and whether they can be had. Nothing is fetched here."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from labelmetric._utils.files import checksum
from labelmetric.datasets.sources.fetching import Fetcher, RemoteFile
from labelmetric.datasets.sources.sidecars import label_file, xml_beside
from labelmetric.errors import InputError
from labelmetric.pipeline.locations import DATA_DIR, real_path, slug
from labelmetric.pipeline.specs import Spec
from labelmetric.settings.schema import Config, DatasetConfig, Embedded, NumberedImages


class DownloadSpec(Spec):
    dataset: str
    files: dict[str, str]  # by path: its checksum, or else its git blob id or its URL
    embedded: Embedded | None = None  # stands in if they cannot be had


class Sources(Spec):
    """Where the files come from. It is no part of a key."""

    remote: list[RemoteFile] = []
    images: tuple[str, NumberedImages] | None = None  # with their folder
    mirror: str | None = None
    offline: bool = False
    required: bool = False


@dataclass
class Source:
    spec: DownloadSpec
    sources: Sources
    size: int  # of its files in bytes; 0 until all are here
    unavailable: str | None = None  # why, and where to put the files


def advice(why: object, sources: Sources) -> str:
    wanted = [file.name for file in sources.remote]
    if sources.images:
        folder, _ = sources.images
        wanted.append(f"{PurePosixPath(folder).name}/*.jpg")
    return f"{why}; put {' and '.join(wanted)} in {DATA_DIR / sources.remote[0].folder}/"


def remote_files(sources: Sources) -> list[RemoteFile]:
    if not sources.images:
        return sources.remote
    folder, images = sources.images
    names = [f"{number}.jpg" for number in range(1, images.count + 1)]
    return sources.remote + [RemoteFile(folder, name, url=f"{images.url}/{name}") for name in names]


def find_source(config: Config, name: str) -> Source:
    dataset = config.datasets[name]
    source = _local_source(config, name) if dataset.path else _remote_source(config, name)
    for path in side_files(dataset):
        if not Path(path).is_file():
            raise InputError(f"{path}: does not exist.")
        source.spec.files[path] = checksum(Path(path))
    return source


def side_files(dataset: DatasetConfig) -> list[str]:
    """The files that hold its labels or their names."""
    is_xml = isinstance(dataset.labels, str) and dataset.labels.lower().endswith(".xml")
    labels = dataset.labels if is_xml else label_file(dataset.labels, *dataset.path[:1])
    return [str(path) for path in (labels, dataset.label_names) if isinstance(path, str | Path)]


def _sources(config: Config, name: str) -> Sources:
    dataset = config.datasets[name]
    folder, images = dataset.folder or slug(name), dataset.numbered_images
    if dataset.url:
        remote = [RemoteFile(folder, _file_name(dataset.url), dataset.sha256, dataset.url)]
    else:
        remote = [
            RemoteFile(folder, key, archive=dataset.archive, **dict(file))
            for key, file in dataset.files.items()
        ]
    if not remote:
        raise InputError(f"config, datasets.{name}: needs a `path` or a `url`.")
    return Sources(
        remote=remote,
        images=(f"{folder}/{dataset.images}", images) if images else None,
        mirror=config.mirror,
        offline=config.offline,
        required=config.strict or name in config.only or bool(dataset.url),
    )


def _file_name(url: str) -> str:
    path = unquote(urlsplit(url).path.removesuffix("/download"))  # as SourceForge's addresses end
    return PurePosixPath(path).name.lstrip(".") or "data"


def _remote_source(config: Config, name: str) -> Source:
    dataset, sources = config.datasets[name], _sources(config, name)
    fetcher = Fetcher(DATA_DIR, config.mirror, config.offline)
    files = {
        str(fetcher.place(file)): file.sha256 or file.git_blob or file.url or "" for file in sources.remote
    }
    if sources.images:
        folder, images = sources.images
        files[str(DATA_DIR / folder)] = images.sha256
    spec = DownloadSpec(dataset=name, files=files, embedded=None if dataset.url else dataset.embedded)
    copies = {file: fetcher.copies(file) for file in remote_files(sources)}
    size = sum(found[0].stat().st_size for found in copies.values()) if all(copies.values()) else 0
    source = Source(spec, sources, size)
    can_be_had = spec.embedded or all(found or any(fetcher.urls(file)) for file, found in copies.items())
    if not can_be_had:
        source.unavailable = advice("downloads are off" if config.offline else "it has no source", sources)
        if sources.required:
            raise InputError(f"The data set {name} is unavailable: {source.unavailable}.")
    return source


def _local_source(config: Config, name: str) -> Source:
    dataset, files = config.datasets[name], {}
    for path in dataset.path:
        if not real_path(path).is_file():
            raise InputError(f"config, datasets.{name}.path: {path} does not exist, or is not a file.")
        found = files[path] = checksum(real_path(path))
        if dataset.sha256 and len(dataset.path) == 1 and found != dataset.sha256.lower():
            raise InputError(f"{path}: has the SHA-256 checksum {found}, not {dataset.sha256}.")
        if dataset.labels is None and (xml := xml_beside(real_path(path))):
            files[str(xml)] = checksum(xml)
    if dataset.images:
        if not real_path(dataset.images).is_dir():
            raise InputError(f"config, datasets.{name}.images: {dataset.images} is not a folder.")
        files[dataset.images] = checksum(real_path(dataset.images))
    size = sum(real_path(path).stat().st_size for path in dataset.path)
    return Source(DownloadSpec(dataset=name, files=files), Sources(), size)
