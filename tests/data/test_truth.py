import json
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuronet.data.truth import load_truth
from neuronet.errors import DataError

BOXES = "file,x,y,width,height,label\na.png,1.5,2,30,40,cat\nb.png,5,6,7,8,7\na.png,-3,0,9,9,cat\n"
READ = [([[1.5, 2, 30, 40], [-3, 0, 9, 9]], ("cat", "cat")), ([[5, 6, 7, 8]], ("7",))]
ANCHORS = "a.png,1,2,9,2,5,8\na.png,11,2,19,2,15,8\n"
COCO = {
    "images": [{"id": 4, "file_name": "b.png"}, {"id": 9, "file_name": "a.png"}, {"id": 1, "file_name": "c.png"}],
    "categories": [{"id": 0, "name": "cat"}, {"id": 1, "name": "7"}],
    "annotations": [
        {"image_id": 9, "category_id": 0, "bbox": [1.5, 2, 30, 40]},
        {"image_id": 4, "category_id": 1, "bbox": [5, 6, 7, 8], "iscrowd": 0},
        {"image_id": 4, "category_id": 0, "bbox": [0, 0, 99, 99], "iscrowd": 1},
        {"image_id": 9, "category_id": 0, "bbox": [-3, 0, 9, 9]},
    ],
}

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, images=("a.png", "b.png"), name="truth.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return [(truth.places.tolist(), truth.labels) for truth in load_truth(name, images)]

    return read


def reordered(text, order):
    return "".join(",".join(line.split(",")[index] for index in order) + "\n" for line in text.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        BOXES,
        BOXES.split("\n", 1)[1],
        "\ufeffBoxes, drawn in May\r\n\r\n" + BOXES.replace("\n", ",,\r\n") + "# the end\r\n",
        BOXES.replace(",", ";").replace("1.5", "1,5"),
        BOXES.replace(",", "\t").replace("a.png", ".\\a.png"),
        BOXES.replace("file,x,y,width,height,label", "Image Name, Left (px), Top (px), bbox_w, bbox_h, Class"),
        reordered(BOXES, [5, 4, 3, 2, 1, 0]),
        "".join(f"{number or ''},{line}\n" for number, line in enumerate(BOXES.splitlines())),
        "filename,width,height,class,xmin,ymin,xmax,ymax\n"
        "a.png,640,480,cat,1.5,2,31.5,42\nb.png,640,480,7,5,6,12,14\na.png,640,480,cat,-3,0,6,9\n",
    ],
)
def test_boxes_as_people_save_them(read, text):
    assert read(text) == READ


def test_labels_are_optional(read):
    assert read(reordered(BOXES, range(5))) == [(boxes, None) for boxes, _ in READ]


@pytest.mark.parametrize(
    "text",
    [
        ANCHORS,
        "name,lx,ly,rx,ry,mx,my\n" + ANCHORS,
        reordered("file,x1,y1,x2,y2,x3,y3\n" + ANCHORS, [0, 2, 1, 4, 3, 6, 5]),
        reordered("file,left_x,left_y,right_x,right_y,mouth_x,mouth_y\n" + ANCHORS, [6, 5, 4, 3, 2, 1, 0]),
    ],
)
def test_an_image_may_have_several_sets_of_anchors(read, text):
    assert read(text, ["a.png"]) == [([[[1, 2], [9, 2], [5, 8]], [[11, 2], [19, 2], [15, 8]]], None)]


def test_coco(read):
    assert read(json.dumps(COCO), ["x/a.png", "x/b.png", "x/c.png"], "truth.JSON") == [*READ, ([], None)]


def test_an_image_that_is_not_named_gets_a_warning_and_one_named_alone_does_not(read):
    with pytest.warns(UserWarning, match=r"hold no object: d\.png$"):
        assert read(BOXES + "c.png\n", ["c.png", "d.png", "b.png"]) == [([], None), ([], None), READ[1]]


