"""Getting a data set's files: from their place, the mirror, the pinned URL or the publisher's archive."""

import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urlsplit

from labelmetric.datasets.archives import packing, unpack
from labelmetric.errors import InputError
from labelmetric.files import atomic, sha256

ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 0.5
TIMEOUT_SECONDS = (10, 60)  # to connect, and between bytes


class Unavailable(InputError):
    """No source had the file."""


@dataclass(frozen=True)
class RemoteFile:
    folder: str
    name: str
    sha256: str | None = None
    url: str | None = None
    archive: str | None = None


@dataclass
class Fetcher:
    data_dir: Path
    mirror: str | None = None
    offline: bool = False
    unreachable: set[str] = field(default_factory=set)  # hosts given up on, so that no network fails fast

    def place(self, file: RemoteFile) -> Path:
        return self.data_dir / file.folder / file.name

    def find_local(self, file: RemoteFile) -> Path | None:
        """A verified copy that needs no download. A wrong file in place is an error, and is left alone."""
        place = self.place(file)
        if place.is_file():
            if fault := _fault(place, file):
                raise InputError(f"{place}: {fault}; remove it or put the right file there.")
            return place
        mirrored = self._mirrored(file)
        return mirrored if mirrored and mirrored.is_file() and not _fault(mirrored, file) else None

    def fetch(self, file: RemoteFile) -> Path:
        """Put the verified file in its place, by an atomic rename."""
        place, local = self.place(file), self.find_local(file)
        if local:
            if local != place:
                with atomic(place) as scratch:
                    shutil.copyfile(local, scratch)
            return place
        failures = []
        if (mirrored := self._mirrored(file)) and mirrored.is_file():
            failures.append(f"the mirror's copy {_fault(mirrored, file)}")
        for url in self.urls(file):
            try:
                with atomic(place) as scratch:
                    self._download(url, scratch, file)
                return place
            except Unavailable as error:
                failures.append(f"{urlsplit(url).netloc}: {error}")
        raise Unavailable("; ".join(failures + ["downloads are off"] * self.offline) or "it has no source")

    def urls(self, file: RemoteFile) -> Iterator[str]:
        if self.offline:
            return
        if self.mirror and _is_url(self.mirror):
            yield f"{self.mirror.rstrip('/')}/{quote(file.folder)}/{quote(file.name)}"
        yield from filter(None, [file.url, file.archive])

    def _mirrored(self, file: RemoteFile) -> Path | None:
        if not self.mirror or _is_url(self.mirror):
            return None
        return Path(self.mirror.removeprefix("file://")).expanduser() / file.folder / file.name

    def _download(self, url: str, scratch: Path, file: RemoteFile) -> None:
        self._transfer(url, scratch, file.name)
        if url == file.archive and packing(scratch):
            try:
                members = unpack(scratch, lambda name: name.casefold() == file.name.casefold())
            except InputError as error:
                raise Unavailable(str(error).removeprefix(f"{scratch}: ").rstrip(".")) from error
            if not members:
                raise Unavailable(f"the archive has no {file.name}")
            scratch.write_bytes(members[min(members, key=lambda name: len(PurePosixPath(name).parts))])
        if fault := _fault(scratch, file):
            raise Unavailable(f"the download {fault}")

    def _transfer(self, url: str, scratch: Path, name: str) -> None:
        import pooch
        import requests

        host = urlsplit(url).netloc
        if host in self.unreachable:
            raise Unavailable("cannot be reached")
        print(f"Downloading {name} from {host}", file=sys.stderr)
        download = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16, timeout=TIMEOUT_SECONDS)
        for attempt in range(ATTEMPTS):
            time.sleep(FIRST_PAUSE_SECONDS * attempt**2)
            try:
                download(url, str(scratch), None)
                return
            except requests.HTTPError as error:
                status = error.response.status_code if error.response is not None else 500
                cause = f"answered HTTP {status}"
                if status < 500 and status not in (408, 429):
                    break
            except (requests.ConnectionError, requests.Timeout):
                cause = "cannot be reached"
            except requests.exceptions.ChunkedEncodingError:
                cause = "the download was cut off"
            except requests.RequestException as error:
                cause = str(error)
        if cause == "cannot be reached":
            self.unreachable.add(host)
        raise Unavailable(cause)


def _is_url(mirror: str) -> bool:
    return mirror.startswith(("http://", "https://"))


def _fault(path: Path, file: RemoteFile) -> str | None:
    with path.open("rb") as stream:
        start = stream.read(500).lstrip().lower()
    if start.startswith((b"<!doctype html", b"<html")):
        return "is an HTML page, not data"
    if file.sha256 and (found := sha256(path)) != file.sha256.lower():
        return f"has the SHA-256 checksum {found[:12]}..., not {file.sha256[:12]}..."
    return None
