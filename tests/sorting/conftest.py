import sys

import pytest

import oregrade
from oregrade.cli import main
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
def command(monkeypatch, capsys, tmp_path):
    """Run oregrade in a scratch folder, for its exit status, standard output and error."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["oregrade", *line.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return run
