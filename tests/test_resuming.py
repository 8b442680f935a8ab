"""An interrupted training resumes, and gives the very model that an uninterrupted one does."""

import numpy as np
import pytest

import neuronet
from neuronet.data import checkpoint
from neuronet.errors import DataError
from neuronet.experiments.cli import main

DATA = neuronet.make_symbols(24, ["2", "beta", "psi"])
SMALL = {"units": 4, "passes": 2, "stride": 4}


@pytest.fixture
def savings(monkeypatch):
    """Every offer is saved. Ctrl-C comes just after the saving numbered `stop`."""

    class Savings:
        count, stop = 0, None

    def write(*given, real=checkpoint.write_model):
        real(*given)
        Savings.count += 1
        if Savings.count == Savings.stop:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    monkeypatch.setattr(checkpoint, "_SHARE", 1e12)
    monkeypatch.setattr(checkpoint, "write_model", write)
    return Savings


@pytest.mark.parametrize(
    ("job", "stop", "changes"),
    [
        ("classifier", 20, SMALL | {"networks": 2}),
        ("detector", 9, SMALL | {"rounds": 2, "model_examples": 16, "searched": 100, "model_stride": 4}),
        ("classifier", 2, {"method": "trees", "trees": 4, "views": 300, "boost": 1}),
        ("classifier", 1, {"method": "hmax", "prototypes": 8, "bands": 2}),
        ("classifier", 2, {"method": "fragments", "depth": 1, "candidates": 40, "examples": 24}),
    ],
    ids=lambda each: each.get("method", "network") if isinstance(each, dict) else None,
)
def test_the_model_is_the_same_and_no_finished_step_is_done_again(job, stop, changes, savings, tmp_path, monkeypatch):
    def train(**more):
        getattr(neuronet, f"train_{job}")(DATA, **changes, **more).save(tmp_path / "model")
        return (tmp_path / "model").read_bytes()

    whole, savings.stop = train(), stop
    with pytest.raises(KeyboardInterrupt):
        train(checkpoint=tmp_path / "progress")
    offers = []
    monkeypatch.setattr(checkpoint.Checkpoint, "offer", lambda *_: offers.append(1))
    assert train(checkpoint=tmp_path / "progress") == whole
    resumed = len(offers)
    train()
    assert len(offers) - resumed == resumed + stop


def test_other_settings_start_afresh_and_no_other_file_is_taken(savings, tmp_path):
    savings.stop, path = 1, tmp_path / "progress"
    with pytest.raises(KeyboardInterrupt):
        neuronet.train_classifier(DATA, checkpoint=path, **SMALL)
    with pytest.warns(UserWarning, match="starts afresh"):
        neuronet.train_classifier(DATA, checkpoint=path, seed=1, **SMALL).save(path)
    with pytest.raises(DataError, match="a model, where a checkpoint should go"):
        neuronet.train_classifier(DATA, checkpoint=path, **SMALL)


def test_the_command_keeps_its_checkpoint_until_the_model_is_saved(savings, tmp_path):

    np.savez(tmp_path / "data.npz", images=DATA.images, labels=DATA.labels)
    command = ["train", "classifier", str(tmp_path / "data.npz"), "-o", str(tmp_path / "m")]
    savings.stop = 10
    for left in ("m.checkpoint", "m"):
        with pytest.raises(SystemExit):
            main([*command, *(f"--set={key}={value}" for key, value in SMALL.items())])
        assert sorted(path.name for path in tmp_path.iterdir()) == ["data.npz", left]
    assert savings.count == 16
