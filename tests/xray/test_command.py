"""`oregrade xrt` and `oregrade.xrt` as they are used, and the simulated campaign."""

import json
import shutil
import tracemalloc

import numpy as np
import polars as pl
import pytest
from PIL import Image
from polars.testing import assert_frame_equal
from scipy.stats import spearmanr

import oregrade
from oregrade.reports.numbered_rocks import CUT, WHOLE
from oregrade.simulate.belt import laboratory_sheet
from oregrade.simulate.belt_images import transmission


def test_folders_give_one_table_its_curves_and_a_picture_a_frame(campaign, command, tmp_path):
    folder, truth = campaign
    status, out, _ = command(folder / "low", folder / "high", "-o", tmp_path / "p.csv", "--json")
    rocks, summary = pl.read_csv(tmp_path / "p.csv"), json.loads(out)
    assert (status, summary["frames"], summary["rocks"]) == (0, 3, len(truth))
    assert rocks["sample"].to_list() == list(range(1, len(truth) + 1))
    assert rocks.columns[5:] == ["x", "y", "width", "height", "area", *summary["features"]]
    assert len(list((tmp_path / "p_pictures").glob("simulated_*.png"))) == 3
    again = oregrade.xrt(folder / "low", folder / "high", curves=tmp_path / "p.curves.json")
    assert_frame_equal(again, rocks, check_dtypes=False)
    # With no reference, DM-60's high band holds the 30% of all pixels that lie above DM-70.
    high = rocks[f"xrt_dm60_high_{summary['curves']['code']}"]
    assert np.average(high, weights=rocks["area"]) == pytest.approx(0.3, abs=0.01)


def test_the_picture_marks_cut_rocks_and_never_replaces_an_input(discs, save, command, tmp_path):
    pair = save(discs((60, 5, 25), (200, 70, 25)))
    assert command(*pair, "-o", tmp_path / "p.csv")[0] == 0
    inks = np.asarray(Image.open(tmp_path / "p.png"))
    assert (inks[29, 60], inks[94, 200]) == (CUT, WHOLE)
    assert WHOLE in inks[62:78, 192:208]
    status, _, message = command(*pair, "-o", tmp_path / "low.csv")
    assert status == 2
    assert "is an input" in message


def test_features_follow_the_simulated_gold_and_mass(campaign):
    folder, truth = campaign
    waste = folder / "waste_low.tif", folder / "waste_high.tif"
    rocks = oregrade.xrt(folder / "low", folder / "high", reference=waste)
    sheet = laboratory_sheet(truth, rocks)
    assert sheet["sample"].equals(rocks["sample"])
    assert sheet["mass (g)"].sum() == pytest.approx(truth["mass"].sum(), rel=0.001)
    assert np.corrcoef(rocks["xrt_bulk"], sheet["mass (g)"])[0, 1] > 0.98
    assert spearmanr(rocks[f"xrt_excess_{rocks['curves'][0]}"], sheet["Au (g/t)"])[0] > 0.4


def test_the_simulated_beam_hardens_and_pyrite_outdoes_quartz_at_low_energy():
    paths = np.zeros((4, 2, 50))
    paths[0, 0], paths[2, 1] = np.linspace(0.1, 5, 50), np.linspace(0.02, 2, 50)
    low, high = -np.log(transmission(paths))
    assert np.all(np.diff(low / high) < 0)
    assert np.all(np.interp(high[0], high[1], low[1]) > low[0])
    # Quartz absorbs 0.17 cm2/g at 100 keV.
    assert high[0, -1] == pytest.approx(0.17 * 2.65 * 5, rel=0.15)


def test_a_model_refuses_features_made_with_other_curves(campaign, tmp_path):
    folder, truth = campaign
    rocks = oregrade.xrt(folder / "low", folder / "high", save_curves=tmp_path / "c.json")
    table = rocks.join(laboratory_sheet(truth, rocks), on="sample")
    model = oregrade.calibrate(table, "Au", inputs="xrt_*", model="ridge")
    pair = [folder / energy / "simulated_01.tif" for energy in ("low", "high")]
    same = oregrade.xrt(*pair, curves=tmp_path / "c.json")
    assert_frame_equal(same, rocks.head(len(same)))
    assert len(model.predict(same)) == len(same)
    with pytest.raises(oregrade.InputError, match=rocks["curves"][0]):
        model.predict(oregrade.xrt(*pair))


def test_files_pair_by_name_in_counting_order_past_empty_frames(discs, save, tmp_path):
    for number in (10, 2):
        save(discs((60, 50, 20 + number)), (f"a/Low_{number}.tif", f"a/High_{number}.png"))
    save(discs(), ("a/Low_1.tif", "a/High_1.tif"))
    (tmp_path / "a" / "Thumbs.db").write_bytes(b"")
    rocks = oregrade.xrt(tmp_path / "a", tmp_path / "a", pictures=tmp_path / "drawn")
    assert rocks.select("sample", "frame", "width").rows() == [(1, "Low_2", 45), (2, "Low_10", 61)]


def test_tiffs_of_either_byte_order_and_any_compression_read_alike(discs, save, tmp_path):
    low, high = discs((60, 50, 25))
    Image.fromarray(low.astype(">u2")).save(tmp_path / "a.tif")
    Image.fromarray(high).save(tmp_path / "b.tif", compression="tiff_lzw")
    found = oregrade.xrt(tmp_path / "a.tif", tmp_path / "b.tif")
    assert_frame_equal(found.drop("frame"), oregrade.xrt(*save((low, high))).drop("frame"))


def test_a_clipped_belt_and_a_thin_reference_are_warned_of(discs, save):
    with pytest.warns(UserWarning, match="full scale"):
        oregrade.xrt(*save(discs((60, 50, 25), belt=70_000)))
    images = discs((60, 50, 25))
    thin = save([(np.sqrt(i / 5e4) * 5e4).astype(np.uint16) for i in images], ("a.png", "b.png"))
    with pytest.warns(UserWarning, match="thicker"):
        oregrade.xrt(*save(images), reference=thin)


def test_memory_does_not_grow_with_the_frames(discs, save, command, tmp_path):
    pair = save(discs((80, 60, 50), (200, 60, 50)), ("low/0.tif", "high/0.tif"))
    peaks = []
    for frames in (2, 3, 30):  # the first run pays for the imports
        for file in pair:
            for number in range(1, frames):
                shutil.copy(file, file.with_stem(str(number)))
        tracemalloc.start()
        assert command(tmp_path / "low", tmp_path / "high", "-o", tmp_path / "p.csv")[0] == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 500_000
