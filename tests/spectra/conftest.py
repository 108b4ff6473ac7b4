import polars as pl
import pytest

import oregrade
from oregrade.simulate.haematite import simulate_haematite


@pytest.fixture(scope="package")
def ore():
    """Simulated: 50 samples to calibrate on, and 150 later ones."""
    return simulate_haematite(200, channels=120)


@pytest.fixture(scope="package")
def table(ore):
    def build(rows, spectra=None, axis=None):
        spectra = ore.spectra if spectra is None else spectra
        names = [f"{point:.4f}" for point in (ore.axis if axis is None else axis)]
        ids = [f"H{index}" for index in range(200)]
        known = pl.DataFrame({"sample": ids, "magnetic": ore.magnetic})
        return known.hstack(pl.DataFrame(spectra, names, orient="row"))[rows]

    return build


@pytest.fixture(scope="package")
def calibration(table):
    return oregrade.calibrate(table(slice(50)), "magnetic", axis_unit="nm", folds=5)
