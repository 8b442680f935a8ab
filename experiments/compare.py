"""`compare`: one object model run by the network and by the counting detector, beside any other detectors."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from PIL import Image
lazy from matplotlib.figure import Figure, SubFigure

from neuronet.data.datasets import Data, Dataset, dataset
from neuronet.data.files import FilePath
from neuronet.data.images import ImageSource, load_image
from neuronet.data.truth import load_truth
from neuronet.errors import DataError, unknown
from neuronet.experiments import cli_output
from neuronet.experiments.cli_files import each_image
from neuronet.experiments.compare_counts import Agreement, agreement
from neuronet.experiments.compare_trials import Trial
from neuronet.experiments.methods import METHODS, Detector, converted, load, method_of
from neuronet.experiments.opencv_peer import Cascade
from neuronet.progress import progress
from neuronet.tabular import Table
from neuronet.view.comparison import CountWindow, plot_comparison, plot_counts
from neuronet.vision.scoring import Truth, for_classes


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """For each of the `files`, the `agreements` of step I; and the `trials` of each detector, by name.

    It prints as the command's table.
    """

    files: list[str]
    agreements: list[Agreement]
    trials: dict[str, Trial]
    learned_by: str  # the other side borrows only the object models, and so has no classifier
    _shown: tuple[int, np.ndarray, CountWindow]

    @property
    def identical(self) -> bool:
        """Whether the count maps and the candidate centres are the same for every object model, image and scale."""
        return all(each.identical for each in self.agreements)

    def as_json(self) -> dict[str, Any]:
        images = [
            {
                "file": file,
                "identical": agreed.identical,
                "levels": [asdict(level) for level in agreed.levels],
                "differences": [each._asdict() for each in agreed.differences],
                "detections": {
                    name: [each.as_json() for each in trial.detections[index]] for name, trial in self.trials.items()
                },
                "seconds": {name: trial.seconds[index] for name, trial in self.trials.items()},
            }
            for index, (file, agreed) in enumerate(zip(self.files, self.agreements, strict=True))
        ]
        detectors = [trial.as_json() for trial in self.trials.values()]
        return {"identical": self.identical, "learned_by": self.learned_by, "images": images, "detectors": detectors}

    def __repr__(self) -> str:
        return "\n".join(cli_output.comparison_lines(self.as_json()))

    def plot_counts(self) -> Figure | SubFigure:
        """The first row of `plot` alone: both count maps, and their difference."""
        return plot_counts(self._shown[2])

    def _repr_html_(self) -> str:
        document = self.as_json()
        tables = [Table(cli_output.verdict(document)), *cli_output.comparison_tables(document)]
        return "".join(table.html() for table in tables)

    def plot(self) -> Figure:
        """Count maps and detections of the first image that differs, or else of the one with the highest count."""
        index, image, window = self._shown
        trials = {cli_output.caption(name, self.learned_by): trial for name, trial in self.trials.items()}
        return plot_comparison(
            cli_output.verdict(self.as_json()),
            self.files[index],
            image,
            window,
            {name: trial.detections[index] for name, trial in trials.items()},
            {name: sum(trial.seconds) for name, trial in trials.items()},
            {name: scores for name, trial in trials.items() if (scores := trial.scores) is not None},
        )


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _named_images(images: Any) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(images, Image.Image) or (
        isinstance(images, np.ndarray) and (images.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4))
    ):
        yield "the image", load_image(images)
    elif _is_path(images) or (not isinstance(images, Dataset) and all(map(_is_path, images))):
        yield from each_image([os.fspath(each) for each in ([images] if _is_path(images) else images)], "Comparing")
    else:
        data = dataset(images)
        yield from ((data.names[index], data.images[index]) for index in progress(range(len(data)), "Comparing"))


def _rival(source: Any) -> Detector:
    if not _is_path(source):
        return source
    kind, colon, cascade = os.fspath(source).partition(":")
    return Cascade(cascade) if colon and kind == "opencv" else load(source)


def compare(
    model: Any,
    images: Data | ImageSource,
    against: Sequence[Detector | FilePath] = (),
    truth: FilePath | Sequence[Truth] | None = None,
    *,
    target: object = None,
) -> Comparison:
    """Run a model by both methods, with the same regions, B_z and scales, and say whether step I is identical.

    Parameters
    ----------
    model
        A detector that either method learned: a model, its file, or the name of one that ships.
    images
        One image, or any form of DATA.
    against
        Other detectors to score and time on the same images: models, their files, or "opencv:alt2".
    truth
        A truth file, or a `Truth` for each image.
    target
        The only class to search for, by every detector that has it. The default is each class in turn.
    """
    model = load(model) if _is_path(model) else model
    detectors = {method: converted(model, method, target) for method in METHODS}
    target = None if target is None else str(target)
    if target is not None and target not in model.labels:
        raise unknown("class", target, model.labels)
    clustered = tuple(model.cues) != tuple(model.labels) and (target is None or method_of(model) == "counting")
    cues = list(model.cues) if target is None or clustered else [target]
    model.sparse_model(cues[0])  # refuses a classifier
    for number, source in enumerate(against if isinstance(against, list | tuple) else [against], 1):
        name = str(source) if _is_path(source) else f"against {number}"
        detectors[f"{name} ({number})" if name in detectors else name] = _rival(source)

    # Every image is read once beforehand, so that a broken one or a wrong truth stops the work before it starts.
    files = [name for name, _ in _named_images(images)]
    if not files:
        raise DataError("there are no images to compare on")
    truths = load_truth(truth, files) if isinstance(truth, str | os.PathLike) else truth
    if truths is not None and len(truths) != len(files):
        raise DataError(f"there are {len(files)} images, but truth for {len(truths)}")
    trials = {}
    for name, each in detectors.items():
        if clustered and name in METHODS and each is not model:
            # The models of clusters cannot name what they find, so they are scored on finding it.
            places = None if truths is None else [Truth(truth.places) for truth in for_classes(truths, model.labels)]
            trials[name] = Trial(name, each, places)
        else:
            trials[name] = Trial(name, each, truths, target=target if target in each.labels else None)

    agreements: list[Agreement] = []
    shown: list[tuple[int, np.ndarray, CountWindow]] = []
    for index, (file, image) in enumerate(_named_images(images)):
        for trial in trials.values():
            trial.run(file, image)
        agreed, window = agreement(detectors["network"], detectors["counting"], image, cues)
        agreements.append(agreed)
        shown = [max([*shown, (index, image, window)], key=lambda each: each[2].interest)]
    return Comparison(files, agreements, trials, method_of(model), shown[0])
