"""Bytes on disk: read within a limit, and write so that a crash cannot damage what was there."""

from __future__ import annotations

import gzip
import io
import os
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gmstudio.model.errors import Error, FormatError
from gmstudio.model.words import byte_size

PathLike = str | os.PathLike[str]

MOST_BYTES = 250_000_000


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Turn whatever goes wrong with a file into a `FormatError` that names it."""
    try:
        yield
    except FormatError as error:
        raise FormatError(error.cause, error.line, error.file or os.fspath(path)) from None
    except Error as error:
        raise FormatError(str(error), file=os.fspath(path)) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise FormatError("the compressed file is damaged or cut short", file=os.fspath(path)) from None
    except MemoryError:
        raise FormatError("there is not enough memory for it", file=os.fspath(path)) from None
    except OSError as error:
        raise FormatError(error.strerror or str(error), file=os.fspath(path)) from None


def read_bytes(path: PathLike) -> bytes:
    """The content of a file, unpacked if it is gzipped."""
    too_long = FormatError(f"it holds over {byte_size(MOST_BYTES)}, which is the limit")
    if Path(path).stat().st_size > MOST_BYTES:
        raise too_long
    content = io.BytesIO()
    with Path(path).open("rb") as file:  # a pipe does not tell its size
        while chunk := file.read(1 << 22):
            if content.write(chunk) and content.tell() > MOST_BYTES:
                raise too_long
    if not (data := content.getvalue()).startswith(b"\x1f\x8b"):
        return data
    # Measure first, keeping nothing, so that a refusal costs no memory.
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
        if packed.seek(MOST_BYTES + 1) > MOST_BYTES:
            raise too_long
    return gzip.decompress(data)


def write_bytes(path: PathLike, data: bytes) -> None:
    """Write beside the target, then rename: the file is always either the old one or the new one."""
    target = Path(path).resolve()
    if Path(path).suffix.lower() == ".gz":
        data = gzip.compress(data, compresslevel=6, mtime=0)
    if target.exists() and not os.access(target, os.W_OK):
        raise FormatError("the file is read-only")
    spare = target.with_name(f".{secrets.token_hex(6)}.saving")
    try:
        with spare.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, spare)
        spare.replace(target)
    finally:
        spare.unlink(missing_ok=True)


def write_text(path: PathLike, pieces: Iterable[str], for_spreadsheets: bool = False) -> None:
    """UTF-8, written atomically. Without a byte-order mark, Excel takes it for Windows-1252."""
    data = "".join(pieces).encode("utf-8-sig" if for_spreadsheets else "utf-8")
    with naming(path):
        write_bytes(path, data)
