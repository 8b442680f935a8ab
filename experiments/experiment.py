"""An experiment, shipped or a user's own: finding it, checking its settings, and running it once.

It is a module with a frozen dataclass `Settings`, a function `run(settings, report)`, and optionally the changes
`QUICK` that make it take seconds.
"""

import inspect
import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, dataclass, is_dataclass
from datetime import UTC, datetime
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from neuronet.data.files import FilePath, cause
from neuronet.errors import DataError, NeuronetError, SettingError, unknown
from neuronet.experiments.contents import EXPERIMENTS
from neuronet.experiments.own_files import OwnFiles, read_own_files
from neuronet.experiments.report import Report
from neuronet.experiments.report_files import versions
from neuronet.settings import changed


@dataclass(frozen=True)
class Experiment:
    """A value that can be sent to another process or machine."""

    name: str
    digest: str  # of its code
    own: OwnFiles | None = None

    @contextmanager
    def loaded(self) -> Iterator[Loaded]:
        importing: AbstractContextManager[ModuleType]
        if self.own:
            importing = self.own.imported()
        else:
            importing = nullcontext(import_module(f"neuronet.experiments.{self.name.replace('-', '_')}"))
        with importing as module:
            yield Loaded(self, module)

    def sources(self) -> list[tuple[str, bytes]]:
        """Copies of a user's files, to be saved with the results."""
        return [(f"source/{path}", text) for path, text in self.own.texts.items()] if self.own else []


def find_experiment(name: FilePath) -> Experiment:
    """By a name from `neuronet list`, or by the path of a Python file."""
    if isinstance(name, str) and name in EXPERIMENTS:
        file = Path(__file__).with_name(f"{name.replace('-', '_')}.py")
        return Experiment(name, _digest({name: file.read_bytes() if file.is_file() else b""}))
    if not isinstance(name, os.PathLike) and not str(name).endswith(".py") and os.sep not in str(name):
        raise unknown("experiment", name, EXPERIMENTS)
    own = read_own_files(name)
    return Experiment(Path(name).stem, _digest(own.texts), own)


def _digest(texts: Mapping[str, bytes]) -> str:
    return sha256(repr(sorted(texts.items())).encode()).hexdigest()


def plain(settings: Any) -> dict[str, Any]:
    """Settings as JSON holds them."""

    def simpler(value: Any) -> Any:
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        return value.tolist() if hasattr(value, "tolist") else getattr(value, "__qualname__", str(value))

    return json.loads(json.dumps(asdict(settings), default=simpler), parse_constant=str)


class Loaded:
    """An experiment whose module has been imported, and found to have what it needs."""

    def __init__(self, experiment: Experiment, module: ModuleType) -> None:
        self.experiment, self.module = experiment, module
        self.file = experiment.own.file if experiment.own else None
        where, kind = self.file or experiment.name, getattr(module, "Settings", None)
        if not (isinstance(kind, type) and is_dataclass(kind)):
            raise DataError(f"{where}: an experiment needs a class Settings, marked @dataclass(frozen=True)")
        if untyped := [k for k, v in vars(kind).items() if _is_untyped_setting(kind, k, v)]:
            raise DataError(f"{where}: the setting {untyped[0]} needs a type, as in `seed: int = 0`")
        if not _takes(kind, 0):
            raise DataError(f"{where}: every field of Settings needs a default")
        if not _takes(getattr(module, "run", None), 2):
            raise DataError(f"{where}: an experiment needs a function run(settings, report)")
        self.quick = getattr(module, "QUICK", {})
        if not isinstance(self.quick, Mapping):
            raise DataError(f"{where}: QUICK must be a dict of settings, not {type(self.quick).__name__}")

    def settings(self, changes: Mapping[str, object], quick: bool) -> Any:
        try:
            return changed(self.module.Settings(), {**(self.quick if quick else {}), **changes})
        except NeuronetError:
            raise
        except Exception as error:  # a user's own checks raise what they like
            raise SettingError(f"{self.file or self.experiment.name}: bad settings: {cause(error)}") from error

    def run(self, settings: Any) -> Report:
        report = Report(self.experiment.name, plain(settings))
        started, start = datetime.now(UTC), time.perf_counter()
        self.module.run(settings, report)
        summary = (self.module.__doc__ or "").strip().split("\n")[0]
        report.origin = {
            "summary": summary if self.file else "{} ({})".format(*EXPERIMENTS[self.experiment.name]),
            "file": self.file,
            "digest": self.experiment.digest,
            "started": started.isoformat(timespec="seconds"),
            "seconds": round(time.perf_counter() - start, 3),
            "versions": dict(versions()),
        }
        return report


def _is_untyped_setting(kind: type, name: str, value: object) -> bool:
    """A dataclass ignores such a name, so the run's record would leave it out."""
    public = name.islower() and not name.startswith("_")
    return public and isinstance(value, int | float | str) and name not in inspect.get_annotations(kind)


def _takes(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except TypeError:
        return False
    return True
