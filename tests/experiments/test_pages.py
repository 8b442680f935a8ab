"""The page, driven in a browser and held to the simulator."""

import re
import shutil

import numpy as np
import pytest
from PIL import Image

import neuronet
from neuronet.engine import (
    Converge,
    Hebbian,
    Input,
    Maps,
    Module,
    Network,
    Phase,
    Ramp,
    Random,
    Regions,
    Simulator,
    Window,
)
from neuronet.errors import DataError, SettingError
from neuronet.experiments.cli import main
from neuronet.view.page import Training
from neuronet.vision.regions import box

NAMES = {"beta": "</script><!--", "4": "<b>$x_1$", "psi": "\"'&amp;${title}"}
CUES = list(NAMES.values())
TITLE = "</title><b>$x_1$"


class Tab:
    def __init__(self, browser, path):
        self.page, self.faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
        self.page.set_default_timeout(15_000)
        self.page.on("console", lambda message: self.faults.append(message.text))
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("request", lambda request: request.url == path.as_uri() or self.faults.append(request.url))
        self.page.goto(path.as_uri())
        self.settle()

    def do(self, action, *arguments):
        getattr(self.page, action)(*arguments)
        self.settle()

    def settle(self):
        self.page.evaluate("drawing")

    def text(self, selector):
        return self.page.inner_text(selector)

    def click_at(self, x, y):
        """Click the middle of a unit of the open layer, which fits the stage."""
        stage = self.page.locator("#stage").bounding_box()
        width, height = self.page.evaluate("[stage.picture.canvas.width, stage.picture.canvas.height]")
        size = min(stage["width"] / width, stage["height"] / height)
        left, top = stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2
        self.page.mouse.click(left + (x + 0.5 - width / 2) * size, top + (y + 0.5 - height / 2) * size)
        self.settle()

    def agrees_with(self, simulator):
        """Compare the chosen unit's output, field and afferents with the simulator's, and return its layer."""
        name, index, x, y = re.fullmatch(r"(.+?)(?:\[(.*)\])?(?: x=(\d+) y=(\d+))?", self.text("#unit-name")).groups()
        unit = (0, *map(int, index.split(",") if index else ()), *((int(y), int(x)) if x else ()))
        assert self.text("#unit-output") == ("on" if simulator.probe(name)[unit] else "off")
        if not isinstance(simulator.network[name], Input):
            field = simulator.probe(name, "field")[unit]
            assert float(self.text("#unit-field")) == pytest.approx(field)
            threshold = np.broadcast_to(simulator.network[name].threshold, simulator.network[name].shape)
            assert float(self.text("#unit-threshold")) == threshold[unit[1 : 1 + threshold.ndim]]
            listed = self.page.evaluate(
                "Promise.all(layers.get(state.unit.layer).links.map(link => afferents(link, state.unit)))"
                ".then(all => all.map(({found}) => [found.length, found.reduce((sum, one) => sum + one.efficacy, 0)]))"
            )
            assert sum(total for _, total in listed) == pytest.approx(field)
            for (count, _), heading in zip(listed, self.page.locator(".afferents h3").all_inner_texts(), strict=True):
                assert f": {count} on" in heading or not count
        return name

    def follow(self, simulator, *route):
        for layer in route:
            self.do("press", f".afferents:has(h3:text-matches('^From {layer},')) button >> nth=0", "Enter")
            assert self.agrees_with(simulator) == layer
            assert self.text("#unit-output") == "on"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="the page's tests need the playwright package")
    if not (program := shutil.which("chromium")):
        pytest.skip("the page's tests need chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def opened(browser, tmp_path):
    tabs = []

    def open_page(page):
        page.save(tmp_path / "page.html")
        tabs.append(Tab(browser, tmp_path / "page.html"))
        return tabs[-1]

    yield open_page
    for tab in tabs:
        tab.page.close()
        assert tab.faults == []


@pytest.fixture(scope="module")
def examples():
    data = neuronet.make_symbols(12, list(NAMES), seed=0)
    return data.images, [NAMES[label] for label in data.labels]


@pytest.fixture(scope="module")
def model(examples):
    return neuronet.train_detector(*examples, passes=8, rounds=0, model_examples=32, all_units=24)


@pytest.fixture(scope="module")
def scene():
    return neuronet.make_scene(neuronet.make_symbols(1, list(NAMES), seed=1).images, CUES, (80, 110), 0).image


@pytest.fixture(scope="module")
def page(model, scene):
    return neuronet.page(model, scene, cues=CUES, scales=2, places=3, title=TITLE)


def searching(tab, model, image, cue):
    """A simulator at the scale that the page shows."""
    shape = tuple(tab.page.evaluate("[view().image.rows, view().image.columns]"))
    simulator = model.cued(cue)
    simulator.show(next(level for level in model.scan(image).levels if level.shape == shape))
    return simulator


def test_a_detection_is_followed_back_to_pixels_and_to_the_cue(opened, page, model, scene):
    tab = opened(page)
    simulator = searching(tab, model, scene, CUES[0])
    assert tab.agrees_with(simulator) == "S" and tab.text("#unit-output") == "on"
    tab.follow(simulator, "Q", "F", "E")
    x, y = map(int, re.findall(r"=(\d+)", tab.text("#unit-name")))
    tab.do("click", "#unit p button")
    assert tab.text("#layer-name") == "The image"
    assert int(tab.text("#unit td.centre")) == simulator._run.images[0, y, x]
    tab.do("click", "#trail button >> nth=1")
    tab.follow(simulator, "M")
    assert tab.text(".afferents h3") == f"From A: {model.subsets.shape[1]} on"


def test_the_cue_the_scale_and_the_threshold_change_s(opened, page, model, scene):
    tab = opened(page)
    tab.do("select_option", "#cue", "1")
    tab.do("select_option", "#view", "1")
    simulator, counts = searching(tab, model, scene, CUES[1]), []
    for x, y in ((3, 2), (40, 30)):
        tab.click_at(x, y)
        tab.do("fill", "#step", "1")  # the click may have gated
        assert tab.agrees_with(simulator) == "S"
    image = simulator._run.images
    for threshold in (0, 25, 64):
        tab.do("fill", "#threshold", str(threshold))
        simulator.set_threshold("S", threshold)
        simulator.clamp("A", model.cue(CUES[1]))
        simulator.show(image)
        on = tab.page.evaluate("placesIn(recordOf('S').box).filter(([r, c]) => outputOf(recordOf('S'), 0, r, c))")
        assert on == simulator.active("S")[:, 1:].tolist()
        assert tab.text("[data-layer=S] span >> nth=0") == f"{len(on)} on"
        assert tab.text("[data-layer=W] span >> nth=0") == "not recorded"
        counts.append(len(on))
    assert counts[0] > counts[1] > counts[2]


def test_a_click_gates_and_a_votes(opened, page, model, scene):
    tab = opened(page)
    row, column = tab.page.evaluate("view().places[2].at")
    tab.click_at(column, row)
    assert f"x={column} y={row}" in tab.text("#gated h3 >> nth=0")
    for panel, places in (("ungated", None), ("gated", [[0, row, column]])):
        simulator = searching(tab, model, scene, CUES[0])
        simulator.gate("S", places) if places else simulator.clamp("S", np.zeros(simulator.probe("S").shape[1:]))
        simulator.step()
        simulator.release("A")
        votes = dict(zip(model.labels, map(str, model.vote(simulator).units[0]), strict=True))
        shown = (tab.page.locator(f"#{panel} .vote {tag}").all_inner_texts() for tag in ("span", "b"))
        assert dict(zip(*shown, strict=True)) == votes
    tab.do("click", "[data-layer=A]")
    tab.do("press", "#stage", "n")
    assert tab.agrees_with(simulator) == "A"
    tab.follow(simulator, "W", "U", "F")
    assert "Step 3" in tab.text("#caption")


def test_the_keyboard_is_enough(opened, page):
    tab = opened(page)
    x, y = map(int, re.findall(r"=(\d+)", tab.text("#unit-name")))
    for key in ("ArrowRight", "+", "ArrowUp"):
        tab.do("press", "#stage", key)
    assert tab.text("#unit-name") == f"S x={x + 1} y={y - 1}" and tab.page.evaluate("stage.zoom") == 1.5
    tab.do("press", "#stage", "Enter")
    assert "Step 4" in tab.text("#caption")
    tab.do("press", "#step", "Home")
    assert tab.text("[data-layer=M] span >> nth=0") == "0 on"
    for name in ("F", "M", "pool", "U"):
        tab.do("press", f"[data-layer={name}]", "Enter")
        tab.do("press", "#stage", "ArrowDown")
        assert tab.text("#unit-name").startswith(name)
    assert not tab.text("#changes").startswith("0 synapses rose")
    tab.do("press", "#presentation", "Home")
    assert tab.text("#changes") == "0 synapses rose and 0 fell."


def test_names_stay_text_in_a_file_and_in_a_notebook(opened, page):
    tab = opened(page)
    assert tab.text("h1") == tab.page.title() == TITLE
    assert tab.page.locator("#cue option").all_inner_texts() == CUES
    assert CUES[0] in tab.text("#caption")
    tab.page.goto("about:blank")
    tab.page.set_content(page._repr_html_())
    inner = tab.page.frame_locator("iframe[sandbox=allow-scripts]")
    assert inner.locator("#unit-output").inner_text() == "on" and inner.locator("h1").inner_text() == TITLE


def test_a_users_network(opened):
    network, image = Network(), np.random.default_rng(0).integers(0, 256, (20, 30), np.uint8)
    network.add("<b>", Input(lambda pixels: pixels > 127))
    network.add("crowded", Maps(2, threshold=np.array([4, 0])))
    network.add("centre", Module(4))
    network.add("alarm", Module(2, threshold=1.5))
    network.add("memory", Module(3))
    network.connect("<b>", "crowded", Regions([0, 0], [box(3), box(2)]))
    network.connect("crowded", "centre", Window([[0, 0], [-9, 3]], box(3)))
    network.connect("crowded", "alarm", Converge(), efficacy=0.1, delayed=True)
    network.connect("centre", "memory", Random(), efficacy=0.5, rule=Hebbian(transfer=Ramp(0, 4), top=4))
    simulator = Simulator(network)
    simulator.show(image)
    simulator.clamp("memory", [1, 0, 1])
    training = Training(simulator, "centre", "memory")
    simulator.learn("centre", "memory")
    training.note("<i>first", image)
    simulator.reset()

    tab = opened(neuronet.page(simulator, image, training=[training]))
    simulator.show(image)
    assert tab.text("#changes") == f"{len(simulator.active('centre'))} synapses rose and 0 fell."
    assert "<i>first" in tab.text("#synapses")
    tab.click_at(0, 0)
    assert tab.agrees_with(simulator) == "memory"
    tab.do("click", ".afferents button >> nth=-1")
    assert tab.agrees_with(simulator) == "centre"
    tab.follow(simulator, "crowded", "<b>")
    tab.do("click", "[data-layer=alarm]")
    tab.do("fill", "#step", "1")
    tab.click_at(1, 0)
    simulator.step()
    assert tab.agrees_with(simulator) == "alarm" and tab.text("#unit-output") == "on"


def test_primed_arrangements(opened):
    faces, image = neuronet.load("faces"), np.random.default_rng(0).integers(0, 256, (40, 44), np.uint8)
    tab = opened(neuronet.page(faces, image, scales=1, places=1))
    simulator = searching(tab, faces, image, "face")
    assert tab.agrees_with(simulator) == "S"
    tab.follow(simulator, "Q", "Fz", "Cz", "E")


def test_a_classifier(opened, examples):
    classifier, image = neuronet.train_classifier(*examples, passes=5, all_units=24), examples[0][0]
    tab = opened(neuronet.page(classifier, image, places=2))
    assert tab.text("#gated .vote span >> nth=0") == classifier.classify(image).labels[0] == examples[1][0]
    assert not tab.page.is_visible("#cue") and not tab.page.is_visible("#threshold")


def test_a_counting_detector(opened, model, scene):
    counting = neuronet.converted(model, "counting")
    tab = opened(neuronet.page(counting, scene, cues=CUES[1], scales=1))
    simulator = searching(tab, neuronet.converted(counting, "network"), scene, CUES[1])
    tab.follow(simulator, "Q", "Fz", "Cz", "E")
    assert not tab.page.is_visible("#gating")


def test_24_megapixels_give_a_small_page_of_the_object(opened, model, scene):
    image = np.full((4000, 6000), scene[0, 0])
    image[3000:3080, 5000:5110] = scene
    page = neuronet.page(model, image, cues=CUES[0], scales=1, places=1)
    tab = opened(page)
    assert len(page.html) < 2e6 and tab.text("#gated .vote span >> nth=0") == CUES[0]
    x, y = map(int, re.findall(r"=(\d+)", tab.text("#view option >> nth=0")))
    assert 4800 < x < 5110 and 2800 < y < 3080


def test_only_a_page_is_replaced(page, tmp_path):
    page.save(tmp_path / "page.html")
    page.save(tmp_path / "page.html")
    (tmp_path / "mine.html").write_text("<!doctype html>")
    with pytest.raises(DataError, match="not a page of neuronet"):
        page.save(tmp_path / "mine.html")
    assert (tmp_path / "mine.html").read_text() == "<!doctype html>"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ([], "Saved the page"),
        (["--cue", "zeta"], "unknown class 'zeta'"),
        (["--region", "1,2,x"], "four whole numbers"),
        (["--region", "100,0,50,50"], "outside the image, which is 110x80"),
        (["--places", "0"], "places must be"),
        (["-o", "scene.png"], "not a page of neuronet"),
    ],
)
def test_the_command(model, scene, options, said, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model.save("a.model")
    Image.fromarray(scene).save("scene.png")
    with pytest.raises(SystemExit) as end:
        main(["view", "a.model", "scene.png", "--scales", "1", *options])
    (line,) = capsys.readouterr().err.splitlines()
    assert said in line and end.value.code == bool(options)
    assert (tmp_path / "page.html").exists() != bool(options)


def test_trees_have_no_page(examples):
    trees = neuronet.train_classifier(*examples, method="trees", trees=2)
    with pytest.raises(SettingError, match="no network to view"):
        neuronet.page(trees, examples[0][0])


def test_a_script_shows_each_image_and_its_time_course(opened):
    network, bright = Network(), np.full((6, 8), 255, np.uint8)
    network.add("bright", Input(lambda image: image > 127))
    network.add("late", Module(threshold=20))
    network.connect("bright", "late", Converge(), delayed=True)
    (simulator := Simulator(network)).lesion("bright", share=0.25)
    script, curves = [Phase(TITLE, 2), Phase("light", 2, bright)], {TITLE: lambda each: each.probe("late", "field")[0]}
    tab = opened(neuronet.page(simulator, script=script, curves=curves))
    assert tab.text("#readings") == f"{TITLE}: 0" and TITLE in tab.page.text_content("#curves svg")
    tab.do("click", "#curves rect >> nth=3")
    tab.click_at(0, 0)
    simulator.show(bright)
    simulator.step()
    assert tab.agrees_with(simulator) == "late" and 20 < simulator.probe("late", "field")[0] < 48
    assert tab.text("#readings") == f"{TITLE}: {simulator.probe('late', 'field')[0]}"
    assert tab.page.evaluate("arrays.get(shownImage().pixels)[0]") == 255
