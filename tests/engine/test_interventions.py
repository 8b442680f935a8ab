"""Lesions, noise, freezing, snapshots, scripts and recordings: each does what it says, and can be undone."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from neuronet.engine import (
    HERE,
    AtRandom,
    FieldDependent,
    Hebbian,
    Input,
    Maps,
    Module,
    Network,
    OneToOne,
    Phase,
    Ramp,
    Random,
    Recording,
    Regions,
    Rule,
    Simulator,
    Strongest,
    Wiring,
    play,
)
from neuronet.errors import SettingError, TooLargeError
from neuronet.vision.regions import box

RULE = Hebbian(transfer=Ramp(0, 4), top=9, start=4)
BRIGHT = np.full((40, 50), 255, np.uint8)


def learner(rule=RULE, **out):
    network = Network()
    network.add("in", Module(200))
    network.add("out", Module(70, **out))
    network.connect("in", "out", Random(), rule=rule)
    (simulator := Simulator(network)).clamp("in", np.ones(200))
    return simulator


def teach(simulator):
    with simulator.keeping_clamps():
        simulator.clamp("out", np.arange(70) % 2)
        simulator.learn("in", "out")


def states(simulator):
    return simulator.synapses("in", "out")[...]


def seer():
    network = Network()
    network.add("bright", Input(lambda image: image > 127))
    network.add("near", Maps())
    network.add("after", Maps())
    network.add("flag", Module())
    network.connect("bright", "near", Regions([0], [box(9)]))
    network.connect("bright", "after", OneToOne(), delayed=True)
    return Simulator(network)


def test_a_share_of_a_module_is_exact_nested_and_reversible():
    simulator, alive = learner(), []
    for share in (0.2, 0.5, 1):
        with simulator.lesion("in", share=share):  # even under a clamp
            alive.append(simulator.probe("in")[0])
            assert (simulator.probe("out", "field")[0] == 200 * (1 - share)).all() and not simulator.intact
    assert (alive[1] <= alive[0]).all() and simulator.probe("in")[...].all() and simulator.intact
    simulator.lesion("in", share=0.2, seed=1)
    assert (simulator.probe("in")[0] != alive[0]).any()
    assert simulator.why("in", (0, simulator.probe("in")[0].argmin())).decided_by == "lesion"


def test_dead_units_do_not_compete_and_a_fork_is_left_whole():
    simulator = learner(select=Strongest(5))
    whole, winners = simulator.fork(), simulator.probe("out")[0]
    simulator.lesion("out", units=winners)
    assert simulator.probe("out")[0].sum() == 5 and not (simulator.probe("out")[0] & winners).any()
    np.testing.assert_array_equal(whole.probe("out")[0], winners)


def test_lesions_of_maps_and_of_fixed_wiring():
    (simulator := seer()).show(BRIGHT)
    with simulator.lesion("bright", share=0.3):
        assert simulator.probe("bright")[...].mean() == pytest.approx(0.7, abs=0.04)
    with simulator.lesion("bright", "near", share=0.5):
        assert 25 < simulator.probe("near", "field")[0, 20, 20] < 56
    with simulator.lesion("bright", "near"):
        assert not simulator.probe("near")[...].any()
    assert simulator.probe("near", "field")[0, 20, 20] == 81


def test_cut_synapses_return_as_they_were_and_the_others_keep_what_they_learned():
    simulator, control = learner(), learner()
    whole = simulator.fork()
    with simulator.lesion("in", "out", share=0.3):
        cut = states(simulator) < 0
        assert cut.mean() == pytest.approx(0.3, abs=0.02) and (states(whole) == 4).all()
        np.testing.assert_array_equal(simulator.probe("out", "field")[0], (~cut).sum(axis=1))
        for each in (simulator, control, simulator, control):
            teach(each)
    np.testing.assert_array_equal(states(simulator), np.where(cut, 4, states(control)))


def test_noise_is_new_at_each_step_and_trial_and_does_not_depend_on_the_batch():
    (simulator := seer()).add_noise("bright", 0.1)
    simulator.show([BRIGHT] * 3)
    first = simulator.probe("bright")[...]
    assert first.mean() == pytest.approx(0.9, abs=0.02) and (first[0] != first[1]).any()
    assert simulator.why("bright", np.argwhere(~first)[0]).decided_by == "noise"
    simulator.step()
    assert (simulator.probe("bright")[...] != first).any()
    np.testing.assert_array_equal(simulator.probe("after")[...], first)
    simulator.reset()
    for trial in range(3):
        simulator.show(BRIGHT)
        np.testing.assert_array_equal(simulator.probe("bright")[0], first[trial])


def test_frozen_synapses_learn_nothing_until_they_thaw():
    simulator = learner()
    frozen = simulator.freeze()
    teach(simulator)
    assert (states(simulator) == 4).all()
    frozen.undo()
    teach(simulator)
    assert set(states(simulator).ravel()) == {3, 5}


def test_a_restored_snapshot_repeats_the_same_future():
    simulator = learner(replace(RULE, chance=0.5), threshold=170, update=AtRandom(0.5))
    simulator.add_noise("in", 0.1)
    simulator.step(3)
    snapshot, futures = simulator.snapshot(), []
    for _ in range(3):
        simulator.step()
        teach(simulator)
        simulator.step()
        futures.append((simulator.probe("out")[0], states(simulator)))
        simulator.lesion("in", share=0.5)
        simulator.set_threshold("out", 0)
        simulator.restore(snapshot)
    assert futures[0][0].any() and (futures[0][1] != 4).any() and (states(simulator) == 4).all()
    np.testing.assert_equal(futures[1:], futures[:-1])
    with pytest.raises(SettingError, match="another simulator"):
        learner().restore(snapshot)


def test_a_script_shows_blanks_clamps_and_ends_its_clamps():
    simulator, recording = seer(), Recording("flag", after=lambda each: each.probe("after")[0].mean())
    play(simulator, [Phase("wait", 1), Phase("show", 2, BRIGHT, {"flag": 1}), Phase("blank", 2)], recording)
    assert recording["after"].tolist() == [0, 0, 1, 1, 0] and recording["flag"][:, 0].tolist() == [0, 1, 1, 0, 0]
    assert recording.phases.tolist() == ["wait", "show", "show", "blank", "blank"] and not simulator.clamped


def test_a_mistake_late_in_a_script_is_refused_before_anything_is_learned():
    simulator = learner()
    lesson = Phase("lesson", 2, clamp={"out": np.ones(70)}, learn=[("in", "out")])
    with pytest.raises(SettingError, match="unknown layer 'uot'"):
        play(simulator, [lesson, Phase("test", 1, clamp={"uot": 1})])
    assert (states(simulator) == 4).all()
    play(simulator, [lesson])
    assert (states(simulator) == 6).all() and simulator.clamped == {"in"}


def test_a_recording_keeps_the_latest_steps_that_fit():
    simulator, recording = seer(), Recording("bright", most_bytes=3000)
    play(simulator, [Phase("dark", 8), Phase("light", 2, BRIGHT)], recording)
    assert recording.steps.tolist() == [7, 8, 9] and recording.dropped == 7
    assert recording["bright"].mean(axis=(1, 2, 3)).tolist() == [0, 1, 1]
    with pytest.raises(TooLargeError, match="one step of bright"):
        Recording("bright", most_bytes=100).note(simulator)


def test_the_general_kernel_learns_equation_11_8_as_the_special_one_does():
    class Spelt(FieldDependent):
        def change(self, *given):
            return super().change(*given)

    rule = vars(RULE) | {"potentiation": 2, "potentiate_below": 100, "depress_above": 60}
    pair, random = (learner(FieldDependent(**rule)), learner(Spelt(**rule))), np.random.default_rng(0)
    pre, post = random.random((30, 200)) < 0.5, random.random((30, 70)) < 0.3
    for simulator in pair:
        simulator.clamp("in", pre)
        simulator.clamp("out", post)
        simulator.learn("in", "out")
    np.testing.assert_array_equal(*map(states, pair))
    assert len(np.unique(states(pair[0]))) > 5


def test_a_rewired_simulator_shares_the_states_under_its_own_efficacies():
    network = Network()
    network.add("in", Module(8))
    network.add("out", Module(2))
    network.connect("in", "out", Random(), 2, rule=Hebbian(transfer=Ramp(0, 0), top=1))
    (first := Simulator(network)).clamp("in", np.ones(8))
    first.clamp("out", [1, 0])
    first.learn("in", "out")
    assert first.probe("out", "field")[0].tolist() == [16, 0]
    (old,) = network.disconnect("in", "out")
    network.connect("in", "out", Random(), -2, rule=old.rule, inhibition=-1)
    (second := first.rewired(network)).clamp("in", np.ones(8))
    assert second.probe("out", "field")[0].tolist() == [-8, 8]


@dataclass
class Fixed(Wiring):
    maps: list
    offsets: object

    def taps(self, index, pre, post):
        return self.maps, self.offsets


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda each: each.lesion("ni"), "unknown layer 'ni'; choose from in, out"),
        (lambda each: each.lesion("out", "in"), "choose from in -> out"),
        (lambda each: each.lesion("in", share=30), "from 0 to 1"),
        (lambda each: each.lesion("in", units=[1, 2]), "booleans in the shape of in"),
        (lambda each: each.add_noise("in", 2), "chance of noise"),
        (lambda each: each.add_noise("ni", 0.1), "unknown layer"),
        (lambda each: each.freeze("in"), "both layers"),
        (lambda each: each.settle("ni"), "unknown layer"),
        (lambda each: Recording("in")["ni"], "unknown channel"),
        (lambda each: teach(learner(Rule(transfer=Ramp(0, 1), top=1))), "needs a method change"),
        (lambda each: each.network.connect("in", "out", Fixed([200], HERE)), "other than the 200"),
        (lambda each: each.network.connect("in", "out", Fixed([1, 1], HERE)), "twice"),
        (lambda each: each.network.connect("in", "out", Fixed([1], [(0, 0)])), "must be an array"),
        (lambda each: each.network.connect("in", "out", Fixed([1], HERE + 1)), "must be HERE"),
        (lambda each: play(seer(), [Phase("a", 1)]), "must show an image"),
        (lambda each: play(seer(), [Phase("a", 1, BRIGHT), Phase("b", 1, BRIGHT[:5])]), "a and b differ"),
    ],
)
def test_a_mistake_is_named(act, message):
    with pytest.raises(SettingError, match=message):
        act(learner())
