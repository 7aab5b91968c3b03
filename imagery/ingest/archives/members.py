"""The files in one zip or tar archive."""

import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from imagery.ingest.archives.inflating import GZIP_SIGNATURE, Inflated
from imagery.ingest.byte_files import Fetch, Stream
from imagery.ingest.errors import UnreadableRaster, damaged

MAX_ENTRIES = 100_000
MAX_ZIP_LISTING_BYTES = 400 * MAX_ENTRIES
MAX_TAR_HEADER_BYTES = 2**20
MAX_TAR_LISTING_BYTES = 2500 * MAX_ENTRIES
UNPACK_IT = "Unpack the archive, and give its files in its place."

_LINK = "is a link, and none is followed out of an archive. Pack the file itself."
_UNUSUAL = f"is packed by a method that is not read. {UNPACK_IT}"
_ZIP_HEADER = struct.Struct("<4s22xHH")
_TAR_PADDING_BYTES = 2**24
# What zipfile and tarfile raise for a damaged archive.
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    struct.error,
    ValueError,
    RuntimeError,
    LookupError,
)


@dataclass(frozen=True, slots=True)
class Entry:
    """What an archive says of one file or folder."""

    name: str
    size: int = 0
    content: Fetch | str | None = None
    """A text says why it cannot be read, and a folder has none."""
    crc: int | None = None


@dataclass(slots=True)
class Member:
    """A `ByteFile`, whose version is its archive's."""

    path: Path
    size: int
    version: str
    crc: int | None
    content: Fetch | str

    def fetch(self, start: int, count: int) -> bytes:
        if isinstance(self.content, str):
            raise UnreadableRaster(self.path, self.content)
        count = max(0, min(count, self.size - start))
        try:
            content = self.content(start, count)
        except (zlib.error, struct.error) as error:
            raise damaged(self.path, error) from error
        if len(content) < count:
            raise damaged(self.path, "its archive ends early")
        return content


def too_many_entries(path: Path) -> UnreadableRaster:
    return UnreadableRaster(path, f"lists over {MAX_ENTRIES:,} files, the limit. {UNPACK_IT}")


def entries_in(path: Path, fetch: Fetch, size: int) -> Iterator[Entry]:
    """Each comes before the content after it is read, so that a limit can stop the reading."""
    try:
        if fetch(0, 2) == GZIP_SIGNATURE:
            yield from _in_tar(path, Inflated(fetch, size, path.name, gzip=True).fetch)
        elif path.suffix.lower() == ".zip":
            yield from _in_zip(path, fetch, size)
        else:  # A browser may have unpacked a .tar.gz to a .tar, and kept its name.
            yield from _in_tar(path, fetch)
    except _DAMAGE as error:
        raise damaged(path, error) from error


@dataclass(frozen=True, slots=True)
class _Part:
    whole: Fetch
    offset: int
    size: int

    def __call__(self, start: int, count: int) -> bytes:
        return self.whole(self.offset + start, max(0, min(count, self.size - start)))


def _in_tar(path: Path, fetch: Fetch) -> Iterator[Entry]:
    listed = 0

    def fetch_header(start: int, count: int) -> bytes:
        """tarfile takes in a long name with one read, whatever length is claimed for it."""
        nonlocal listed
        listed += count
        if count > MAX_TAR_HEADER_BYTES or listed > MAX_TAR_LISTING_BYTES:
            raise tarfile.ReadError("its list of files is too long")
        return fetch(start, count)

    with tarfile.TarFile(fileobj=Stream(fetch_header, 0)) as archive:
        files: dict[str, Entry] = {}
        while info := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            archive.pax_headers = {}
            if info.size < 0:
                raise tarfile.ReadError("a size is negative")
            if info.isdir():
                yield Entry(info.name)
            elif info.islnk() and (first := files.get(info.linkname)):
                yield Entry(info.name, first.size, first.content)
            elif not info.isreg():
                yield Entry(info.name, info.size, _LINK)
            else:
                content = _UNUSUAL if info.issparse() else _Part(fetch, info.offset_data, info.size)
                files[info.name] = Entry(info.name, info.size, content)
                yield files[info.name]
        # tarfile takes a cut or garbled header for the end.
        if fetch(archive.offset, tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it ends early")
        fetch(archive.offset + _TAR_PADDING_BYTES, 1)  # The checksum of a gzip file is at its very end.


def _in_zip(path: Path, fetch: Fetch, size: int) -> Iterator[Entry]:
    def fetch_listing(start: int, count: int) -> bytes:
        """zipfile takes in the whole listing with one read, before its entries can be counted."""
        if count > MAX_ZIP_LISTING_BYTES:
            raise too_many_entries(path)
        return fetch(start, count)

    with zipfile.ZipFile(Stream(fetch_listing, size)) as archive:
        listed = archive.infolist()
    for info in listed:
        if info.flag_bits & 1:
            raise UnreadableRaster(path, f"has a password. {UNPACK_IT}")
        content: Fetch | str | None = _ZipContent(fetch, info.header_offset, info.compress_size)
        if info.filename.endswith(("/", "\\")):
            content = None
        elif stat.S_ISLNK(info.external_attr >> 16):
            content = _LINK
        elif info.compress_type == zipfile.ZIP_DEFLATED:
            name = info.filename.rpartition("/")[2]
            content = Inflated(content, info.compress_size, name, gzip=False).fetch  # type: ignore[arg-type]
        elif info.compress_type != zipfile.ZIP_STORED:
            content = _UNUSUAL
        yield Entry(zip_name(info), info.file_size, content, info.CRC)


def zip_name(info: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without saying so, and zipfile then reads it as the DOS code page."""
    try:
        return info.filename if info.flag_bits & 0x800 else info.filename.encode("cp437").decode()
    except UnicodeError:
        return info.filename


class _ZipContent:
    """It starts after a header of its own, which is read only when the content is."""

    def __init__(self, archive: Fetch, header_offset: int, size: int) -> None:
        self._archive, self._header_offset, self._size = archive, header_offset, size
        self._part: _Part | None = None

    def __call__(self, start: int, count: int) -> bytes:
        if self._part is None:
            header = self._archive(max(0, self._header_offset), _ZIP_HEADER.size)
            signature, *lengths = _ZIP_HEADER.unpack(header)
            if signature != b"PK\3\4" or self._header_offset < 0:
                raise zlib.error("it is not where its archive says")
            self._part = _Part(self._archive, self._header_offset + len(header) + sum(lengths), self._size)
        return self._part(start, count)
