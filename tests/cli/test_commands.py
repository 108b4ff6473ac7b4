"""The commands as they are typed."""

import base64
import json
import re
import shlex
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

import oregrade

CALIBRATE = ("calibrate", "plant.csv", "--target", "TFe", "-o", "plant.ogc")
QUICK = ("--inputs", "I_*", "--model", "ridge")


@pytest.fixture
def plant(cakes, run):
    cakes[0].write_csv("plant.csv")
    cakes[1].head(20).write_csv("new.csv")
    return cakes[0]


def files():
    return sorted(path.name for path in Path().iterdir())


def test_calibrate_predict_and_validate_keep_their_contract(plant, run):
    status, out, err = run(*CALIBRATE, *QUICK, "--json", "--no-report")
    keys = {"model", "n", "rmse", "mae", "r2", "bias", "coverage"}
    assert status == 0 and keys <= set(json.loads(out)["targets"]["TFe"])
    assert "I_Fe_Ka, I_Ca_Ka, I_Si_Ka, I_air" in err
    assert files() == ["new.csv", "plant.csv", "plant.ogc"]

    printed = pl.read_csv(run("predict", "plant.ogc", "new.csv")[1].encode())
    assert printed.columns == ["sample", "TFe", "TFe_low", "TFe_high", "status", "reason"]
    assert printed["sample"].equals(pl.read_csv("new.csv")["sample"])
    for name in ("g.csv", "g.xlsx", "g.parquet"):
        assert run("predict", "plant.ogc", "new.csv", "-o", name)[:2] == (0, "")
        assert oregrade.read(name).column("TFe").values == pytest.approx(printed["TFe"].to_numpy())

    checked = json.loads(run("validate", "plant.ogc", "new.csv", "--json", "-o", "check.html")[1])
    assert keys <= set(checked["targets"]["TFe"]) and checked["targets"]["TFe"]["n"] == 20
    assert "Calibration check" in Path("check.html").read_text(encoding="utf-8")


def test_inspect_describes_a_calibration(plant, run, simple):
    simple.save("plant.ogc")
    assert "lucas-tooth" in run("inspect", "plant.ogc")[1]
    assert json.loads(run("inspect", "plant.ogc", "--json")[1])["inputs"] == simple.inputs


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (None, ("--target", "Tfee", *QUICK), "Did you mean 'TFe'"),
        (None, ("--inputs", "I_Fe_Kaa"), "Did you mean 'I_Fe_Ka'"),
        (None, ("--inputs", "J_*"), "J_*"),
        (None, (), '--inputs "I_*"'),
        (None, ("--inputs", "I_*", "--model", "l-dcsn"), "Did you mean 'l-dscn'"),
        (None, ("--inputs", "I_*", "--model", "compton"), "--compton COL"),
        (None, (*QUICK, "--group", "stream"), "form 3 groups"),
        (None, (*QUICK, "--time", "stream"), "cannot be read as times"),
        (None, (*QUICK, "--exclude", "SIM-00999"), "has no sample 'SIM-00999'"),
        (None, (*QUICK, "--own-line", "TFe=Fe"), "not one of the inputs"),
        (None, (*QUICK, "--classes", "low,20,mid,10,high"), "rising limits"),
        (None, (*QUICK, "--preprocess", "snv"), "are for reflectance"),
        (None, (*QUICK, "--folds", "1"), "from 2"),
        (None, (*QUICK, "-o", "plant.csv"), "is an input"),
        (None, (*QUICK, "-o", "absent/plant.ogc"), "does not exist"),
        (lambda t: t.head(4), QUICK, "too few samples: 4"),
        (lambda t: t.with_columns(TFe=5), QUICK, "is constant"),
        (lambda t: t.with_columns(t["TFe"].cast(str).scatter(5, "6O.1")), QUICK, "line 7"),
        (lambda t: t.with_columns(t["I_air"].cast(str).scatter(0, "dead")), QUICK, "'dead'"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_writes_nothing(
    plant, run, change, arguments, message
):
    if change:
        change(plant).write_csv("plant.csv")
    status, out, err = run(*CALIBRATE, *arguments)
    assert (status, out) == (2, "") and message in err
    assert files() == ["new.csv", "plant.csv"]


def test_a_failed_prediction_leaves_the_earlier_output(plant, run, simple):
    simple.save("plant.ogc")
    Path("grades.csv").write_text("earlier", encoding="utf-8")
    plant.drop("I_air").write_csv("new.csv")
    status, _, err = run("predict", "plant.ogc", "new.csv", "-o", "grades.csv")
    assert status == 2 and "no column 'I_air'" in err
    assert Path("grades.csv").read_text(encoding="utf-8") == "earlier"
    assert run("predict", "plant.csv", "new.csv")[0] == 2


def test_the_report_stands_alone_and_keeps_users_text_as_text(plant, run):
    markup = "<script>$x_</script>"
    table = plant.with_columns(pl.col("stream", "sample") + markup, pl.col("TFe").alias(markup))
    table[3, markup] = 90.0
    table.write_csv("plant.csv")
    run("calibrate", "plant.csv", "--target", markup, "--by", "stream", *QUICK, "-o", "plant.ogc")
    page = Path("plant.html").read_text(encoding="utf-8")
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert not {"script", "link", "a", "iframe"} & {tag for tag, _ in tags}
    images = [found["src"] for tag, found in tags if tag == "img"]
    assert len(images) == 5
    for image in images:
        drawing = ElementTree.fromstring(base64.b64decode(image.split(";base64,")[1]))
        assert not [node for node in drawing.iter() if node.tag.endswith("script")]
    assert re.findall("<h3>([A-Z].*?)</h3>", page) == [
        "Predicted against assay",
        "Model comparison",
        "Statistics",
        "Selected inputs",
        "Residuals against grade",
        "Residuals against order",
        "Error density",
        "Autocorrelation of errors",
        "Suspect assays",
        "Grades that need more samples",
    ]
    assert "SIM-0004&lt;script&gt;" in page


def test_the_demo_runs_and_so_does_all_that_it_suggests(run):
    status, out, _ = run("demo")
    assert status == 0 and "Simulated" in out and "extrapolated" in out and "invalid" in out
    for line in out.split("Try next:")[1].splitlines():
        if line.startswith("  oregrade") and "oregrade demo" not in line:
            assert run(*shlex.split(line, posix=False)[1:])[0] == 0


def test_the_spectra_demo_advises_flowsheets(run):
    status, out, _ = run("demo", "spectra", "-o", "here")
    assert status == 0 and "91 samples" in out and "weak magnetic separation" in out
    page = Path("here/ore.html").read_text(encoding="utf-8")
    for words in (
        "coloured by grade",
        "wavelengths matter",
        "T² against Q",
        "Output norm",
        "ipso-elm",
    ):
        assert words in page


def test_the_demo_will_not_write_among_a_user_s_files(plant, run):
    status, _, err = run("demo", "-o", ".")
    assert status == 2 and "other files" in err and files() == ["new.csv", "plant.csv"]
