"""The command line. Most imports are lazy, so that `--help` and `list` are quick."""

import sys
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import neuronet
from neuronet.errors import NeuronetError, SettingError
from neuronet.experiments import cli_output as output
from neuronet.experiments.cli_experiments import add_commands
from neuronet.experiments.cli_options import (
    Changes,
    Data,
    Folder,
    Images,
    Json,
    ModelIn,
    ModelOut,
    Preset,
    Seed,
    Target,
    changes_of,
)
lazy from neuronet.data.files import check_writable
lazy from neuronet.experiments.batches import over_images
lazy from neuronet.experiments.cli_files import check_model_path, save_drawings, save_new_figure
lazy from neuronet.experiments.methods import check_settings
lazy from neuronet.experiments.refinement import Refiner
lazy from neuronet.reference.scenes import Reading
lazy from neuronet.settings import changed
lazy from neuronet.view.page import check_page_path

# No rich markup: it would take longer to import than all the rest, and read brackets in a file name as a style.
app = typer.Typer(
    help="Simulate the visual network in chapter 11 of Amit's 2D Object Detection and Recognition.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
train = typer.Typer(help="Learn a classifier, a detector or a reader, and save it.", no_args_is_help=True)
app.add_typer(train, name="train")


def _train(
    job: str, data: list[str], out: str, method: str, preset: str, texts: list[str] | None, seed: int, **more: Any
) -> None:
    changes = changes_of(texts, ["method", "out", "preset", "seed", *more])
    checkpoint = Path(f"{out}.checkpoint")
    check_settings(method, preset, job, changes)  # refuses `data` and `labels`, which would pass for arguments below
    check_model_path(out, [*data, *(more.get("background") or [])])
    if method != "counting":
        more["checkpoint"] = checkpoint
        if checkpoint.is_file():
            output.tell(f"Looking for progress in {checkpoint}")
    model = getattr(neuronet, f"train_{job}")(data, method=method, preset=preset, seed=seed, **more, **changes)
    model.save(out)
    if method != "counting":
        checkpoint.unlink(missing_ok=True)
    output.tell(f"Saved a {job} of {output.counted(len(model.labels), 'class', 'classes')} as {out}")


@train.command()
def classifier(
    data: Data,
    out: ModelOut,
    method: Annotated[str, Option(metavar="NAME", help="network, trees, hmax or fragments.")] = "network",
    preset: Preset = "tuned",
    changes: Changes = None,
    seed: Seed = 0,
) -> None:
    """Learn to name isolated objects."""
    _train("classifier", data, out, method, preset, changes, seed)


@train.command()
def detector(
    data: Data,
    out: ModelOut,
    method: Annotated[str, Option(metavar="NAME", help="network, counting or fragments.")] = "network",
    background: Annotated[
        list[str] | None, Option(metavar="DATA", help="Images that hold none of the objects. May be repeated.")
    ] = None,
    preset: Preset = "tuned",
    changes: Changes = None,
    seed: Seed = 0,
) -> None:
    """Learn to find objects in scenes and to name them.

    DATA holds centred crops, or whole images with an anchors.csv.
    """
    _train("detector", data, out, method, preset, changes, seed, background=background or None)


@train.command()
def reader(
    data: Data,
    out: ModelOut,
    truth: Annotated[str, Option(metavar="FILE", help="The box and label of every symbol: a CSV, or COCO JSON.")],
    changes: Changes = None,
    seed: Seed = 0,
) -> None:
    """Learn to read strings, such as amounts.

    DATA holds images that are each cropped to one line.
    """
    settings = changes_of(changes, ["out", "seed", "truth"])
    changed(Reading(), settings)  # refuses `data`, which would pass for an argument below
    check_model_path(out, [*data, truth])
    model = neuronet.train_reader(data, truth, seed=seed, **settings)
    model.save(out)
    output.tell(f"Saved a reader of {output.counted(len(model.labels), 'class', 'classes')} as {out}")


@app.command()
def demo(out: Folder = "neuronet-demo") -> None:
    """Learn some symbols, find one in a scene, and plot each layer."""
    neuronet.demo(out)


@app.command()
def classify(model: ModelIn, data: Data, as_json: Json = False) -> None:
    """Name the object in each image.

    Of data with a training and a test part, this reads the test part.
    """
    learned = neuronet.load(model)
    if not hasattr(learned, "classify"):
        kind, command = ("reader", "read") if hasattr(learned, "read") else ("counting detector", "detect")
        raise SettingError(f"{model} is a {kind}, which cannot classify; use `neuronet {command}`")
    images = neuronet.load_data(data, part="test")
    if images.labels is not None and (strange := sorted(set(images.labels.tolist()) - set(learned.labels))):
        more = f" and {len(strange) - 5} more" if len(strange) > 5 else ""
        warnings.warn(f"{model} has no class {', '.join(strange[:5])}{more}; these count as errors", stacklevel=1)
    output.predictions(images, learned.classify(images.images), as_json)


@app.command()
def detect(
    model: ModelIn,
    images: Images,
    target: Target = None,
    threshold: Annotated[float | None, Option(metavar="T", help="The least score; -inf keeps every candidate.")] = None,
    draw: Annotated[str | None, Option(metavar="DIR", help="Save each image with its detections drawn in.")] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="network or counting. The default is the one that learned the model.")
    ] = None,
    refine: Annotated[
        str | None, Option(metavar="NAME", help="Fit a model at each detection: contour, curve, image or bernoulli.")
    ] = None,
    template: Annotated[
        str | None,
        Option(metavar="FILE", help="What --refine fits: a picture, or a CSV of x,y. By default, the model's own."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Find and name the objects in scenes."""
    if template is not None and refine is None:
        raise SettingError("--template is what --refine fits; add --refine contour, curve, image or bernoulli")
    refiner = None
    if refine is not None:
        refiner = Refiner(model, refine, template)
    detector = neuronet.load(model) if refiner is None else refiner.model
    if method is not None:
        detector = neuronet.converted(detector, method, target)
    if draw is not None:
        check_writable(Path(draw, ".detections.png"))

    def searched(name: str, image: Any) -> tuple[str, list[Any]]:
        some = [replace(each, file=name) for each in detector.detect(image, threshold, target)]
        return name, some if refiner is None else [each.without_image() for each in refiner(image, some)]

    names, found = zip(*over_images(searched, images, "Detecting"), strict=True)
    if draw is not None:  # only now, so that a broken image among the inputs leaves nothing written
        save_drawings(Path(draw), images, found, keep=[model, template or model, *images, *names])
        output.tell(f"Saved {output.counted(len(names), 'drawing', 'drawings')} in {draw}")
    output.detections(sorted((each for some in found for each in some), key=lambda each: -each.score), as_json)


@app.command()
def read(
    model: Annotated[str, Argument(metavar="MODEL", help="A model file from `train reader`.")],
    images: Images,
    length: Annotated[int | None, Option(metavar="N", help="The number of symbols, if it is known.")] = None,
    as_json: Json = False,
) -> None:
    """Read the string in each image of one line."""
    learned = neuronet.load(model)
    if not hasattr(learned, "read"):
        raise SettingError(f"{model} cannot read strings; make a model that can with `neuronet train reader`")
    found = over_images(lambda name, image: replace(learned.read(image, length), file=name), images, "Reading")
    output.strings(found, as_json)


@app.command()
def compare(
    model: ModelIn,
    images: Images,
    against: Annotated[
        list[str] | None, Option(metavar="MODEL", help="Another detector, or opencv:alt2. May be repeated.")
    ] = None,
    truth: Annotated[str | None, Option(metavar="FILE", help="A CSV of boxes or anchors, or COCO JSON.")] = None,
    target: Target = None,
    out: Annotated[
        str | None, Option(metavar="DIR", help="Where to save the figure: by default runs, or with --json nowhere.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run one model by the network and by the counting detector.

    Says whether their count maps and candidate centres are identical, then scores and times each detector.
    """

    folder = "runs" if out is None and not as_json else out
    if folder is not None:
        check_writable(Path(folder, ".comparison.png"))
    result = neuronet.compare(model, images, against or [], truth, target=target)
    if folder is not None:
        output.tell(f"Saved the figure as {save_new_figure(result.plot(), folder, 'comparison')}")
    output.comparison(result.as_json(), as_json)


@app.command()
def view(
    model: ModelIn,
    image: Annotated[str, Argument(metavar="IMAGE", help="An image file.")],
    out: Annotated[str, Option("--out", "-o", metavar="PAGE", help="The HTML file to write.")] = "page.html",
    cue: Annotated[list[str] | None, Option(metavar="CLASS", help="A class to record. May be repeated.")] = None,
    region: Annotated[str | None, Option(metavar="X,Y,WIDTH,HEIGHT", help="Use only this part of the image.")] = None,
    scales: Annotated[int, Option(metavar="N", help="The most scales or windows to record.")] = 4,
    places: Annotated[int, Option(metavar="N", help="The most places that can be gated at the first scale.")] = 12,
    examples: Annotated[str | None, Option(metavar="DATA", help="Labelled images for the recorded training.")] = None,
) -> None:
    """Write an interactive page of the network at work on an image."""
    try:
        box = None if region is None else [int(each) for each in region.split(",")]
    except ValueError:
        raise SettingError(f"--region must be four whole numbers, X,Y,WIDTH,HEIGHT, not {region!r}") from None
    check_page_path(out)
    neuronet.page(model, image, cues=cue or (), region=box, scales=scales, places=places, examples=examples).save(out)
    output.tell(f"Saved the page as {out}; open it in a browser")


add_commands(app)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit. typer itself ends quietly on Ctrl-C and on a closed pipe."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: output.tell(f"warning: {message}")
        try:
            app(arguments, prog_name="neuronet")
        except (NeuronetError, OSError, MemoryError) as error:
            output.tell(f"error: {str(error) or 'out of memory'}")
            sys.exit(1)
