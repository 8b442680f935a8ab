"""A user's experiment file and the modules beside it, read once and imported from memory.

So a sweep runs one version of them throughout, also on machines that do not have the files.
"""

import ast
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name, spec_from_loader
from pathlib import Path, PurePosixPath
from threading import RLock
from traceback import extract_tb
from types import ModuleType

from neuronet.data.files import FilePath, cause, reading
from neuronet.errors import DataError

_IMPORTING = RLock()  # `sys.modules` has room for one user's modules at a time


@dataclass(frozen=True)
class OwnFiles(SourceLoader):
    """Also the finder and loader of its modules."""

    folder: str
    main: str  # the name under which the experiment itself is imported
    paths: Mapping[str, str]  # of each module, within the folder
    texts: Mapping[str, bytes]  # at each of those paths

    @property
    def file(self) -> str:
        return self.get_filename(self.main)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return spec_from_loader(name, self) if name in self.paths else None  # type: ignore[arg-type]

    def get_filename(self, name: str) -> str:
        return str(Path(self.folder, self.paths[name]))

    def get_data(self, path: str) -> bytes:
        return self.texts[Path(path).relative_to(self.folder).as_posix()]

    @contextmanager
    def imported(self) -> Iterator[ModuleType]:
        """The experiment, imported afresh. Afterwards, any modules that had these names are back in their place."""
        with _IMPORTING:
            hidden = self._forget()
            sys.meta_path.insert(0, self)
            try:
                yield self._import()
            finally:
                sys.meta_path.remove(self)
                self._forget()
                sys.modules.update(hidden)

    def _forget(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in self.paths}

    def _import(self) -> ModuleType:
        try:
            return import_module(self.main)
        except (Exception, SystemExit) as error:
            own = set(map(self.get_filename, self.paths))
            places = [f"{f.filename}, line {f.lineno}" for f in extract_tb(error.__traceback__) if f.filename in own]
            where = places[-1] if places else self.file
            raise DataError(f"{where}: cannot be imported: {type(error).__name__}: {cause(error)}") from error


def read_own_files(path: FilePath) -> OwnFiles:
    """The file, and whatever its `import` statements reach in its folder."""
    text = _read(Path(path))
    file = Path(path).resolve()
    # Under its own name, the file would hide a module such as `random` from everything else.
    clashes = not file.stem.isidentifier() or _belongs_elsewhere(file.stem, file.parent)
    main = "_experiment_" + re.sub(r"\W", "_", file.stem) if clashes else file.stem
    paths, texts, waiting = {main: file.name}, {file.name: text}, [main]
    while waiting:
        path = paths[waiting.pop()]
        for name in _imports(texts[path], ".".join(PurePosixPath(path).parent.parts)):
            parent = name.rpartition(".")[0]
            wanted = paths.get(parent, "").endswith("/__init__.py") if parent else name != file.stem
            if wanted and name not in paths and (found := _beside(name, file.parent)):
                paths[name] = found.relative_to(file.parent).as_posix()
                texts[paths[name]] = _read(found) if found.exists() else b""
                waiting.append(name)
    return OwnFiles(str(file.parent), main, paths, texts)


def _read(path: Path) -> bytes:
    if path.is_file() and not path.stat().st_size:
        return b""  # as many an `__init__.py` is
    with reading(path, "Python") as file:
        ast.parse(text := file.read(), path)
    return text


def _imports(text: bytes, package: str) -> Iterator[str]:
    """Every name that may be a module which the text imports, each after its parents."""
    for node in ast.walk(ast.parse(text)):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import with no package is reported when it runs
                module = resolve_name("." * node.level + (node.module or ""), package)
                names = [f"{module}.{alias.name}" for alias in node.names]
        for name in names:
            parts = name.split(".")
            yield from (".".join(parts[: end + 1]) for end in range(len(parts)))


def _beside(name: str, folder: Path) -> Path | None:
    """The file of a module, by Python's order of preference. A bare folder gets an `__init__.py` that is not there."""
    place = folder.joinpath(*name.split("."))
    if _reserved(name):
        return None
    for file in (place / "__init__.py", place.with_suffix(".py")):
        if file.is_file():
            return file
    return place / "__init__.py" if place.is_dir() and ("." in name or not _belongs_elsewhere(name, folder)) else None


def _reserved(name: str) -> bool:
    return name in sys.stdlib_module_names or name in ("neuronet", "__main__", "__init__")


def _belongs_elsewhere(name: str, folder: Path) -> bool:
    others = [each for each in sys.path if Path(each).resolve() != folder]
    return _reserved(name) or getattr(PathFinder.find_spec(name, others), "origin", None) is not None
