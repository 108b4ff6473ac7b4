import numpy as np
import pytest
import xraydb
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import exp1, exprel

from oregrade.simulate.analyser import KILOVOLTS, tube_beam
from oregrade.simulate.fluorescence import Beam, Cakes, emission, shading
from oregrade.simulate.xray import Line, Material

ENERGY, SINE_IN, SINE_OUT = 9.0, 0.9, 0.6
BEAM = Beam(np.array([ENERGY]), np.array([1.0]), SINE_IN, SINE_OUT)
IRON, CALCIUM = Line.of("Fe"), Line.of("Ca")


def metals(iron, chord=0.0):
    phases = [Material.of("Fe", 7.87), Material.of("Ca", 1.55)]
    return Cakes(phases, np.array([[iron, 1 - iron]]), np.full((1, 2), chord))


def mu(iron, energy):
    return iron * xraydb.mu_elam("Fe", energy * 1e3) + (1 - iron) * xraydb.mu_elam(
        "Ca", energy * 1e3
    )


def test_compounds_match_xraydb():
    magnetite = Material.of("Fe3O4", 5.17)
    assert magnetite.fractions["Fe"] == pytest.approx(0.7236, abs=1e-4)
    expected = xraydb.material_mu("Fe3O4", 8000.0, density=5.17)
    assert magnetite.attenuation(8.0) * 5.17 == pytest.approx(expected)


def test_iron_k_alpha_matches_the_handbook():
    assert IRON.energy == pytest.approx(6.40, abs=0.005)
    assert IRON.production(7.0) == 0
    # 305 cm2/g at 8 keV, 7/8 of it in the K shell, a yield of 0.35, and 0.88 of that as K-alpha
    assert IRON.production(8.0) == pytest.approx(305 * 7 / 8 * 0.35 * 0.88, rel=0.03)


@settings(max_examples=10)
@given(st.floats(0.01, 0.99))
def test_primary_fluorescence_is_the_integral_over_depth(iron):
    inward, outward = mu(iron, ENERGY) / SINE_IN, mu(iron, IRON.energy) / SINE_OUT
    reaching = quad(lambda depth: np.exp(-depth * (inward + outward)), 0, 0.2)[0]
    expected = iron * IRON.production(ENERGY) / SINE_IN * reaching / (4 * np.pi)
    assert emission(metals(iron), BEAM, IRON, [CALCIUM]) == pytest.approx([expected])


def test_secondary_fluorescence_is_the_integral_over_two_depths():
    iron = 0.6
    inward, outward = mu(iron, ENERGY) / SINE_IN, mu(iron, CALCIUM.energy) / SINE_OUT
    between = mu(iron, IRON.energy)

    def iron_flux(depth):  # a glowing plane gives a flux of E1(optical distance) / 2
        def plane(source):
            return np.exp(-inward * source) * exp1(between * abs(source - depth)) / 2

        planes = quad(plane, 0, depth)[0] + quad(plane, depth, 0.2)[0]
        return iron * IRON.production(ENERGY) / SINE_IN * planes

    reaching = quad(lambda depth: iron_flux(depth) * np.exp(-outward * depth), 0, 0.05)[0]
    expected = (1 - iron) * CALCIUM.production(IRON.energy) * reaching / (4 * np.pi)
    secondary = emission(metals(iron), BEAM, CALCIUM, [IRON]) - emission(
        metals(iron), BEAM, CALCIUM
    )
    assert secondary == pytest.approx([expected], rel=1e-4)


@given(st.floats(0.01, 50))
def test_shading_is_the_mean_over_grain_sizes(thickness):
    expected = quad(lambda size: exprel(-thickness * size) * np.exp(-size), 0, 40)[0]
    assert shading(np.array(thickness)) == pytest.approx(expected)


def test_huge_grains_count_by_the_surface_that_they_cover():
    by_volume = (0.6 / 7.87) / (0.6 / 7.87 + 0.4 / 1.55)
    relative = emission(metals(0.6, 1e60), BEAM, IRON) / emission(metals(1.0), BEAM, IRON)
    assert relative == pytest.approx([by_volume], rel=0.02)


def test_tube_beam_is_cut_by_its_window_and_its_voltage():
    beam = tube_beam([7.112])
    assert beam.energies.max() < KILOVOLTS
    assert beam.photons.min() >= 0
    assert beam.photons[beam.energies < 1.3].sum() < 1e-3 * beam.photons.sum()
