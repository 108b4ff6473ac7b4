import polars as pl
import pytest

import oregrade
from oregrade.simulate.plant import simulate_plant


@pytest.fixture(scope="session")
def plant():
    """A function to one simulated stream's readings and assays."""

    def tailings(days, **options):
        simulated = simulate_plant(days, **options)
        tables = (simulated.readings, simulated.assays)
        return [t.filter(pl.col("stream") == "tailings").drop("stream") for t in tables]

    return tailings


@pytest.fixture(scope="session")
def replayed():
    def replay(readings, assays, **options):
        return oregrade.replay(readings, "TFe", time="time", assays=assays, **options)

    return replay
