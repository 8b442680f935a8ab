"""An HMAX model as a file: settings and classes as JSON; the prototypes, their tuning and the SVM as arrays."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from neuronet.data.files import FilePath
from neuronet.data.model_file import write_model
from neuronet.errors import DataError
from neuronet.reference.hmax.model import HmaxModel
from neuronet.reference.hmax.prototypes import SIDES, Prototypes
from neuronet.reference.hmax.settings import preset
from neuronet.reference.hmax.svm import Svm

_LARGEST = 1e6  # of a value of a prototype, whose square must stay finite


def save(model: HmaxModel, path: FilePath) -> None:
    arrays = {f"prototypes-{group.shape[1]}": group for group in model.prototypes.groups}
    arrays |= {f"svm-{name}": array for name, array in vars(model.svm).items()} | {"widths": model.widths}
    write_model(path, {"method": "hmax", "settings": asdict(model.settings), "labels": model.labels}, arrays)


def rebuilt(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> HmaxModel:
    settings, labels = preset("tuned", header["settings"]), tuple(map(str, header["labels"]))
    sides = SIDES[: min(settings.sides, settings.prototypes)]
    prototypes = Prototypes([arrays[f"prototypes-{side}"] for side in sides])
    for side, group in zip(sides, prototypes.groups, strict=True):  # the kernels check no bounds
        if group.shape[1:] != (side, side, 4) or not len(group) or not (np.abs(group) < _LARGEST).all():
            raise DataError(f"its array prototypes-{side} does not fit its settings")
    widths = arrays["widths"].astype(np.float32, casting="same_kind")
    if not widths.shape == (settings.prototypes,) == (len(prototypes),) or not (widths > 0).all():
        raise DataError("its array widths does not fit its prototypes")
    svm = Svm(**{field.name: arrays[f"svm-{field.name}"] for field in fields(Svm)})
    svm.check(len(prototypes), len(labels))
    return HmaxModel(settings, labels, prototypes, widths, svm)
