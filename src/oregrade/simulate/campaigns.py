"""Simulated files as a plant would have them."""

import polars as pl

from oregrade.simulate.magnetite import simulate_magnetite

CALIBRATION_SAMPLES = 153
LATER_SAMPLES = 45


def xrf_campaign() -> dict[str, pl.DataFrame]:
    """By file name: readings and assays to calibrate on, then later readings and their assays."""
    cakes = simulate_magnetite(CALIBRATION_SAMPLES + LATER_SAMPLES)
    readings = cakes.drop("TFe")
    assays = cakes.select("sample", pl.col("TFe").alias("TFe (%)"))
    # Two faults end the later readings: a cracked cake, and a channel that gave nothing.
    from_end = pl.len() - pl.int_range(pl.len())
    later = readings.tail(LATER_SAMPLES).with_columns(
        I_Fe_Ka=pl.when(from_end == 2).then(pl.col("I_Fe_Ka") / 2).otherwise("I_Fe_Ka"),
        I_Ca_Ka=pl.when(from_end != 1).then("I_Ca_Ka"),
    )
    return {
        "simulated_readings.csv": readings.head(CALIBRATION_SAMPLES),
        "simulated_assays.csv": assays.head(CALIBRATION_SAMPLES),
        "simulated_new_readings.csv": later,
        "simulated_new_assays.csv": assays.tail(LATER_SAMPLES).head(-2),
    }
