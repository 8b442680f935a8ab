"""Training for scene analysis, in the order of section 12.10: the cluster models, then trees on their detections."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuronet.data.datasets import Data, dataset
from neuronet.errors import require_whole
from neuronet.reference.counting import CountingDetector
from neuronet.reference.counting.training import prepared
from neuronet.reference.scenes.clustering import Clustering
from neuronet.reference.scenes.crowds import crowds
from neuronet.reference.scenes.detector import SceneDetector
from neuronet.reference.scenes.learning import learn_namer
from neuronet.reference.scenes.proposals import proposals
from neuronet.reference.scenes.settings import preset as preset_settings
from neuronet.vision.templates import class_templates


def train_scene_detector(
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    background: Data | None = None,
    preset: str = "tuned",
    seed: int = 0,
    **changes: object,
) -> SceneDetector:
    """Learn a few sparse models of clusters of objects, and the trees that name their detections.

    Parameters
    ----------
    data
        Centred crops, or images with anchors: a path or a data set's name, a `Dataset`, or images in memory.
        One prototype of each class is enough.
    labels
        One for each image in memory. Images with no labels are of the class "object".
    background
        Images that hold none of the objects. The default is made from the examples.
    **changes
        Settings that differ from the preset's, those of the counting detector among them. A misspelt one is an error.
    """
    require_whole("seed", seed, 0)
    chosen, random = preset_settings(preset, changes), np.random.default_rng(seed)
    names, examples, framing, anchors, given = prepared(dataset(data, labels), background, chosen.models)
    if "threshold" not in changes:
        # The more classes share the trees' weight, the less of it the right one gets. But in a photograph much of
        # what passes the cluster models is no object, and that gets a little of the weight of some class too.
        least = 0.5 if framing.ground is None else min(0.08 + 1.2 / len(names), 0.5)
        chosen = chosen._replace(models=replace(chosen.models, threshold=least))
    clustering = Clustering(examples, names, chosen, given, random)
    models = clustering.models()
    # On a plain ground the gaps and the clutter of the crowds are background enough.
    scenery = clustering.background if framing.ground is None else given
    namer = learn_namer(
        crowds(examples, framing, scenery, chosen.models, random),
        lambda image: proposals(list(models.values()), image, chosen.scene),
        chosen.scene,
        framing.grid,
        len(names),
        random,
    )
    detector = SceneDetector(chosen.scene, names, CountingDetector(chosen.models, models, framing, anchors), namer)
    detector.templates = class_templates(examples, names, framing, anchors)
    return detector
