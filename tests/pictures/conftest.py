import numpy as np
import pytest
from PIL import Image

import oregrade
from oregrade.simulate import solutions


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    """Forty simulated solutions, each with its photograph."""
    folder = tmp_path_factory.mktemp("solutions")
    molar = np.random.default_rng(0).uniform(0.03, 0.25, (40, 2))
    solutions.write_solutions(folder / "assays.csv", folder / "photos", molar)
    return folder / "assays.csv"


@pytest.fixture(scope="session")
def calibration_file(table):
    regions = {"region": solutions.REGION, "white": solutions.WHITE}
    made = oregrade.calibrate(table, ["Pr", "Nd"], images="photo", folds=4, **regions)
    made.save(table.with_name("shares.ogc"))
    return table.with_name("shares.ogc")


@pytest.fixture(scope="session")
def calibration(calibration_file):
    return oregrade.load(calibration_file)


@pytest.fixture
def frame():
    """A picture of 40% Pr, unless told otherwise."""

    def render(molar=(0.1, 0.15), **options):
        return solutions.photograph(np.array(molar), np.random.default_rng(1), **options)

    return render


@pytest.fixture
def grade(calibration, tmp_path):
    def of(pixels):
        Image.fromarray(pixels).save(tmp_path / "new.png")
        return calibration.predict(tmp_path / "new.png").row(0, named=True)

    return of
