import sys
from pathlib import Path

import pytest
from hypothesis import settings

import oregrade
from oregrade.cli import main
from oregrade.simulate.magnetite import simulate_magnetite

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The public data sets, which are kept beside the checkout and not in it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command in a scratch folder, for its exit status, standard output and error."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["oregrade", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run_command


@pytest.fixture(scope="session")
def cakes():
    """Simulated magnetite: 90 samples to calibrate on, and 600 later ones."""
    table = simulate_magnetite(690)
    return table.head(90), table.tail(600)


@pytest.fixture(scope="session")
def blend(cakes):
    return oregrade.calibrate(cakes[0], "TFe", inputs="I_*", by="stream")


@pytest.fixture(scope="session")
def simple(cakes):
    return oregrade.calibrate(cakes[0], "TFe", inputs="I_*", model="lucas-tooth")
