"""Training scenes made of the examples: sheets of them side by side, with gaps and clutter, at several sizes."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from neuronet.reference import counting
from neuronet.reference.counting.false_positives import cluttered
from neuronet.reference.counting.views import Views
from neuronet.reference.scenes.learning import Known
from neuronet.reference.scenes.windows import Levels, upright_poses
from neuronet.vision.examples import Examples
from neuronet.vision.framing import Framing
from neuronet.vision.mosaics import pieces, tiled
from neuronet.vision.pyramid import pyramid, scale_range
from neuronet.vision.warp import Jitter, compose

_ACROSS = 7  # cells along the side of a sheet
_EMPTY = 0.25  # the share of cells with no object
_LARGEST = 2.4  # enlarged sheets teach that a part of an object is not one
_BACKGROUND_SIDE = 400


def crowds(
    examples: Examples,
    framing: Framing,
    backgrounds: list[np.ndarray],
    settings: counting.Settings,
    random: np.random.Generator,
) -> Iterator[Known]:
    """Without end. `backgrounds` fill the gaps between photographs, and every fourth scene is one of them."""
    grid, cells = np.array(examples.grid), _ACROSS**2
    widest = (examples.images.shape[1] - examples.grid[0]) // 2
    jitter = Jitter(0, settings.pose_rotation / 2, 0, settings.stretch, 0, settings.bend)
    members = [np.flatnonzero(examples.classes == c) for c in range(examples.classes.max() + 1)]

    def levels(image: np.ndarray) -> Levels:
        smallest = min((grid / image.shape).max(), 1)
        return Levels(image.shape, pyramid(image, scale_range(1, smallest, settings.scale_step)))

    for turn in count():
        if backgrounds and turn % 4 == 3:
            (image,) = pieces(backgrounds, 1, _BACKGROUND_SIDE, random)
            yield Known(levels(image), np.zeros((0, 5)), np.zeros(0, int))
            continue
        margin, classes = int(random.integers(widest + 1)), random.integers(len(members), size=cells)
        which, shape = np.array([members[c][random.integers(len(members[c]))] for c in classes]), examples.shape(margin)
        # Half of the sheets have exact copies, since resampling blurs.
        poses, bends = (jitter if random.random() < 0.5 else Jitter()).draw(random, cells, shape)
        shifts = random.integers(-margin, margin + 1, (cells, 2))
        poses = compose(poses, np.dstack([np.tile(np.eye(2), (cells, 1, 1)), -shifts]))
        stack, present = examples.posed(which, poses, bends, margin), random.random(cells) > _EMPTY
        if framing.ground is not None:
            stack[~present] = framing.ground
        elif (gaps := int((~present).sum())) and backgrounds:
            stack[~present] = pieces(backgrounds, gaps, max(shape), random)[:, : shape[0], : shape[1]]
        else:
            present[:] = True
        if random.random() < 0.5:
            stack = cluttered(Views(stack, poses, examples.grid), framing, random).images
        sheet, gain = tiled(stack), random.uniform(1 - settings.fade, 1) if random.random() < 0.3 else 1
        sheet = np.rint(sheet * gain + np.median(sheet[0]) * (1 - gain)).astype(np.uint8)

        zoom = random.choice([1, settings.scale_step, _LARGEST], p=[0.4, 0.4, 0.2]) ** random.random()
        (image,) = pyramid(sheet, [zoom])
        centres = (np.indices((_ACROSS, _ACROSS)).reshape(2, -1).T + 0.5) * shape + shifts
        true = upright_poses(centres * np.divide(image.shape, sheet.shape), np.log(zoom))
        yield Known(levels(image), true[present], classes[present])
