"""Net lines, against simulated spectra whose areas are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import ndtr

from oregrade.calibration.line_finding import find_lines
from oregrade.errors import InputError
from oregrade.readers.instruments import read_instruments
from oregrade.sensors.net_lines import NetLines

pytestmark = pytest.mark.filterwarnings("error")

# K alpha 1 and 2, K beta, and beta's share: from printed tables, not from xraydb.
LINES = {
    "Si": (1.740, 1.739, 1.836, 0.02),
    "K": (3.314, 3.311, 3.590, 0.11),
    "Ca": (3.692, 3.688, 4.013, 0.12),
    "Mn": (5.899, 5.888, 6.490, 0.14),
    "Fe": (6.404, 6.391, 7.058, 0.16),
    "Rb": (13.395, 13.336, 14.961, 0.17),
    "Y": (14.958, 14.883, 16.738, 0.17),
    "Rh": (20.216, 20.074, 22.724, 0.2),
}
ESCAPES = {"K": 0.011, "Ca": 0.009, "Mn": 0.004, "Fe": 0.003}
USUAL = np.array([300, 400, 900, 500, 3000, 150, 60, 100])
COMPTON = 19.1
AXIS = np.arange(1, 2049) * 0.02


def spectra(areas, axis=AXIS, noise=0.08, offset=0.0, gain=1.0, compton=300):
    """Noiseless rates, integrated exactly over each channel."""
    steps = np.gradient(axis)
    edges = np.append(axis - steps / 2, axis[-1] + steps[-1] / 2)

    def peak(energy, extra=0.0):
        sigma = np.hypot(np.sqrt(noise**2 + 0.0024 * energy) / 2.3548, extra)
        return np.diff(ndtr((edges - offset - gain * energy) / sigma))

    shapes = [
        (2 * peak(a) + peak(b)) / 3 + k * peak(beta) + ESCAPES.get(element, 0) * peak(a - 1.74)
        for element, (a, b, beta, k) in LINES.items()
    ]
    continuum = (20 + 60 * np.exp(-(((axis - 14) / 8) ** 2))) * steps
    return areas @ shapes + continuum + compton * (peak(COMPTON, 0.25) + 0.2 * peak(21.3, 0.3))


def campaign(seconds=60, rows=40, **instrument):
    generator = np.random.default_rng(0)
    areas = USUAL * generator.uniform(0.2, 1.8, (rows, len(LINES)))
    return areas, generator.poisson(spectra(areas, **instrument) * seconds) / seconds


def areas_found(net, rates, axis=AXIS):
    return net(rates, axis)[:, [net.names.index(f"I_{element}_Ka") for element in LINES]]


@pytest.fixture(scope="module")
def net():
    return find_lines(campaign()[1], AXIS, ["Fe"])


@pytest.mark.parametrize(
    "instrument", [{}, {"noise": 0.05}, {"noise": 0.2}, {"offset": 0.03}, {"gain": 0.995}], ids=str
)
def test_lines_width_and_areas_are_recovered(instrument):
    areas, rates = campaign(**instrument)
    net = find_lines(rates, AXIS, [])
    assert net.names == [*(f"I_{element}_Ka" for element in LINES), "I_compton", "I_total"]
    width = np.sqrt(instrument.get("noise", 0.08) ** 2 + 0.0024 * 5.9)
    assert net.detector.width(5.9) == pytest.approx(width, rel=0.02)
    tolerance = 0.02 if width < 0.2 else 0.06  # a wide detector merges Si with its satellites
    assert_allclose(areas_found(net, spectra(areas, **instrument)), areas, tolerance, atol=4)
    assert np.mean(net.compton) == pytest.approx(COMPTON, abs=0.2)


@pytest.mark.parametrize(("neighbour", "line"), [("K", "Ca"), ("Mn", "Fe"), ("Rb", "Y")])
def test_a_k_beta_is_not_counted_as_the_line_beneath_it(net, neighbour, line):
    added = 1000 * (np.array(list(LINES)) == neighbour)
    before, after = areas_found(net, spectra(np.array([USUAL, USUAL + added])))
    leak = (after - before)[list(LINES).index(line)]
    assert abs(leak) < 0.1 * 1000 * LINES[neighbour][-1]


@settings(max_examples=15)
@given(st.floats(0.004, 0.06), st.floats(-0.5, 0.5), st.floats(0, 0.2))
def test_channel_width_does_not_matter(net, step, start, curvature):
    even = np.arange(0, 41.5, step)
    axis = start + even * (1 + curvature * even / 41)
    expected = net(spectra(USUAL[None]), AXIS)
    assert_allclose(net(spectra(USUAL[None], axis), axis), expected, rtol=0.005)


def test_short_readings_are_not_biased(net):
    expected = spectra(USUAL[None])
    counts = np.random.default_rng(0).poisson(0.5 * expected, (2000, len(AXIS)))
    assert_allclose(net(counts / 0.5, AXIS).mean(axis=0), net(expected, AXIS)[0], rtol=0.02)


def test_a_row_depends_on_its_own_span_alone(net):
    rates = campaign()[1]
    alone = net(rates[:1], AXIS)
    rates[0, :5] = rates[1, 500] = np.nan
    together = net(rates, AXIS)
    assert_allclose(together[:1], alone)
    assert np.isnan(together[1]).all()


def test_it_survives_json(net):
    rates = campaign()[1]
    copy = NetLines.model_validate_json(net.model_dump_json())
    assert copy == net
    assert_allclose(copy(rates, AXIS), net(rates, AXIS))


def test_an_element_that_is_asked_for_has_a_line_even_if_absent():
    rates = campaign()[1]
    net = find_lines(rates, AXIS, ["Cu", "Pb", "Li", "C"])
    assert [name for name in net.names if name[2:-3] not in LINES][:-2] == ["I_Cu_Ka", "I_Pb_La"]
    assert abs(net(rates, AXIS)[:, net.names.index("I_Cu_Ka")].mean()) < 1


def test_a_bare_continuum_has_no_lines_and_no_compton_peak():
    expected = spectra(np.zeros((20, len(LINES))), compton=0)
    rates = np.random.default_rng(0).poisson(60 * expected) / 60
    assert find_lines(rates, AXIS, []).names == ["I_total"]


def test_spectra_that_cannot_serve_are_refused(net):
    with pytest.raises(InputError, match="too few to find lines"):
        find_lines(np.zeros((5, len(AXIS))), AXIS, ["Fe"])
    with pytest.raises(InputError, match="the lines need"):
        net(np.ones((1, 1000)), AXIS[:1000])
    with pytest.raises(InputError, match="wider than the detector's peaks"):
        net(np.ones((1, 100)), np.linspace(0, 41, 100))


@pytest.mark.parametrize(
    ("file", "strongest", "compton"),
    [
        ("emsa-msa/Steel_50kv_50_ma_Rh_vac_D1.msa", ["Fe_Ka", "Cr_Ka", "Ni_Ka"], 19.1),
        ("emsa-msa/Calibration_box*", ["Fe_Ka", "Ca_Ka", "Si_Ka", "Ti_Ka"], 18.8),
        ("amptek-mca/minix_20kV_15uA_sdd.mca", ["Au_La", "Au_Ma"], None),
        ("bruker-spx/*acryl*", ["Mo_Ka"], 16.5),
        ("bruker-pdz/pdz25_example.pdz", ["Fe_Ka", "Zn_Ka", "K_Ka"], 19.1),
    ],
)
def test_real_files_show_their_lines(real_data, file, strongest, compton):
    found = read_instruments(next((real_data / "instrument-files").glob(file))).spectra
    net = find_lines(found.values, found.axis, [])
    areas = net(found.values, found.axis)[0, : -len(net.windows)]
    assert [net.names[i][2:] for i in np.argsort(-areas)[: len(strongest)]] == strongest
    assert (net.compton and np.mean(net.compton)) == pytest.approx(compton, abs=0.2)
