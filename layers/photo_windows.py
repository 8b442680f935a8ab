"""The windows for objects in photographs: relit copies of them, and what S selects in sheets of scenery."""

from dataclasses import replace

import numpy as np

from neuronet.layers.model import Model
from neuronet.layers.scene_windows import SceneWindows
from neuronet.progress import progress
from neuronet.vision.examples import Examples
from neuronet.vision.framing import Images
from neuronet.vision.lighting import relit
from neuronet.vision.mosaics import mosaic, scraps
from neuronet.vision.outlines import Turn, mirrored, outlines, sideways, upside_down
from neuronet.vision.photographs import inside_grid
from neuronet.vision.pyramid import pyramid, scale_range

_SHEET = 768
_ALIKE = 0.8  # the correlation of two outlines
_OWN_SHARE = 0.25  # of the sheets, for those made of the training images when there are backgrounds
_CUT_OFF = 0.15  # the share of the windows that an image's border cuts
_WINDOWS_A_SHEET = 400  # a round against false detections ends early if S selects fewer
_FALSE_KEPT = 6000  # from each round


class PhotoWindows(SceneWindows):
    """`originals` are the images that the examples came from. Turned so that they show no object, they are scenery."""

    margin, misplaced_share, false_share = 7, 0.1, 0.6

    def __init__(
        self, model: Model, examples: Examples, originals: Images, backgrounds: Images, random: np.random.Generator
    ) -> None:
        super().__init__(model, examples, random)
        plain = outlines(examples, random)

        def alike(turn: Turn) -> np.ndarray:
            """Whether each class, turned, looks like each class as it is."""
            return np.inner(outlines(examples, random, turn), plain) > _ALIKE

        self.mirror = alike(mirrored).diagonal().all() if self.settings.mirror is None else self.settings.mirror
        # Sideways, a long object cannot be mistaken for itself.
        long = examples.grid[0] != examples.grid[1]
        turns = [turn for turn in (upside_down, sideways) if (long and turn is sideways) or not alike(turn).any()]
        pieces = scraps(inside_grid(examples), 2000, random)
        self._own = [pieces, *([turn(image) for image in originals] for turn in turns)]
        self._given = backgrounds

        sheets = [level for _ in range(4) for level in self.scenery(random)]
        sizes = np.array([level.shape for level in sheets])
        which = random.choice(len(sheets), 10_000, p=sizes.prod(axis=1) / sizes.prod(axis=1).sum())
        self.bank = self.cut(sheets, np.column_stack([which, random.integers(sizes[which])]))

    def scenery(self, random: np.random.Generator) -> list[np.ndarray]:
        """A new sheet that holds no object, at the scales of a search."""
        zoom = random.uniform(1, 2) if random.random() < 0.3 else 1
        if not len(self._given) or random.random() < _OWN_SHARE:
            sheet = mosaic(self._own[random.integers(len(self._own))], round(_SHEET / zoom), random)
        else:
            sheet = mosaic(self._given, round(_SHEET / zoom), random)
            sheet = (sheet, sheet, sheet[::-1], sheet.T, 255 - sheet)[random.integers(5)]
        return pyramid(np.ascontiguousarray(sheet), scale_range(zoom, zoom / 8, self.settings.scale_step))

    def centred(self, which: np.ndarray, random: np.random.Generator) -> np.ndarray:
        jitter = replace(self.settings.jitter, shift=0.5)  # an object lies between the pixels
        return self._varied(self.dressed(self.examples.jittered(which, jitter, random, self.margin), random), random)

    def dressed(self, windows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        return relit(windows, self.settings.lighting, random)

    def __call__(self, which: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        windows, classes = super().__call__(which, random)
        return self._varied(windows, random), classes

    def _varied(self, windows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Some mirrored, and some cut off: there are no edges beyond an image's border, nor among repeated pixels."""
        if self.mirror:
            half = random.random(len(windows)) < 0.5
            windows[half] = mirrored(windows[half])
        for window in (windows[k] for k in np.flatnonzero(random.random(len(windows)) < _CUT_OFF)):
            for view in (window, window[::-1], window.T, window.T[::-1]):
                if (share := random.uniform(-0.2, 0.2)) > 0:
                    depth = self.margin + int(share * (len(view) - 2 * self.margin))
                    view[:depth] = view[depth]
        return windows

    def find_false(self, model: Model) -> None:
        found, scores, gated, random = [], [], 0, self.random
        for _ in progress(range(self.settings.searched // _WINDOWS_A_SHEET + 1), "Finding false detections"):
            levels = self.scenery(random)
            places, named = model.search(levels, [model.cues[random.integers(len(model.cues))]])
            best = np.argsort(-named.scores, kind="stable")[: len(places) // 4 + 1]
            found.append(self.cut(levels, places[best]))
            scores.append(named.scores[best])
            if (gated := gated + len(places)) > self.settings.searched:
                break
        worst = np.argsort(-np.concatenate(scores), kind="stable")[:_FALSE_KEPT]
        self.false = np.concatenate([self.false, np.concatenate(found)[worst]])
