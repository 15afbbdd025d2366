"""Getting a data set's files: from their place, the mirror, the pinned URL or the publisher's archive."""

import hashlib
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, urlsplit

from labelmetric._utils.files import atomic, sha256, write_text
from labelmetric._utils.privacy import without_credentials
from labelmetric.datasets.readers.text import is_web_page
from labelmetric.datasets.sources.archives import packing, unpack
from labelmetric.datasets.sources.credentials import whole_url
from labelmetric.errors import InputError

ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 300  # however long a server asks us to wait
TIMEOUT_SECONDS = (10, 60)  # to connect, and between bytes
ARFF_DATA = re.compile(rb"^\s*@data\s*$", re.I | re.M)
JOINED_MARK = b"% Joined by labelmetric from the parts in the publisher's archive."


class Unavailable(InputError):
    """No source had the file."""


@dataclass(frozen=True)
class RemoteFile:
    folder: str
    name: str
    sha256: str | None = None
    url: str | None = None
    archive: str | None = None
    git_blob: str | None = None  # a file with either checksum will do
    second_url: str | None = None
    archive_parts: tuple[str, ...] = ()  # ARFF files in the archive whose rows make up this one


@dataclass
class Fetcher:
    data_dir: Path
    mirror: str | None = None
    offline: bool = False
    unreachable: set[str] = field(default_factory=set)  # hosts given up on, so that no network fails fast

    def place(self, file: RemoteFile) -> Path:
        return self.data_dir / file.folder / file.name

    def copies(self, file: RemoteFile) -> list[Path]:
        """Those that need no download, unverified. One that came from another URL does not count."""
        record = self._url_record(file)
        is_outdated = (
            record is not None
            and record.is_file()
            and without_credentials(record.read_text("utf-8")) != file.url
        )
        paths = [None if is_outdated else self.place(file), self._mirrored(file)]
        return [path for path in paths if path and path.is_file()]

    def _url_record(self, file: RemoteFile) -> Path | None:
        """With no checksum, only its URL says which file is meant."""
        if file.sha256 or file.git_blob or not file.url:
            return None
        return self.place(file).with_name(f".{file.name}.url")

    def find_local(self, file: RemoteFile) -> Path | None:
        """A verified copy that needs no download. A wrong file in place is an error, and is left alone."""
        for path in self.copies(file):
            fault = _fault(path, file)
            if not fault:
                return path
            if path == self.place(file):
                raise InputError(f"{path}: {fault}; remove it or put the right file there.")
        return None

    def fetch(self, file: RemoteFile) -> Path:
        """Put the verified file in its place, by an atomic rename."""
        was_there = self.place(file) in self.copies(file)  # if the user put it there, it is never replaced
        place, record = self._fetched(file), self._url_record(file)
        if record and file.url and not was_there:
            write_text(record, file.url)
        return place

    def _fetched(self, file: RemoteFile) -> Path:
        place, local = self.place(file), self.find_local(file)
        if local:
            if local != place:
                with atomic(place) as scratch:
                    shutil.copyfile(local, scratch)
            return place
        failures = []
        mirrored = self._mirrored(file)
        if mirrored and mirrored.is_file():
            failures.append(f"the mirror's copy {_fault(mirrored, file)}")
        for url in self.urls(file):
            try:
                with atomic(place) as scratch:
                    self._download(url, scratch, file)
                return place
            except Unavailable as error:
                failures.append(f"{urlsplit(url).netloc}: {error}")
        if self.offline:
            failures.append("downloads are off")
        raise Unavailable("; ".join(failures) or "it has no source")

    def urls(self, file: RemoteFile) -> Iterator[str]:
        if self.offline:
            return
        if self.mirror and _is_url(self.mirror):
            yield f"{self.mirror.rstrip('/')}/{quote(file.folder)}/{quote(file.name)}"
        yield from filter(None, [file.url, file.second_url, file.archive])

    def _mirrored(self, file: RemoteFile) -> Path | None:
        if not self.mirror or _is_url(self.mirror):
            return None
        return Path(self.mirror.removeprefix("file://")).expanduser() / file.folder / file.name

    def _download(self, url: str, scratch: Path, file: RemoteFile) -> None:
        self._transfer(url, scratch, file.name)
        if url == file.archive and packing(scratch):
            _extract(scratch, file)
        if fault := _fault(scratch, file):
            raise Unavailable(f"the download {fault}")

    def _transfer(self, url: str, scratch: Path, name: str) -> None:
        import requests

        host = urlsplit(url).netloc
        if host in self.unreachable:
            raise Unavailable("cannot be reached")
        print(f"Downloading {name} from {host}", file=sys.stderr)
        with _retrying_session() as session:
            for _ in range(ATTEMPTS):  # the session retries a request only until its body begins
                with self._response(session, url) as response, suppress(requests.RequestException):
                    _save(response, scratch)
                    return
        raise Unavailable("the download stalled or was cut off")

    def _response(self, session: Any, url: str) -> Any:
        """Its body is still to be read."""
        import requests
        from urllib3 import exceptions

        try:
            return session.get(whole_url(url), stream=True, timeout=TIMEOUT_SECONDS)
        except requests.RequestException as error:
            reason = getattr(error.args[0], "reason", error)
            if isinstance(error, requests.exceptions.SSLError):
                raise Unavailable(f"TLS failed ({reason})") from error
            if isinstance(reason, exceptions.ConnectTimeoutError | exceptions.ProxyError):
                self.unreachable.add(urlsplit(url).netloc)
                raise Unavailable("cannot be reached") from error
            stalled = isinstance(reason, exceptions.ReadTimeoutError)
            raise Unavailable("gave no answer in time" if stalled else type(reason).__name__) from None


