"""The assembled network of figures 11.5 and 11.10."""

from neuronet.engine import Network
from neuronet.layers import (
    a_classes,
    c_regions,
    e_edges,
    f_features,
    m_models,
    primed_arrangements,
    q_priming,
    s_detection,
    u_gating,
    w_window,
)
from neuronet.layers.presets import Settings
from neuronet.vision.regions import grid_points


def visual_network(settings: Settings, classes: int, grid: tuple[int, int] | None = None) -> Network:
    """The description, for a reference grid of (rows, columns); by default it is square."""
    grid = grid or (settings.grid, settings.grid)
    model_points, window_points = grid_points(grid, settings.model_stride), grid_points(grid, settings.stride)
    network = e_edges.alone(e_edges.edges(settings))
    c_regions.add(network, settings)
    f_features.add(network, settings)
    a_classes.add(network, settings, classes)
    units = a_classes.units_per_class(settings, classes)
    if settings.complexity:
        regions = c_regions.around(settings)
        m_models.add_taught(network, (*model_points.shape[:2], *primed_arrangements.parts_shape(regions)), units)
        spreads = q_priming.spreads(settings, model_points)
        primed_arrangements.add(network, regions, settings.c_threshold + 1, settings.complexity, spreads)
    else:
        m_models.add(network, settings, model_points, units)
        q_priming.add(network, settings, model_points)
    s_detection.add(network, settings)
    u_gating.add(network, settings, window_points)
    w_window.add(network)
    a_classes.connect(network, settings)
    return network
