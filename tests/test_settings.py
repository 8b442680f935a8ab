import pytest

from neuronet.errors import SettingError
from neuronet.layers.presets import BOOK, preset
from neuronet.settings import assignments


def test_text_is_read_as_the_type_of_each_setting():
    changes = assignments(["spread=3", "upright=No", "chance = 0.5", "depression-margin=none", "regions=wedges"])
    s = preset(changes=changes)
    assert (s.spread, s.upright, s.chance, s.depression_margin, s.regions) == (3, False, 0.5, None, "wedges")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sprad": 3}, "did you mean spread"),
        ({"spread": "wide"}, "spread must be a whole number"),
        ({"spread": 2.5}, "spread must be a whole number"),
        ({"spread": 0}, "spread must be a whole number from 1"),
        ({"chance": "nan"}, "chance must be a number"),
        ({"wa_share": 0}, "wa_share must be from"),
        ({"regions": "discs"}, "choose from wedges, boxes"),
        ({"high": 99}, "high must be a whole number from 0 to 15"),
        ({"upright": "maybe"}, "true or false"),
    ],
)
def test_a_bad_setting_is_named(changes, message):
    with pytest.raises(SettingError, match=message):
        preset(changes=changes)


def test_the_book_preset_has_the_printed_values():
    assert (BOOK.all_units, BOOK.overlap * BOOK.all_units, BOOK.wa_share, BOOK.wa_efficacy) == (3000, 300, 0.2, 10)
    assert (BOOK.a_threshold, BOOK.margin / BOOK.a_threshold, BOOK.potentiation, BOOK.depression) == (100, 0.2, 4, 1)
    assert (BOOK.inhibition, BOOK.depression_margin, BOOK.chance, BOOK.plain_edges) == (0, None, 1, False)