def _retrying_session() -> Any:
    import requests
    from urllib3 import Retry

    retry = Retry(
        ATTEMPTS - 1,
        other=0,
        status_forcelist=(408, 429, 500, 502, 503, 504),
        backoff_factor=FIRST_PAUSE_SECONDS,
        retry_after_max=LONGEST_PAUSE_SECONDS,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
    return session


def _save(response: Any, path: Path) -> None:
    from tqdm import tqdm

    if not response.ok:
        raise Unavailable(f"answered HTTP {response.status_code}")
    size = response.headers.get("Content-Length", "")
    total = int(size) if size.isdigit() else None
    with path.open("wb") as file, tqdm(total=total, unit="B", unit_scale=True) as bar:
        for chunk in response.iter_content(2**16):
            bar.update(file.write(chunk))


def _extract(archive: Path, file: RemoteFile) -> None:
    """Replace the archive by the file that it holds, whole or in parts."""
    names = [name.casefold() for name in (file.name, *file.archive_parts)]
    try:
        members = unpack(archive, lambda name: name.casefold() in names)
    except InputError as error:
        raise Unavailable(str(error).removeprefix(f"{archive}: ").rstrip(".")) from error
    # Of two members with one name, the one nearer the top comes later and wins.
    deepest_first = sorted(map(PurePosixPath, members), key=lambda path: -len(path.parts))
    by_name = {path.name.casefold(): members[str(path)] for path in deepest_first}
    whole, *parts = (by_name.get(name) for name in names)
    if whole is not None:
        archive.write_bytes(whole)
        if _fault(archive, file):  # Mulan's archives have Windows' line ends, and its repository has not
            archive.write_bytes(whole.replace(b"\r\n", b"\n"))
    elif parts and all(parts):
        first, *others = filter(None, parts)
        rows = [ARFF_DATA.split(part, maxsplit=1)[-1] for part in others]
        archive.write_bytes(b"\n".join([JOINED_MARK, first, *rows]))
    else:
        raise Unavailable(f"the archive has no {file.name}")


def _is_url(mirror: str) -> bool:
    return mirror.startswith(("http://", "https://"))


def _git_blob(path: Path) -> str:
    with path.open("rb") as stream:
        start = hashlib.sha1(b"blob %d\0" % path.stat().st_size, usedforsecurity=False)
        return hashlib.file_digest(stream, lambda: start).hexdigest()


def _fault(path: Path, file: RemoteFile) -> str | None:
    """Why this copy is not the file; None if it is."""
    with path.open("rb") as stream:
        start = stream.read(500)
    if not start.strip():
        return "is empty"
    if is_web_page(start):
        return "is an HTML page, not data"
    if file.archive_parts and start.startswith(JOINED_MARK):  # no checksum is known; its shape is checked
        return None
    faults = []
    for kind, expected, checksum_of in (
        ("SHA-256 checksum", file.sha256, sha256),
        ("git blob id", file.git_blob, _git_blob),
    ):
        if expected:
            found = checksum_of(path)
            if found == expected.lower():
                return None
            faults.append(f"has the {kind} {found[:12]}..., not {expected[:12]}...")
    return faults[0] if faults else None
