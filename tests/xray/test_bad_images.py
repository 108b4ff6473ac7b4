import numpy as np
import pytest
from PIL import Image

import oregrade
from oregrade import InputError

ROCKS = (60, 50, 25), (200, 70, 20)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda low, high: (low, high[:, :-1]), "different sizes.*300 x 120.*299 x 120"),
        (lambda low, high: ((low >> 8).astype(np.uint8), high), "low.png.*8-bit"),
        (lambda low, high: (low, np.dstack([high] * 3).astype(np.uint8)), "high.png.*colour"),
        (lambda low, high: (high, low), "swapped"),
        (lambda low, high: (low, low), "same image"),
        (lambda low, high: (low, np.roll(high, 70, axis=1)), "not show the same rocks"),
        (lambda low, high: (low, 65535 - high), "not show the same rocks"),
        (lambda low, high: (low * (low < 30_000), high * (low < 30_000)), "background is black"),
        (lambda low, high: (low, high * 0), "blank"),
        (lambda low, high: (low * 0 + 65535, high), "saturated"),
        (lambda low, high: (low[:20], high[:20]), "No rocks"),
        (lambda low, high: (low[:1], high[:1]), "under 16 pixels"),
    ],
)
def test_unusable_images_are_refused_with_the_cause(discs, save, spoil, cause):
    with pytest.raises(InputError, match=cause):
        oregrade.xrt(*save(spoil(*discs(*ROCKS))))


@pytest.mark.parametrize(
    ("name", "options"), [("a.png", {}), ("a.tif", {}), ("a.tif", {"compression": "tiff_lzw"})]
)
def test_a_file_cut_short_anywhere_writes_nothing(discs, save, command, tmp_path, name, options):
    images = discs(*ROCKS)
    _, high = save(images)
    path = tmp_path / name
    Image.fromarray(images[0]).save(path, **options)
    whole = path.read_bytes()
    for length in (0, 5, 30, 100, len(whole) // 2, len(whole) - 150):
        path.write_bytes(whole[:length])
        status, _, message = command(path, high, "-o", tmp_path / "p.csv")
        assert status == 2
        assert f"{name} is cut short" in message
    assert not list(tmp_path.glob("p.*"))


def test_stacks_and_huge_images_are_refused(discs, save, tmp_path, monkeypatch):
    images = discs(*ROCKS)
    low, high = save(images)
    first, second = map(Image.fromarray, images)
    first.save(tmp_path / "stack.tif", save_all=True, append_images=[second])
    with pytest.raises(InputError, match="holds 2 images"):
        oregrade.xrt(tmp_path / "stack.tif", high)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", images[0].size - 1)
    with pytest.raises(InputError, match="over the limit"):
        oregrade.xrt(low, high)


def test_files_that_do_not_pair_are_named(discs, save, tmp_path):
    images = discs(*ROCKS)
    low, high = save(images, ("low/1.png", "high/1.png"))
    with pytest.raises(InputError, match="two files or two folders"):
        oregrade.xrt(low, high.parent)
    with pytest.raises(InputError, match="Cannot open"):
        oregrade.xrt(low, tmp_path / "absent.png")
    with pytest.raises(InputError, match="holds no images"):
        oregrade.xrt(low.parent, tmp_path)
    save(images, ("low/2.png", "high/3.png"))
    with pytest.raises(InputError, match=r"pairs with .*3\.png, .*2\.png"):
        oregrade.xrt(low.parent, high.parent)
    save(images, ("low/1.tif", "high/1.tif"))
    with pytest.raises(InputError, match="both stand for"):
        oregrade.xrt(low.parent, high.parent)


def test_options_that_do_not_fit_are_refused(discs, save):
    images = discs(*ROCKS)
    pair = save(images)
    small = save(discs((40, 40, 12), shape=(80, 90)), ("a.png", "b.png"))
    empty = save(discs(), ("c.png", "d.png"))
    for options, cause in [
        ({"flat": small}, "90 pixels wide"),
        ({"dark": empty}, "dark image"),
        ({"reference": small}, "Scan more pieces"),
        ({"reference": pair[0]}, "not a pair"),
        ({"reference": pair, "curves": "c.json"}, "not both"),
        ({"curves": pair[0]}, "not a curves file"),
        ({"min_area": 0}, "1 pixel or more"),
        ({"pictures": pair[0].parent}, "folder of their own"),
    ]:
        with pytest.raises(InputError, match=cause):
            oregrade.xrt(*pair, **options)
