"""Flat field, segmenting and alignment, against frames whose truth is known."""

import numpy as np
import pytest

import oregrade
from oregrade.sensors.xray.flat_field import flatten
from oregrade.sensors.xray.frame import scan
from oregrade.simulate.belt_images import Scanner, transmission
from oregrade.simulate.belt_rocks import lay_rocks


def ratios(frame):
    rock = frame.labels.ravel()[frame.runs.pixels]
    return np.bincount(rock, frame.low)[1:] / np.bincount(rock, frame.high)[1:]


def test_the_real_frame_has_five_rocks_and_two_are_cut(real_data):
    folder = real_data / "sorting" / "dexrt-copper-ore"
    rocks = oregrade.xrt(folder / "ore_38_low.tiff", folder / "ore_38_high.tiff")
    boxes = [(690, 0, 87, 73), (787, 182, 93, 55), (1212, 231, 42, 58), (1024, 344, 84, 53)]
    found = rocks.select("x", "y", "width", "height").to_numpy()
    np.testing.assert_allclose(found, [*boxes, (290, 594, 43, 6)], atol=4)
    assert rocks["cut"].to_list() == [1, 0, 0, 0, 1]
    assert rocks["xrt_ratio"][:4].is_between(1.5, 1.7).all()


@pytest.mark.parametrize(
    ("belt", "settings"),
    [
        ({}, {}),
        ({}, {"photons": 150}),
        ({}, {"gain_spread": 0.1}),
        ({"cover": 0.4, "gap": 2}, {}),
        ({"cover": 0.3}, {"offset": (-12, 9), "lag": -5.3}),
        ({"diameters": (10, 16), "cover": 0.08}, {}),
        ({"diameters": (100, 140)}, {}),
        ({"shape": (70, 900)}, {}),
    ],
)
def test_simulated_rocks_and_the_offset_are_found(belt, settings):
    rng, scanner = np.random.default_rng(3), Scanner(**settings)
    paths, laid = lay_rocks(rng, **{"shape": (260, 600), "cover": 0.2, **belt})
    frame = scan(*scanner.expose(paths, rng))
    numbers = [frame.labels[r["y"] + r["height"] // 2, r["x"] + r["width"] // 2] for r in laid]
    assert sorted(numbers) == list(range(1, frame.runs.count + 1))
    true, found = transmission(paths)[0] < np.exp(-0.15), frame.labels > 0
    assert (true & found).sum() / (true | found).sum() > 0.95
    width = paths.shape[2]
    error = frame.offset.at(np.arange(width)) - np.linspace(*scanner.offset, width)
    assert np.abs(error[frame.runs.column]).max() < 0.4
    assert frame.offset.along == pytest.approx(scanner.lag, abs=0.2)


def test_an_offset_changes_no_pixels_attenuation():
    rng = np.random.default_rng(0)
    paths, _ = lay_rocks(rng, (200, 600), 0.2, gap=12)
    straight, moved = (
        scan(*Scanner(photons=1e7, offset=offset, lag=lag).expose(paths, np.random.default_rng(1)))
        for offset, lag in (((0, 0), 0), ((-7, 6), 3))
    )
    assert np.abs(moved.high - straight.high).mean() < 0.01
    np.testing.assert_allclose(ratios(moved), ratios(straight), rtol=0.01)


@pytest.mark.parametrize(("noise", "belt"), [(0, 50_000), (400, 50_000), (0, 65_535), (30, 4000)])
def test_even_discs_have_their_area_and_attenuation(discs, noise, belt):
    frame = scan(*discs((60, 40, 25), (200, 70, 20), noise=noise, belt=belt))
    np.testing.assert_allclose(frame.runs.areas, np.pi * np.array([25, 20]) ** 2, rtol=0.01)
    assert np.median(frame.low) == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(ratios(frame), 1 / 0.6, rtol=0.01)
    assert not frame.cut.any()


@pytest.mark.parametrize("padding", [0, 65_535])
@pytest.mark.parametrize("noise", [0, 400])
def test_rocks_at_an_edge_or_at_padding_are_cut(discs, padding, noise):
    images = discs((120, 5, 15), (45, 50, 15), (170, 60, 15), (295, 80, 15), noise=noise)
    for image in images:
        image[:, :40] = padding
    assert scan(*images).cut.tolist() == [True, True, False, True]


def test_a_dead_pixel_does_not_cut_a_rock_in_two(discs):
    images = discs((100, 60, 25))
    whole = scan(*images)
    images[0][:, 100], images[1][:, 90:92] = 0, 65_535
    mended = scan(*images)
    assert mended.cut.tolist() == [False]
    assert ratios(mended) == pytest.approx(ratios(whole), rel=0.002)


def test_touching_rocks_are_parted_at_the_neck(discs):
    frame = scan(*discs((60, 50, 30), (103, 50, 14), (220, 60, 25)))
    assert frame.touching.tolist() == [True, False, True]
    np.testing.assert_allclose(frame.runs.areas, np.pi * np.array([30, 25, 14]) ** 2, rtol=0.04)


def test_a_ring_of_touching_rocks_is_parted(discs):
    frame = scan(*discs(*((x, y, 20) for x in (100, 139) for y in (40, 79))))
    np.testing.assert_allclose(frame.runs.areas, [np.pi * 20**2] * 4, rtol=0.03)


def test_a_rock_longer_than_the_frame_is_not_taken_for_belt():
    rng = np.random.default_rng(1)
    paths = lay_rocks(rng, (400, 800), 0.3, (70, 110))[0][:, 150:214]
    true = transmission(paths)[0] < np.exp(-0.15)
    assert true.all(axis=0).any()
    assert np.mean((scan(*Scanner().expose(paths, rng)).labels > 0) != true) < 0.01


def test_a_weak_detector_module_is_not_taken_for_rock(discs):
    images = discs((100, 60, 25))
    for image in images:
        image[:, 90:154] = image[:, 90:154] * 0.6
    assert ratios(scan(*images)) == pytest.approx([1 / 0.6], rel=0.01)


def test_noise_that_varies_across_an_empty_belt_is_measured_and_makes_no_rocks():
    noise = np.linspace(0.01, 0.2, 1500)
    images = 30_000 * np.random.default_rng(0).normal(1, noise, (2, 500, 1500))
    low, high = np.clip(images, 0, 65535).astype(np.uint16)
    np.testing.assert_allclose(flatten(low).noise, noise, rtol=0.15)
    assert scan(low, high).runs.count == 0


def test_flat_and_dark_images_undo_a_dark_level_and_a_drifting_tube(save):
    rng, scanner = np.random.default_rng(0), Scanner(dark=4000)
    paths, _ = lay_rocks(rng, (150, 400), 0.2)
    clean = oregrade.xrt(*save(Scanner().expose(paths, rng)))["xrt_attenuation_low"]
    frame = save(scanner.expose(paths, rng))
    dark = save([np.full((20, 400), 4000, np.uint16)] * 2, ("d1.png", "d2.png"))
    empty = [(0.9 * image + 400).astype(np.uint16) for image in scanner.expose(0 * paths, rng)]
    flat = save(empty, ("f1.png", "f2.png"))
    for options in ({"dark": dark}, {"dark": dark, "flat": flat}):
        found = oregrade.xrt(*frame, **options)["xrt_attenuation_low"]
        np.testing.assert_allclose(found, clean, rtol=0.015)
    assert (oregrade.xrt(*frame)["xrt_attenuation_low"] < 0.95 * clean).all()
