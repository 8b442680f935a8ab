"""A tree model as a file: settings, classes and framing as JSON; the trees and their predictors as arrays."""

from dataclasses import asdict
from typing import Any

import numpy as np

from neuronet.data.files import FilePath
from neuronet.data.model_file import write_model
from neuronet.errors import DataError, require_whole
from neuronet.reference.trees.edge_pairs import EdgePairs
from neuronet.reference.trees.forest import Forest
from neuronet.reference.trees.micro_codes import MicroCodes
from neuronet.reference.trees.model import TreeModel, arranged, predictors
from neuronet.reference.trees.planes import LocalFeatures
from neuronet.reference.trees.relational import Relational
from neuronet.reference.trees.settings import preset
from neuronet.vision.framing import Framing


def contents(model: TreeModel) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    header = {
        "method": "trees",
        "settings": asdict(preset("tuned", asdict(model.settings))),  # 0 and 0.0 give the same file
        "labels": model.labels,
        "framing": asdict(model.framing),
    }
    arrays = model.forest.arrays() | {"pool": model.queries.pool.astype(np.int32)}
    if isinstance(model.queries.family, MicroCodes):
        arrays["codes"] = model.queries.family.queries
    return header, arrays


def save(model: TreeModel, path: FilePath) -> None:
    write_model(path, *contents(model))


def _numbers(arrays: dict[str, np.ndarray], name: str, below: int) -> np.ndarray:
    numbers = arrays[name].astype(np.int64, casting="safe")
    if numbers.ndim != 1 or not len(numbers) or numbers.min() < 0 or numbers.max() >= below:
        raise DataError(f"its array {name} does not fit its settings")
    return numbers


def rebuilt(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> TreeModel:
    if header["method"] != "trees":
        raise DataError(f"its method is {header['method']!r}")
    settings, framing = preset("tuned", header["settings"]), Framing(**header["framing"])
    rows, columns = framing.grid
    for side in (rows, columns):
        require_whole("a side of its grid", side, 8, 4 * settings.grid)
    if settings.preprocessing in ("box", "nist") and not rows == columns == settings.grid:
        raise DataError("its grid does not fit its settings")
    labels = tuple(map(str, header["labels"]))

    family: LocalFeatures = EdgePairs(settings)
    if settings.features == "codes":
        family = MicroCodes(_numbers(arrays, "codes", settings.code_side**2), settings.code_side)
        if len(family.queries) != 2**settings.code_depth - 1:
            raise DataError("its array codes does not fit its settings")
    pool = _numbers(arrays, "pool", predictors(family, settings, framing.grid))
    queries = arranged(family, settings, framing.grid, pool)
    forest = Forest.from_arrays(arrays, len(labels), queries.query_count, settings.aggregate)
    if isinstance(queries, Relational):
        queries.check(forest)
    return TreeModel(settings, labels, framing, queries, forest)
