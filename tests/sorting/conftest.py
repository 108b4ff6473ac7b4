import pytest

import oregrade
from oregrade.simulate.rocks import simulate_rocks
from oregrade.sorting import fitting

ROLES = {"grade": "grade", "mass": "mass_kg", "group": "block"}
PRICES = {"value": 70, "process_cost": 25, "reject_cost": 1}


@pytest.fixture(scope="package", autouse=True)
def small_forests():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "TREES", 20)
        patch.setattr(fitting, "FOLD_TREES", 8)
        yield


@pytest.fixture(scope="package")
def copper():
    return simulate_rocks("copper", 240)


@pytest.fixture(scope="package")
def sort_copper(copper):
    """Sort with the usual roles and prices, any of which may be replaced."""

    def run(rocks=copper, **changes):
        usual = {"inputs": "xrf_*", "studies": False, **ROLES, **PRICES}
        return oregrade.sort(rocks, **usual | changes)

    return run


@pytest.fixture(scope="package")
def rule(small_forests, sort_copper):
    return sort_copper()


@pytest.fixture
def command(run):
    """`run`, for a line as it is typed."""
    return lambda line: run(*line.split())
