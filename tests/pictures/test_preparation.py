import tracemalloc

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import trim_mean

from oregrade.errors import InputError
from oregrade.sensors.light import encoded, linear
from oregrade.sensors.pictures import BLACK, Preparation
from oregrade.sensors.regions import MIDDLE, Region

PLAIN = Preparation(region=MIDDLE, grid=(2, 5))


def saved(tmp_path, pixels, name="a.png"):
    (tmp_path / name).write_bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels)))
    return tmp_path / name


def test_srgb_has_its_standard_values():
    assert linear(np.array([0, 0.5, 1])) == pytest.approx([0, 0.21404, 1], abs=1e-5)
    levels = np.linspace(0, 1, 256)
    assert encoded(linear(levels)) == pytest.approx(levels)


def test_colour_is_the_interquartile_mean_in_linear_light(tmp_path):
    pixels = np.random.default_rng(0).integers((90, 40, 10), (240, 200, 90), (40, 80, 3), np.uint8)
    mean = trim_mean(linear(pixels[10:30, 20:60].reshape(-1, 3) / 255), 0.25)
    red, green, blue = np.log((mean + BLACK) / (1 + BLACK))
    files = [saved(tmp_path, pixels), saved(tmp_path, pixels.astype(np.uint16) * 257, "b.png")]
    for features in PLAIN.measure(files).features:
        assert features == pytest.approx([-(red + green + blue) / 3, red - green, blue - green])


def test_transparent_pixels_do_not_count(tmp_path):
    pixels = np.full((40, 40, 4), (150, 100, 50, 255), np.uint8)
    whole = saved(tmp_path, pixels, "whole.png")
    pixels[:, :22] = 0
    shots = PLAIN.measure([whole, saved(tmp_path, pixels), saved(tmp_path, pixels * 0, "no.png")])
    assert shots.features[1] == pytest.approx(shots.features[0])
    assert shots.faults.tolist() == ["", "", "the region is transparent"]


def test_twelve_bits_in_sixteen_clip_at_their_own_top(tmp_path):
    files = [saved(tmp_path, np.full((8, 8), v, np.uint16), f"{v}.png") for v in (3000, 4095)]
    fine, clipped = PLAIN.measure(files).faults
    assert not fine and "overexposed" in clipped


@given(st.integers(1, 300), st.integers(1, 300))
def test_ten_tiles_cover_the_region_and_none_is_empty(height, width):
    covered, whole = np.zeros((2, height, width), int)
    tiles = MIDDLE.tiles((height, width), (2, 5))
    for tile in tiles:
        assert covered[tile].size
        covered[tile] += 1
    whole[MIDDLE.tiles((height, width))[0]] = 1
    assert len(tiles) == 10
    assert min(height, width) < 12 or np.array_equal(covered, whole)


@pytest.mark.parametrize("text", ["20,10,100,50", "20 10 100 50", "10%, 10%, 50%, 50%"])
def test_a_region_in_pixels_or_per_cent(text):
    assert Region.parse("--region", text, 200, 100).tiles((100, 200)) == [np.s_[10:50, 20:100]]


@pytest.mark.parametrize(
    "text", ["1,2,3", "50,50,20,20", "0,0,300,50", "0.1,0.1,0.5,0.5", "5,5,9%,9%"]
)
def test_a_wrong_region_is_refused(text):
    with pytest.raises(InputError, match="--region"):
        Region.parse("--region", text, 200, 100)


def test_tiles_are_corrected_by_the_white(calibration, frame, tmp_path):
    usual, dim = (
        calibration.manifest.pictures.preparation.tiles(saved(tmp_path, frame(brightness=b)), 16)
        for b in (1, 0.5)
    )
    assert usual.shape == (10, 16, 16, 3) and usual.dtype == np.uint8
    assert dim.mean(axis=(1, 2)) == pytest.approx(usual.mean(axis=(1, 2)), abs=0.5)


def test_twelve_megapixels_give_the_same_grade_in_the_memory_of_one(
    calibration, frame, grade, tmp_path
):
    large = Image.fromarray(frame()).resize((4620, 2640), Image.Resampling.NEAREST)
    large.save(tmp_path / "large.jpg", quality=95)
    peaks = []
    for count in (1, 4):
        tracemalloc.start()
        graded = calibration.predict([tmp_path / "large.jpg"] * count)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]
    assert graded["status"][0] == "ok"
    assert graded["Pr"][0] == pytest.approx(grade(frame())["Pr"], abs=1)
