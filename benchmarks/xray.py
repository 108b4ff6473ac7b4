"""Dual-energy X-ray frames: features against scikit-image, speed, memory, and rocks found.

Every frame is simulated. Times are the least processor time of several runs, on one thread.
"""

import shutil
import time
import tracemalloc
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from skimage.measure import regionprops, regionprops_table
from threadpoolctl import threadpool_limits

from oregrade.cli.xrt import xrt
from oregrade.sensors.xray.density import STARVED, fit_curves, steps
from oregrade.sensors.xray.features import features, sizes
from oregrade.sensors.xray.frame import scan
from oregrade.sensors.xray.runs import Runs
from oregrade.simulate.belt_images import Scanner
from oregrade.simulate.belt_rocks import lay_rocks

SHAPE = (600, 2600)
SIZES = {"12 to 24": (12, 24), "28 to 56": (28, 56), "50 to 90": (50, 90)}
CONDITIONS = {
    "20% covered": ({}, {}),
    "A twentieth of the photons": ({}, {"photons": 300}),
    "Offset from -15 to 12 px, 7.3 px along": ({}, {"offset": (-15, 12), "lag": -7.3}),
    "Rocks 9 to 16 px across": ({"diameters": (9, 16), "cover": 0.1}, {}),
    "Rocks 110 to 170 px across": ({"diameters": (110, 170)}, {}),
    "40% covered, rocks may touch": ({"cover": 0.4, "gap": 0}, {}),
}


def seconds(work, repeats=7):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def crowded(diameters):
    rng = np.random.default_rng(0)
    return Scanner().expose(lay_rocks(rng, SHAPE, 0.25, diameters)[0], rng)


def by_oregrade(labels, count, low, high, table):
    runs = Runs.of(labels, count)
    plain, banded = features(runs, low.take(runs.pixels), high.take(runs.pixels), table)
    return np.column_stack([*(sizes(runs) | plain | banded).values()])


def from_sums(top, left, bottom, right, area, low, high, lit_low, lit_high, median, lit, *above):
    columns = [left, top, right - left, bottom - top, area, np.sqrt(4 * area / np.pi), high]
    columns += [low / area, high / area, lit_low / lit_high, 1 - lit / area, lit_low / median - 1]
    for lower, upper in zip(above, above[2:], strict=False):
        columns += [upper / area, (lower - upper) / area, (lit - lower) / area]
    return np.column_stack(columns)


def by_regionprops_table(labels, count, low, high, table):
    """One image for each summed quantity, and its mean over each region."""
    lit, curves = low < STARVED, table.take(steps(high), axis=1)
    lit_low = low * lit
    images = np.dstack([low, high, lit_low, high * lit, curves[0] * lit, lit, *(lit_low > curves)])
    found = regionprops_table(labels, images, ("bbox", "area", "intensity_mean"))
    *box, area = list(found.values())[:5]
    return from_sums(*box, area, *(mean * area for mean in list(found.values())[5:]))


def by_regionprops_loop(labels, count, low, high, table):
    """Only each region's box and mask from scikit-image, and the sums in NumPy."""
    rows = []
    for region in regionprops(labels):
        lows, highs = low[region.slice][region.image], high[region.slice][region.image]
        lit = lows < STARVED
        lit_low, lit_high = lows[lit], highs[lit]
        curves = table.take(steps(lit_high), axis=1)
        sums = [part.sum() for part in (lows, highs, lit_low, lit_high, curves[0])]
        rows.append([*region.bbox, len(lows), *sums, len(lit_low), *(lit_low > curves).sum(axis=1)])
    return from_sums(*np.array(rows).T)


def against_regionprops():
    print(
        "| Rocks across, px | Rocks | Features | `regionprops_table` | `regionprops` and NumPy "
        "| Counts to features |\n|---|--:|--:|--:|--:|--:|"
    )
    for name, diameters in SIZES.items():
        images = crowded(diameters)
        frame = scan(*images)
        table = fit_curves([(frame.low, frame.high)], "all rocks").table()
        low, high = np.zeros((2, *SHAPE), np.float32)
        low.flat[frame.runs.pixels], high.flat[frame.runs.pixels] = frame.low, frame.high
        given = frame.labels, frame.runs.count, low, high, table
        ours = seconds(lambda given=given: by_oregrade(*given), 15)
        cells = [name, f"{frame.runs.count:,}", f"{ours * 1000:.1f} ms"]
        for peer in (by_regionprops_table, by_regionprops_loop):
            np.testing.assert_allclose(peer(*given), by_oregrade(*given), rtol=1e-4, atol=1e-4)
            theirs = seconds(lambda peer=peer, given=given: peer(*given))
            cells.append(f"{theirs * 1000:.0f} ms ({theirs / ours:.1f}x)")
        whole = ours + seconds(lambda images=images: scan(*images))
        cells.append(f"{whole * 1000:.0f} ms, {low.size / whole / 1e6:.0f} million pixel pairs/s")
        print(f"| {' | '.join(cells)} |")


def memory():
    print("| Frames | Peak memory allocated by the command |\n|--:|--:|")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for energy, counts in zip(("low", "high"), crowded((28, 56)), strict=True):
            (folder / energy).mkdir()
            Image.fromarray(counts).save(folder / f"{energy}.tif")
        for frames in (3, 30):
            for number in range(frames):
                for energy in ("low", "high"):
                    shutil.copy(folder / f"{energy}.tif", folder / energy / f"{number}.tif")
            with redirect_stderr(StringIO()):
                xrt(folder / "low.tif", folder / "high.tif", folder / "rocks.csv")  # the imports
                tracemalloc.start()
                xrt(folder / "low", folder / "high", folder / "rocks.csv")
            print(f"| {frames} | {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB |")
            tracemalloc.stop()


def rocks_found(frames=10):
    print(
        "| Simulated belt | Rocks laid | Found | Box within 4 px | Worst offset error |\n"
        "|---|--:|--:|--:|--:|"
    )
    for name, (belt, settings) in CONDITIONS.items():
        rng, scanner = np.random.default_rng(100), Scanner(**settings)
        laid = found = right = worst = 0
        for _ in range(frames):
            paths, rocks = lay_rocks(rng, **{"shape": (400, 800), "cover": 0.2, **belt})
            frame = scan(*scanner.expose(paths, rng))
            x, y, width, height = np.array([[*rock.values()][:4] for rock in rocks]).T
            true = np.column_stack([x, y, x + width, y + height])
            apart = np.abs(true[:, None] - np.column_stack(frame.runs.bounds)).max(axis=2)
            laid, found = laid + len(rocks), found + frame.runs.count
            right += np.count_nonzero(apart.min(axis=1) <= 4)
            error = frame.offset.at(np.arange(800)) - np.linspace(*scanner.offset, 800)
            along = abs(frame.offset.along - scanner.lag)
            worst = max(worst, np.abs(error[frame.runs.column]).max(), along)
        print(f"| {name} | {laid:,} | {found:,} | {right:,} | {worst:.2f} px |")


if __name__ == "__main__":
    with threadpool_limits(1):
        for table in (against_regionprops, memory, rocks_found):
            table()
            print()
