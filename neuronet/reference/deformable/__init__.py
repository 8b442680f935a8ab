"""Deformable models (sections 8.4, 8.5, 12.4 and 12.5): each takes an image, a template and a starting pose."""

from neuronet.reference.deformable.bernoulli import BernoulliFit, BernoulliSettings, fit_bernoulli, train_bernoulli
from neuronet.reference.deformable.choosing import choose_by_fit, fit_costs, learn_templates
from neuronet.reference.deformable.contour import ContourFit, ContourSettings, fit_contour
from neuronet.reference.deformable.curve import CurveFit, CurveSettings, fit_curve
from neuronet.reference.deformable.fit import Fit, Pose
from neuronet.reference.deformable.graph import Graph, GraphFit, GraphSettings, fit_graph, train_graph
from neuronet.reference.deformable.image import ImageFit, ImageSettings, fit_image
from neuronet.reference.deformable.tracing import contour_of, curve_of
from neuronet.reference.deformable.tracking import Track, TrackSettings, track_curve
from neuronet.vision.templates import Template

__all__ = [
    "BernoulliFit",
    "BernoulliSettings",
    "ContourFit",
    "ContourSettings",
    "CurveFit",
    "CurveSettings",
    "Fit",
    "Graph",
    "GraphFit",
    "GraphSettings",
    "ImageFit",
    "ImageSettings",
    "Pose",
    "Template",
    "Track",
    "TrackSettings",
    "choose_by_fit",
    "contour_of",
    "curve_of",
    "fit_bernoulli",
    "fit_contour",
    "fit_costs",
    "fit_curve",
    "fit_graph",
    "fit_image",
    "learn_templates",
    "track_curve",
    "train_bernoulli",
    "train_graph",
]
