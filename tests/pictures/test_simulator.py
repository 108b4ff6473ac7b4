import numpy as np
import polars as pl
import pytest

from oregrade.sensors.light import linear
from oregrade.simulate import solutions
from oregrade.simulate.rare_earth_bands import NEODYMIUM, PRASEODYMIUM


def test_the_bands_are_the_published_ones(real_data):
    levels = pl.read_csv(real_data / "images" / "pr-nd-bands" / "levels.csv")
    for name, ion in (("Pr3+", PRASEODYMIUM), ("Nd3+", NEODYMIUM)):
        rows = levels.filter(ion=name)["wavelength_nm", "U2", "U4", "U6"].to_numpy()
        for nm, elements in ion.bands.items():
            nearest = rows[np.abs(rows[:, 0] - nm).argmin()]
            assert nm == pytest.approx(nearest[0], abs=0.51)
            assert elements == pytest.approx(nearest[1:], abs=6e-4)


def test_praseodymium_takes_the_blue_and_neodymium_the_yellow():
    assert solutions.NM[PRASEODYMIUM.absorptivity(solutions.NM).argmax()] == 444
    assert NEODYMIUM.absorptivity(np.array([740.0])) == pytest.approx(6.6)
    assert solutions.colour(np.zeros(2)) == pytest.approx(1)
    assert solutions.colour(np.array([0.2, 0])).argmin() == 2
    assert solutions.colour(np.array([0, 0.2])).argmax() == 2


def test_weak_solutions_absorb_in_proportion():
    pr, nd, both = (np.log(solutions.colour(1e-5 * np.array(m))) for m in ([1, 0], [0, 1], [2, 3]))
    assert both == pytest.approx(2 * pr + 3 * nd, rel=1e-3)


def test_ten_crops_of_each_solution_show_its_colour():
    crops = solutions.solution_crops(size=16)
    assert crops.pixels.shape == (1210, 16, 16, 3)
    assert np.bincount(crops.solution).tolist() == [10] * 121
    assert (crops.shares.min(), crops.shares.max()) == pytest.approx((1.96, 98.04), abs=0.01)
    seen = linear(crops.pixels / 255).reshape(121, -1, 3).mean(axis=1)
    gains = seen / [solutions.colour(molar) for molar in solutions.mixtures()]
    assert gains == pytest.approx(gains.mean(), rel=0.015)
