import io
from dataclasses import replace

import numpy as np
from PIL import Image, ImageColor

from neuronet.view.detections import CAPTIONED, draw_detections, plot_detections
from neuronet.view.style import ORANGE, SKY, figure
from neuronet.vision.detections import Detection

IMAGE = np.full((90, 140), 40, np.uint8)


def found(label="seven", score=0.75, x=50.0, y=40.0, width=30.0, height=20.0):
    return Detection(label, score, x, y, width, height, ())


def test_a_drawn_box_lies_on_the_outer_pixels_of_the_detection():
    pixels = np.asarray(draw_detections(IMAGE, [found()]))
    assert pixels.shape == (90, 140, 3)
    orange = (pixels == ImageColor.getrgb(ORANGE)).all(axis=2)
    assert orange[40:60, [50, 79]].all() and orange[[40, 59], 50:80].all()
    assert not orange[41:59, 51:79].any() and not orange[60:].any() and not orange[:, :50].any()
    assert orange[:40].any()  # the caption


def test_without_detections_the_picture_is_the_image():
    assert (np.asarray(draw_detections(IMAGE, [])) == 40).all()


def test_anchors_are_marked():
    anchors = (58, 45), (72, 45), (65, 55)
    picture = draw_detections(IMAGE, [replace(found(), anchors=anchors)])
    assert {picture.getpixel(point) for point in anchors} == {ImageColor.getrgb(SKY)}


def test_a_photograph_keeps_its_colours_and_is_turned_as_the_detector_saw_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # a quarter turn
    Image.new("RGB", (14, 9), (200, 30, 60)).save(tmp_path / "red.png", exif=exif)
    picture = draw_detections(tmp_path / "red.png", [])
    assert (picture.size, picture.getpixel((0, 0))) == ((9, 14), (200, 30, 60))


def test_a_deep_image_is_not_clipped(tmp_path):
    Image.fromarray(IMAGE * np.uint16(257)).save(tmp_path / "deep.png")
    assert draw_detections(tmp_path / "deep.png", []).getpixel((0, 0)) == (40, 40, 40)


def test_boxes_may_be_tiny_or_reach_beyond_the_image():
    boxes = [found(x=-10, y=-10), found(x=130, y=80), found(width=0.2, height=0.2, label="two\nlines")]
    assert draw_detections(IMAGE, boxes).getpixel((19, 9)) != (40, 40, 40)
    assert draw_detections(IMAGE[:1, :1], boxes).size == (1, 1)


def test_a_plot_has_a_box_for_each_detection_and_keeps_the_image_s_limits():
    ax = figure(3, 2).subplots()
    assert plot_detections(IMAGE, [found(), found(x=130)], ax) is ax
    assert [patch.get_bbox().bounds for patch in ax.patches] == [(49.5, 39.5, 30, 20), (129.5, 39.5, 30, 20)]
    assert (ax.get_xlim(), ax.get_ylim()) == ((-0.5, 139.5), (89.5, -0.5))


def test_labels_are_text_and_not_mathematics():
    plot = figure(3, 2)
    ax = plot_detections(IMAGE, [found(r"$\nosuch{$")], plot.subplots())
    plot.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.texts] == [r"$\nosuch{$ 0.75"]


def test_only_the_best_of_very_many_get_captions():
    ax = plot_detections(IMAGE, [found(score=k / 100) for k in range(100, 0, -1)], figure(3, 2).subplots())
    assert (len(ax.patches), len(ax.texts), ax.texts[-1].get_text()) == (100, CAPTIONED, "seven 1.00")
