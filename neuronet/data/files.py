"""Files that are written whole or not at all, and one-line errors for files that cannot be read."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from neuronet.errors import DataError, NeuronetError

FilePath = str | os.PathLike[str]


def cause(error: BaseException) -> str:
    """What a library's error says, on one line."""
    return " ".join(str(getattr(error, "strerror", None) or error).split()) or type(error).__name__


@contextmanager
def reading(path: FilePath, kind: str, most: int | None = None) -> Iterator[BinaryIO]:
    """Open a file that should hold `kind`, in at `most` so many bytes. Any fault in the block becomes a DataError."""
    try:
        with Path(path).open("rb") as file:
            if not file.peek(1):
                raise DataError(f"{path}: the file is empty")
            if most is not None and os.fstat(file.fileno()).st_size > most:
                raise DataError(f"{path}: over the limit of {most >> 20:,} MiB for {kind}")
            yield file
    except NeuronetError:
        raise
    except FileNotFoundError as error:
        raise DataError(f"{path}: no such file") from error
    except Exception as error:  # Decoders meet damage with errors of every type, from EOFError to SyntaxError.
        raise DataError(f"{path}: cannot be read as {kind}: {cause(error)}") from error


@contextmanager
def atomic(path: FilePath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error."""
    with _writing(path) as target:
        target.parent.mkdir(parents=True, exist_ok=True)
        # Not tempfile's: those are private to their owner, and the result should follow the umask.
        partial = target.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            with partial.open("xb") as file:
                with suppress(OSError):  # a private file stays private
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            with suppress(OSError):
                partial.unlink()


def check_writable(path: FilePath) -> None:
    """Raise now the DataError that `atomic(path)` would raise after long work. Leaves nothing behind."""
    with _writing(path) as target:
        tempfile.TemporaryFile(dir=next(folder for folder in target.parents if folder.exists())).close()


@contextmanager
def _writing(path: FilePath) -> Iterator[Path]:
    try:
        # Renaming would replace a link or a device, where the user means to write through it.
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            raise DataError(f"{path}: cannot be written: it is {'a folder' if target.is_dir() else 'not a plain file'}")
        yield target
    except OSError as error:
        raise DataError(f"{path}: cannot be written: {cause(error)}") from error
