"""What `width.py` times: each feature as a call and as a command, on inputs that no setting was chosen on.

A feature takes a folder and whether its input is to be large, which is ten times the usual size. It makes its input
files in the folder, once, and nothing in it is timed but the calls that it returns.
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import neuronet
from neuronet.tabular import counted

GREEK = ["alpha", "gamma", "zeta", "eta", "kappa", "mu", "xi", "rho", "tau", "chi"]
SEED = 2718


class Case(NamedTuple):
    input: str
    call: Callable[[], object]
    command: tuple[object, ...] = ()
    peer: tuple[str, Callable[[], object]] | None = None


def made(path: Path, make: Callable[[Path], object]) -> Path:
    if not path.exists():
        make(path)
    return path


def symbols(folder: Path, classes: int, examples: int) -> Path:
    def make(path: Path) -> None:
        data = neuronet.make_symbols(examples, GREEK[:classes], SEED)
        np.savez(path, images=data.images, labels=data.labels)

    return made(folder / f"symbols-{classes}-{examples}.npz", make)


def trained(folder: Path, job: str, method: str) -> Path:
    train = getattr(neuronet, f"train_{job}")
    data = symbols(folder, 10 if job == "classifier" else 3, 16)
    return made(folder / f"{job}-{method}.model", lambda path: train(data, method=method).save(path))


def tiled(path: Path, image: Callable[[], np.ndarray], large: bool) -> Path:
    return made(path, lambda _: Image.fromarray(np.tile(image(), (2, 5) if large else 1)).save(path))


def portrait() -> np.ndarray:
    from matplotlib import cbook

    return neuronet.load_image(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))


def photograph(folder: Path, large: bool) -> Path:
    return tiled(folder / f"photograph-{large}.jpg", portrait, large)


def scene(folder: Path, large: bool) -> Path:
    def image() -> np.ndarray:
        data = neuronet.make_symbols(4, GREEK[:3], SEED + 1)
        return neuronet.make_scene(data.images, data.labels, (240, 320), 40, seed=SEED).image

    return tiled(folder / f"scene-{large}.png", image, large)


def size_of(path: Path) -> str:
    with Image.open(path) as image:
        return "{}x{}".format(*image.size)


def train(job: str, method: str, folder: Path, large: bool) -> Case:
    classes, examples = (10, 1000 if large else 16) if job == "classifier" else (3, 320 if large else 16)
    data, learn = symbols(folder, classes, examples), getattr(neuronet, f"train_{job}")
    command = "train", job, data, "--method", method, "-o", folder / "out.model"
    return Case(f"{classes} x {examples} images", lambda: learn(data, method=method), command)


def lines(folder: Path, many: int) -> tuple[Path, Path]:
    def make(path: Path) -> None:
        path.mkdir()
        data, rows = neuronet.make_symbols(many, GREEK, SEED), ["file,x,y,width,height,label"]
        for line, some in enumerate(np.random.default_rng(SEED).permutation(len(data))[: 5 * many].reshape(-1, 5)):
            Image.fromarray(np.hstack(data.images[some][:, :, 2:-2])).save(path / f"{line}.png")
            rows += [f"{line}.png,{28 * k},2,28,28,{label}" for k, label in enumerate(data.labels[some])]
        path.with_suffix(".csv").write_text("\n".join(rows))

    path = made(folder / f"lines-{many}", make)
    return path, path.with_suffix(".csv")


def train_reader(folder: Path, large: bool) -> Case:
    data, truth = lines(folder, many := 400 if large else 20)
    command = "train", "reader", data, "--truth", truth, "-o", folder / "out.model"
    return Case(f"{many} lines", lambda: neuronet.train_reader(data, truth), command)


def read(folder: Path, large: bool) -> Case:
    path = made(folder / "reader.model", lambda path: neuronet.train_reader(*lines(folder, 20)).save(path))
    model, data = neuronet.load(path), lines(folder, 400)[0] if large else lines(folder, 20)[0] / "0.png"
    images = neuronet.load_data(data).images
    return Case(counted(len(images), "line"), lambda: list(map(model.read, images)), ("read", path, data))


def classify(method: str, folder: Path, large: bool) -> Case:
    path, data = trained(folder, "classifier", method), symbols(folder, *((10, 1000) if large else (1, 1)))
    model, images = neuronet.load(path), neuronet.load_data(data).images
    return Case(counted(len(images), "image"), lambda: model.classify(images), ("classify", path, data, "--json"))


def detect(method: str, folder: Path, large: bool) -> Case:
    path, image = trained(folder, "detector", method), scene(folder, large)
    return Case(size_of(image), partial(neuronet.load(path).detect, image), ("detect", path, image))


def detect_faces(folder: Path, large: bool) -> Case:
    from neuronet.experiments import opencv_peer

    image = photograph(folder, large)
    peer = ("OpenCV alt2", partial(opencv_peer.Cascade("alt2").detect, image)) if opencv_peer.installed() else None
    return Case(size_of(image), partial(neuronet.load("faces").detect, image), ("detect", "faces", image), peer)


def detect_batch(folder: Path, large: bool) -> Case:
    def make(path: Path) -> None:
        path.mkdir()
        image = portrait()
        for number in range(many):  # each of another size, as in a real folder
            Image.fromarray(image[number % 40 :, number // 40 :]).save(path / f"{number}.jpg")

    many = 500 if large else 20
    photographs = made(folder / f"photographs-{many}", make)
    call = partial(neuronet.detect, neuronet.load("faces"), photographs)
    return Case(f"{many:,} photographs", call, ("detect", "faces", photographs, "--json"))


def refine(how: str, folder: Path, large: bool) -> Case:
    image, model = photograph(folder, large), neuronet.load("faces")
    return Case(
        size_of(image), partial(neuronet.refine, model, image, how), ("detect", "faces", image, "--refine", how)
    )


def compare(folder: Path, large: bool) -> Case:
    image, model = photograph(folder, large), neuronet.load("faces")
    return Case(size_of(image), partial(neuronet.compare, model, [image]), ("compare", "faces", image, "--json"))


def view(folder: Path, large: bool) -> Case:
    image, model = photograph(folder, large), neuronet.load("faces")
    return Case(size_of(image), partial(neuronet.page, model, image), ("view", "faces", image, "-o", folder / "p.html"))


def fixations(folder: Path, large: bool) -> Case:
    model, image = neuronet.load(trained(folder, "detector", "network")), scene(folder, large)
    return Case(f"4 in {size_of(image)}", partial(model.fixations, image, GREEK[0], 4))


def lesion(folder: Path, large: bool) -> Case:
    model = neuronet.load(trained(folder, "classifier", "network"))
    images = neuronet.load_data(symbols(folder, *((10, 1000) if large else (1, 1)))).images
    return Case(counted(len(images), "image"), lambda: model.lesioned("W", "A", share=0.5).classify(images))


def load(folder: Path, large: bool) -> Case:
    def make(path: Path) -> None:
        neuronet.train_classifier(symbols(folder, 10, 16), all_units=2560, passes=2).save(path)

    path = made(folder / "large.model", make) if large else trained(folder, "classifier", "network")
    return Case(f"{2560 if large else 250:,} units", partial(neuronet.load, path))


def make_symbols(folder: Path, large: bool) -> Case:
    call = partial(neuronet.make_symbols, 320) if large else partial(neuronet.make_symbols, 4, GREEK)
    return Case("293 x 320" if large else "10 x 4", call)


def make_scene(folder: Path, large: bool) -> Case:
    data, shape = neuronet.load_data(symbols(folder, 10, 30 if large else 1)), (960, 1600) if large else (240, 320)
    return Case(f"{len(data)} objects", partial(neuronet.make_scene, data.images, data.labels, shape, 4 * len(data)))


def deformable(model: str, folder: Path, large: bool) -> Case:
    from scipy.ndimage import map_coordinates

    from neuronet.experiments import recovery_outlines as drawn
    from neuronet.reference import deformable

    side, random = 400 if large else 96, np.random.default_rng(SEED)
    shape, outline = (side, side), drawn.blob(random, side / 2, side / 4)
    moved = outline + 2 * np.sin(outline[:, ::-1] * 8 / side)
    if model in ("image", "bernoulli"):
        picture = np.asarray(Image.fromarray(portrait()[40:440, 60:460]).resize(shape))
        grid = np.indices(shape)
        image = map_coordinates(picture, grid + 2 * np.sin(grid[::-1] * 8 / side), order=1, mode="nearest")
        template = picture if model == "image" else deformable.train_bernoulli(picture)
    elif model == "contour":
        image, template = drawn.photographed(drawn.filled(moved, shape), random), outline
    elif model == "graph":
        before, image = (drawn.photographed(drawn.filled(each[::32], shape), random, 4, 1) for each in (outline, moved))
        template = deformable.train_graph(before, outline[::32])
    else:
        image = drawn.photographed(drawn.stroked(moved[:192], shape, 3), random)
        template = outline[:192:2] if model == "curve" else moved[[0, 3]]
    fit = deformable.track_curve if model == "tracker" else getattr(deformable, f"fit_{model}")
    return Case(f"{side}x{side}", partial(fit, image, template), peer=_peer_of(model, image, template))


def _peer_of(model: str, image: np.ndarray, template: np.ndarray) -> tuple[str, Callable[[], object]] | None:
    """With the peer's defaults; `contours.py` and `image_warp.py` compare the errors too."""
    try:
        from skimage.registration import optical_flow_tvl1
        from skimage.segmentation import active_contour
    except ImportError:
        return None
    if model == "image":
        return "TV-L1", partial(optical_flow_tvl1, image, template)
    return ("active_contour", partial(active_contour, image, template[:, ::-1])) if model == "contour" else None


