import json
from pathlib import Path

import polars as pl
import pytest

from oregrade.simulate.plant import simulate_plant

COMMAND = ("replay", "readings.csv", "--time", "time", "--target", "TFe", "--assays", "lab.csv")


@pytest.fixture(autouse=True)
def files(tmp_path):
    plant = simulate_plant(45)
    hostile = pl.col("stream").replace("tailings", "<b>tails</b>")
    plant.readings.with_columns(hostile).write_csv(tmp_path / "readings.csv")
    results = pl.col("TFe").cast(pl.String).replace(str(plant.assays["TFe"][-1]), "<0.1")
    plant.assays.with_columns(hostile, results).rename({"time": "cut"}).write_csv(
        tmp_path / "lab.csv"
    )


def test_json_and_report(run, tmp_path):
    status, out, err = run(*COMMAND, "--by", "stream", "--json", "-o", "replay.html")
    assert status == 0
    assert "I_Fe_Ka" in err
    found = json.loads(out)
    rmse = {name: errors["rmse"] for name, errors in found["policies"].items()}
    assert max(rmse["frozen"], rmse["maintained"]) < min(rmse["assays_only"], rmse["last_assay"])
    assert found["streams"][2]["unpaired"][0]["reason"] == "it is below detection"
    page = (tmp_path / "replay.html").read_text(encoding="utf-8")
    assert page.count("The sensor adds to what the assays tell.") == 3
    assert "<b>" not in page


def test_a_lag_for_one_stream_leaves_the_others(run):
    plain, lagged = (
        run(*COMMAND, "--by", "stream", *lag)[1].split("\n\n")
        for lag in ((), ("--lag", "First Concentrate=4h"))
    )
    assert [a == b for a, b in zip(plain, lagged, strict=True)] == [False, True, True]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "--by"),
        (("--by", "stream", "--warm-up", "90d"), "Shorten --warm-up"),
        (("--by", "stream", "--warm-up", "3d"), "Lengthen --warm-up"),
        (("--assay-delay", "2"), "Write it as in"),
        (("--time-zone", "Perth"), "Australia/Perth"),
        (("--by", "stream", "--lag", "feed=1h"), "no stream 'feed'"),
        (("--assay-time", "stream"), "cannot be read as times"),
        (("--by", "stream", "--composite", "begun"), "no column 'begun'"),
        (("--by", "stream", "--model", "rige"), "Did you mean 'ridge'"),
        (("-o", "lab.csv"), "is an input"),
    ],
)
def test_bad_input_names_its_remedy(run, flags, message):
    status, _, err = run(*COMMAND, *flags)
    assert status == 2
    assert message in err


def test_the_manuals_example_runs(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    text = (Path(__file__).parents[2] / "docs" / "replay.md").read_text(encoding="utf-8")
    names = {}
    exec(text.split("```python\n")[1].split("```")[0], names)
    assert names["replay"].policies["maintained"].rmse < names["replay"].policies["frozen"].rmse
    assert (tmp_path / "replay.html").exists()
