"""The files within the page's reach: those of one folder, and those that the user opened."""

import hashlib
import itertools
import os
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from exactprob import limits
from exactprob.errors import InputError
from exactprob.formats.files import decode, read_bytes, suffix, write_bytes
from exactprob.formats.readers import SUFFIXES, WORKBOOKS


class OutsideError(InputError):
    """A path leads out of the folder."""


class ChangedError(InputError):
    """The file on disk is not the one that the page last saw."""

    def __init__(self, message: str, version: str) -> None:
        super().__init__(message)
        self.version = version


@dataclass(frozen=True)
class Workspace:
    folder: Path
    copies: Path  # holds the files that the browser sent, until the server stops
    first: str | None  # the file on the command line, which may lie outside the folder
    first_path: Path | None  # where that name led at the start
    encoding: str | None

    @classmethod
    @contextmanager
    def temporary(cls, folder: Path, first: str | None, encoding: str | None) -> Iterator[Self]:
        folder, path = folder.resolve(), None
        if first is not None:
            path = Path(os.path.realpath(folder / first))
            if not path.is_file() and suffix(first) != ".prob":  # a program may be a new one
                raise InputError(f"there is no file {first}")
            first = (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
        with TemporaryDirectory(prefix="exactprob-") as copies:
            yield cls(folder, Path(copies), first, path, encoding)

    def path_of(self, name: str) -> Path:
        """Where a name leads, once every link is followed."""
        if "\0" in name:
            raise InputError("a file's name cannot hold a null character")
        # Judged by its spelling first, since on Windows even a look at //host/share reaches out.
        path = Path(os.path.normpath(self.folder / name))
        if self._reaches(path):
            path = Path(os.path.realpath(path))
        if not self._reaches(path):
            raise OutsideError(
                f"{name} lies outside the folder that `exactprob web` was started in; choose it "
                "under Open, or start again in a folder that holds it"
            )
        if os.path.exists(path) and not path.is_file():
            raise InputError(f"{name} is not an ordinary file")
        return path

    def _reaches(self, path: Path) -> bool:
        return path == self.first_path or path.is_relative_to(self.folder)

    def locate(self, name: str) -> str:
        """The path to read for `use` or `fit`. A file that the browser sent stands in for a missing one."""
        copy = self.copies / Path(name).name
        if os.path.isfile(copy):
            with suppress(OutsideError):
                if os.path.exists(path := self.path_of(name)):
                    return str(path)
            return str(copy)
        return str(self.path_of(name))

    def keep(self, name: str, content: bytes) -> str:
        """Take a file from the browser. Its name changes if the folder has another by that name."""
        name = Path(name).name
        if name in ("", "..") or "\0" in name:
            raise InputError("this file has no usable name")
        while os.path.lexists(self.folder / name):
            name = f"opened-{name}"
        try:
            (self.copies / name).write_bytes(content)
        except OSError as error:
            raise InputError(f"cannot keep {name}: {error.strerror}") from None
        return name

    def files(self) -> list[str]:
        """The models and sheets in the folder."""
        known = (*SUFFIXES, *WORKBOOKS)
        return [
            path.relative_to(self.folder).as_posix()
            for path in itertools.islice(self._entries(), limits.LISTED_FILES)
            if suffix(path.name) in known and os.path.isfile(path)
            if self._reaches(Path(os.path.realpath(path)))
        ]

    def _entries(self) -> Iterator[Path]:
        """Nearest first, and without hidden ones."""
        folders = deque([self.folder])
        while folders:
            with suppress(OSError):
                for path in sorted(folders.popleft().iterdir()):
                    if not path.name.startswith("."):
                        yield path
                        if path.is_dir() and not path.is_symlink():
                            folders.append(path)

    def read(self, name: str) -> tuple[str, str | None]:
        """A program's text, and the version that a save may replace. A copy or a new file has none."""
        path = self.locate(name)
        if name == self.first and not os.path.exists(path):
            return "", None
        data = read_bytes(path)
        limits.require(
            len(data), limits.REQUEST_BYTES, "this program has {} bytes", "use `exactprob solve`"
        )
        is_copy = Path(path).parent == self.copies
        return decode(data, name, self.encoding), None if is_copy else _version(data)

    def save(self, name: str, text: str, version: str | None) -> str:
        """Write a program, if the file is new or still at this version. Gives the new version."""
        path = self.path_of(name)
        if suffix(name) != ".prob" or suffix(path.name) != ".prob":
            raise InputError("a program is saved under a name that ends in .prob")
        if os.path.exists(path):
            old = read_bytes(str(path))
            if _version(old) != version:
                fault = "has changed on disk since you opened it" if version else "exists already"
                raise ChangedError(f"{name} {fault}", _version(old))
            if not os.access(path, os.W_OK):
                raise InputError(f"{name} is read-only; save under another name")
            if b"\r\n" in old:  # a browser makes every line end in \n
                text = text.replace("\n", "\r\n")
        try:
            data = text.encode(self.encoding or "utf-8")
        except (UnicodeError, LookupError):
            raise InputError(f"this text cannot be written as {self.encoding or 'UTF-8'}") from None
        write_bytes(str(path), data)
        return _version(data)


def _version(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
