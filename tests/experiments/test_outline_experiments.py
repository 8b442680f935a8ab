"""The experiments on contours, curves and landmarks, at their quick sizes."""

import numpy as np
import pytest

from neuronet.experiments import brain_contours, recovery_outlines
from neuronet.experiments.brain_slices import slices
from neuronet.experiments.catalogue import run
from neuronet.reference.deformable.contour import fit_contour


@pytest.fixture
def found(tmp_path):
    def figures(name, plots):
        report = run(name, quick=True, out=tmp_path)
        assert {path.stem for path in report.folder.glob("*.png")} == plots
        return {name: each["value"] for name, each in report.figures.items()}

    return figures


@pytest.mark.parametrize("model", [recovery_outlines.contour, recovery_outlines.curve, recovery_outlines.graph])
def test_a_deformation_of_three_pixels_is_recovered(model):
    before, after = np.mean([model(np.random.default_rng(seed), 3) for seed in range(3)], axis=0)
    assert before > 0.7 and after < 0.3


@pytest.mark.parametrize("model", [recovery_outlines.contour, recovery_outlines.curve])
def test_each_point_comes_within_a_pixel_of_its_own_place(model):
    before, after = np.mean([model(np.random.default_rng(seed), 3, pointwise=True) for seed in range(4)], axis=0)
    assert before > 1.3 and after < 1


def test_both_models_improve_on_a_detected_e(found):
    figures = found("deformable-e", {"fits"})
    assert figures["contour-dice"] > max(figures["contour-dice-before"], 0.85)
    assert figures["curve-on-ink"] > max(figures["curve-on-ink-before"], 0.9)


def test_ventricles_and_tumours_of_phantoms_are_outlined(found):
    figures = found("brain-contours", {"ventricles", "tumours"})
    assert figures["ventricles-shade"] < min(figures["ventricles-shade-before"], 0.35) and figures["tumours-dice"] > 0.9


def test_roads_are_tracked(found):
    figures = found("curve-tracking", {"roads"})
    assert figures["road-covered"] > 0.9 and figures["median-error"] < 0.3


def test_the_landmarks_of_a_letter_are_matched(found):
    figures = found("graph-landmarks", {"letter"})
    assert figures["letter-error"] < 1 and figures["letter-error-before"] > 10


@pytest.mark.real_data
def test_real_tumours_are_outlined_from_a_seed():
    tuning, _ = brain_contours.tumours(*slices(0))
    scores = [
        brain_contours.dice(fit_contour(image, brain_contours.seed_in(mask)).mask, mask) for image, mask in tuning
    ]
    assert len(scores) == 14 and np.median(scores) > 0.7
