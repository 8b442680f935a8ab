"""A search with probes on, and what a model has learned, as `neuronet.view` draws them."""

import numpy as np
from matplotlib.axes import Axes

from neuronet.data.images import ImageSource, load_image
from neuronet.errors import SettingError, require_whole
from neuronet.layers import c_regions
from neuronet.layers.model import Model
from neuronet.view import glyphs
from neuronet.view.activity import Activity
from neuronet.view.style import short, title
from neuronet.vision.regions import grid_points
from neuronet.vision.sparse import Arrangement

_RECORDED = 240, 320  # the most rows and columns; all of F on a large photograph would take gigabytes


def _only(names: tuple[str, ...], name: object, kind: str) -> str:
    if name is None and len(names) > 1:
        raise SettingError(f"this model has {len(names)} classes; choose a {kind}, such as {names[0]!r}")
    return names[0] if name is None else str(name)


def _recalled(model: Model, cue: str) -> tuple[tuple[Arrangement, ...], np.ndarray, tuple[np.ndarray, ...]]:
    """The features that a cue turns on in M, their places, and the regions of their further edges."""
    if not len(model.object_model(cue)):
        return (), np.zeros((0, 2), int), ()
    sparse = model.sparse_model(cue)
    return sparse.features, sparse.points, sparse.regions


def watch(model: Model, image: ImageSource, cue: object = None) -> Activity:
    """Repeat the two steps of the search with probes on, at the scale and the place of its best answer."""
    cue = _only(model.labels, cue, "cue")
    first, whole = model.cued(cue), load_image(image)
    levels = model.scan(whole).levels
    places, named = model.search(levels, [cue])
    best = places[np.argmax(named.scores + (named.labels == cue))] if len(places) else None
    level = levels[0 if best is None else best[0]]

    first.show(level)
    field = first.probe("S", "field")
    # If S is silent, show what A would say of its highest field.
    gated = np.array(np.unravel_index(field[0].argmax(), level.shape)) if best is None else best[1:]
    size = np.minimum(level.shape, _RECORDED)
    corner = np.clip(gated - size // 2, 0, level.shape - size)
    part = tuple(slice(start, start + length) for start, length in zip(corner, size, strict=True))
    s_field, selected = field[(0, *part)], first.active("S")[:, 1:]
    # The silenced copy to show is the best rival: the highest field whose window lies clear of the gated one.
    apart = (abs(np.indices(s_field.shape).T + corner - gated) / model.framing.grid).max(axis=2).T
    rival = np.where(apart >= min(apart.max(), 1), s_field, -1).argmax()
    silenced = corner + np.unravel_index(rival, s_field.shape)

    second = first.fork()
    second.gate("S", [[0, *gated]])
    window = second.probe("W")[0]
    u_gated, u_silenced = (second.probe("U")[0, ..., y, x] for y, x in (gated, silenced))
    second.step()
    second.release("A")

    e, c, f = (first.probe(name)[(0, ..., *part)].reshape(-1, *size) for name in "ECF")
    # With a `complexity`, several units of M prime one map of Q.
    primed = np.unique(first.active("M")[:, : 1 + len(first.network["Q"].shape)], axis=0)
    q, (features, points, regions) = first.probe("Q"), _recalled(model, cue)
    return Activity(
        image=whole,
        detections=model.detect(whole, target=cue),
        classes=model.labels,
        cue=cue,
        pixels=level[part],
        corner=tuple(corner.tolist()),
        e=e,
        c=c,
        f=f,
        pair_regions=c_regions.regions(model.settings),
        a_cued=first.probe("A")[0][model.subsets],
        m=features,
        points=points,
        regions=regions,
        grid=model.framing.grid,
        q=np.array([q[(*unit, *part)] for unit in primed], bool).reshape(-1, *size),
        s_field=s_field,
        tau=model.tau(cue),
        selected=selected[((selected >= corner) & (selected < corner + size)).all(axis=1)],
        gated=tuple(gated.tolist()),
        silenced=tuple(silenced.tolist()),
        u_gated=u_gated,
        u_silenced=u_silenced,
        w=window,
        a_released=second.probe("A")[0][model.subsets],
        named=model.labels[model.vote(second).winners[0]],
    )


def plot_object_model(model: Model, label: object = None, ax: Axes | None = None) -> Axes:
    cue = _only(model.labels, label, "label")
    ax = glyphs.plot_arrangements(*_recalled(model, cue), model.framing.grid, ax)
    return title(glyphs.glyph_legend(ax), f"M: the model of {short(cue)}")


def plot_learned(model: Model, label: object = None, unit: int | None = None, ax: Axes | None = None) -> Axes:
    name = _only(model.labels, label, "label")
    units = model.subsets[model.members(name)].ravel()
    if unit is not None:
        require_whole("unit", unit, 0, len(units) - 1)
        units = units[[unit]]
    synapses = model.simulator().synapses("W", "A", "efficacy")
    efficacies = sum(synapses[each] for each in units) / len(units)
    grid = model.framing.grid
    ax = glyphs.plot_efficacies(np.asarray(efficacies), grid_points(grid, model.settings.stride), grid, ax)
    return title(ax, f"W → A: {'' if unit is None else f'unit {unit} of '}{short(name)}")