def test_names_are_paths_from_the_file_or_else_ends_of_paths(read):
    text = "s1/1.png,1,0,9,9\ns2/1.png,2,0,9,9\nC:\\old\\s3\\1.png,3,0,9,9\nelsewhere/2.png,4,0,9,9\n"
    images = ["new/s3/1.png", "./s2/1.png", "new/s1/1.png", "2.png", "s2/1.png"]
    assert [boxes[0][0] for boxes, _ in read(text, images)] == [3, 2, 1, 4, 2]


def test_a_name_that_leads_to_another_picture_is_not_borrowed(read, tmp_path):
    for folder, content in {"train": "one", "copy": "one", "test": "another"}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "1.png").write_text(content)
    assert read("train/1.png,1,2,3,4", ["copy/1.png"]) == [([[1, 2, 3, 4]], None)]
    with pytest.raises(DataError, match="names none of the images"):
        read("train/1.png,1,2,3,4", ["test/1.png"])


@pytest.mark.parametrize(
    ("text", "images", "message"),
    [
        (BOXES, ["x/a.png", "y/a.png"], r"'a\.png' could be .*x/a\.png or .*y/a\.png"),
        ("x/a.png,1,2,3,4\ny/a.png,1,2,3,4", ["z/a.png"], r"z/a\.png could be 'x/a\.png' or 'y/a\.png'"),
        (BOXES, ["a.jpg"], r"names none of the images: it has 'a\.png', and they have 'a\.jpg'"),
        (BOXES.replace("30", "wide"), [], "line 2: 'wide' is not a number"),
        (BOXES.replace("30", "nan"), [], "line 2: 'nan' is not a number"),
        (BOXES.replace("30", "-30"), [], "line 2: the width and height .* above 0"),
        (BOXES.replace("1.5", "1,5"), [], "line 2: more cells than the header"),
        (BOXES.replace("30", '"1,030"'), [], r"line 2: is 1,030 1030 or 1\.03"),
        (BOXES.replace("b.png", ""), [], "line 3: the name of the image is missing"),
        (BOXES.replace("8,7", "8,"), [], "line 3: either every object has a label"),
        (BOXES.replace("x,y", "cx,cy"), [], "line 1: expected the columns"),
        (BOXES.splitlines()[0], [], "no rows"),
        (ANCHORS + "b.png,1,2,3,4", [], "line 3: boxes .* cannot be mixed"),
        (ANCHORS + "b.png,1,2,3", [], "line 3: expected file"),
        (ANCHORS.replace("15,8", "15,2"), [], "line 2: the three anchors lie on one line"),
    ],
)
def test_bad_tables(read, text, images, message):
    with pytest.raises(DataError, match=f"truth.csv.*{message}"):
        read(text, images)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"annotations"', '"notes"', "not COCO JSON"),
        ("}]}", "", "cannot be read as COCO JSON"),
        ('"file_name"', '"name"', "lacks 'file_name'"),
        ('"id": 4', '"id": 9', "two images have the same id"),
        ('"image_id": 4', '"image_id": 5', r"annotations\[1\]: no image has the id 5"),
        ('"category_id": 1', '"category_id": 2', r"annotations\[1\]: no category has the id 2"),
        ("5, 6, 7, 8", "5, 6, 7", r"annotations\[1\]: bbox must be"),
        ("5, 6, 7, 8", "5, 6, 7, null", r"annotations\[1\]: 'None' is not a number"),
    ],
)
def test_bad_coco(read, old, new, message):
    with pytest.raises(DataError, match=f"truth.json.*{message}"):
        read(json.dumps(COCO).replace(old, new), name="truth.json")


@given(st.sampled_from([("t.csv", BOXES), ("t.csv", ANCHORS), ("t.json", json.dumps(COCO))]), st.data())
def test_damage_gives_truth_or_a_one_line_error(tmp_path_factory, sample, data):
    name, good = sample
    start = data.draw(st.integers(0, len(good)))
    text = good[:start] + data.draw(st.text(',;"\n0-.{[a', max_size=3)) + good[start + data.draw(st.integers(0, 9)) :]
    (path := tmp_path_factory.getbasetemp() / name).write_text(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            assert len(load_truth(path, ["a.png", "b.png"])) == 2
    except DataError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)
