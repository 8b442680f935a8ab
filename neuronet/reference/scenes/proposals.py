"""The detections of the cluster models, as rough poses."""

from collections.abc import Sequence

import numpy as np

from neuronet.reference.counting.search import ObjectModel, search
from neuronet.reference.scenes.settings import Settings
from neuronet.reference.scenes.windows import Levels, distinct


def proposals(models: Sequence[ObjectModel], image: Levels, settings: Settings) -> np.ndarray:
    """The poses of step I, or of step II, the strongest first and without near twins."""
    least, poses, strengths = -np.inf if settings.estimate_pose else None, [], []
    found = search(models, image.levels, least, both=False, step_two=settings.estimate_pose)
    for model, hits in zip(models, found, strict=True):
        ratios = image.ratios[hits.places[:, 0]]
        turns = model.matching.linear[hits.poses, :, 0] @ (1, 1j)
        sizes = np.log(ratios).mean(axis=1) + np.log(abs(turns))
        poses.append(np.column_stack([hits.centres * ratios, sizes, sizes, np.angle(turns)]))
        strengths.append(hits.counts / model.sparse.tau)
    ranked = np.concatenate(poses)[np.argsort(-np.concatenate(strengths), kind="stable")]
    return ranked[distinct(ranked, models[0].grid, settings.spacing)]
