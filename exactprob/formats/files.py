"""Bytes from disk, and text from bytes."""

import gzip
import os
import sys
import zlib
from pathlib import Path

from exactprob import limits
from exactprob.errors import InputError, Place, located

ENCODING = "utf-8-sig"
_NOT_TEXT = dict.fromkeys((".xls", ".ods", ".numbers"), ".xlsx or CSV")
_NOT_TEXT |= dict.fromkeys((".docx", ".doc", ".odt", ".rtf", ".pdf"), "plain text")


def read_bytes(path: str) -> bytes:
    """A file's content, unzipped if its name ends in .gz. "-" is standard input."""
    try:
        if path == "-":
            data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        else:
            with gzip.open(path) if path.lower().endswith(".gz") else open(path, "rb") as file:
                data = file.read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}") from None
    with located(Place(path)):
        limits.require(len(data), limits.FILE_BYTES, "this file has {} bytes or more", "split it")
    return data


def decode(data: bytes, file: str, encoding: str | None) -> str:
    if remedy := _NOT_TEXT.get(suffix(file)):
        raise InputError(f"this kind of file cannot be read; save it as {remedy}", Place(file))
    try:
        return data.decode(encoding or ENCODING)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode("latin-1")
        raise InputError(
            f"this is not {encoding or 'UTF-8'} text; save it as UTF-8, or name its encoding, "
            "as in --encoding latin-1 or --encoding utf-16 (encoding= in Python)",
            Place.of(file, before, len(before)),
        ) from None
    except (LookupError, UnicodeError):
        raise InputError(f"{encoding} is not a text encoding that --encoding knows") from None


def suffix(path: str) -> str:
    """The ending that names a file's format: ".bif" for alarm.bif.gz."""
    return Path(path.lower().removesuffix(".gz")).suffix


def write_bytes(path: str, content: bytes) -> None:
    """Write a whole file or nothing: an earlier file stays until the new one is complete."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.urandom(8).hex()}.part")
    try:
        try:
            with draft.open("wb") as file:
                file.write(
                    gzip.compress(content, mtime=0) if path.lower().endswith(".gz") else content
                )
                file.flush()
                # Or a power cut could keep the new name without its content.
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