def sweep(folder: Path, large: bool) -> Case:
    seeds, fixed, outs = 20 if large else 2, {"preset": "tuned", "classes": 2}, count()
    command = (
        "sweep",
        "pq-scatter",
        "--quick",
        "--seeds",
        seeds,
        *(f"--set={key}={each}" for key, each in fixed.items()),
    )

    def fresh() -> Path:  # or the sweep would only resume
        return next(path for number in outs if not (path := folder / f"sweep-{number}").exists())

    def call() -> object:
        return neuronet.sweep("pq-scatter", {}, seeds=seeds, out=fresh(), quick=True, **fixed)

    return Case(f"{seeds} runs", call, (*command, "--out", fresh))


_CLASSIFIERS, _DETECTORS = ("network", "trees", "hmax", "fragments"), ("network", "counting", "fragments")
_MODELS = ("contour", "curve", "image", "bernoulli")
FEATURES: dict[str, Callable[[Path, bool], Case]] = {
    **{f"train classifier {method}": partial(train, "classifier", method) for method in _CLASSIFIERS},
    **{f"train detector {method}": partial(train, "detector", method) for method in _DETECTORS},
    "train reader": train_reader,
    **{f"classify {method}": partial(classify, method) for method in _CLASSIFIERS},
    **{f"detect {method}": partial(detect, method) for method in _DETECTORS},
    "detect faces": detect_faces,
    "detect a batch": detect_batch,
    **{f"refine {how}": partial(refine, how) for how in _MODELS},
    **{f"fit {model}": partial(deformable, model) for model in (*_MODELS, "tracker", "graph")},
    **{each.__name__.replace("_", " "): each for each in (read, compare, view, fixations, lesion, load)},
    **{each.__name__.replace("_", " "): each for each in (make_symbols, make_scene, sweep)},
}
