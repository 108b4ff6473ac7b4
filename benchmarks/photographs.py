"""`auto` against ridge on photographs, real and simulated, and the cost of large pictures."""

import tempfile
import time
import tracemalloc
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import oregrade
from benchmarks.dye_wells import DYES, write_wells
from oregrade.calibration.relative_errors import LIMIT
from oregrade.sensors.pictures import Preparation
from oregrade.sensors.regions import MIDDLE, Region
from oregrade.simulate import solutions

WELLS = Path(__file__).parents[2] / "shared" / "data" / "images" / "dye-wells-argonne"
SHARES = ["Pr (%)", "Nd (%)"]
WHOLE = Region(left=0, top=0, right=1, bottom=1)
SEEDS = range(3)


def table_of(path, column):
    files = pl.format("{}/{}", pl.lit(str(path.parent)), column)
    return pl.read_csv(path).with_columns(file=files)


def log_mean_colour(files, region, white=None):
    def mean(pixels, part):
        return pixels[part.tiles(pixels.shape)[0]].mean(axis=(0, 1))

    pictures = (np.asarray(Image.open(file).convert("RGB")) for file in files)
    return np.log([mean(p, region) / (mean(p, white) if white else 1) for p in pictures])


def ridge(region=MIDDLE, white=None):
    def predict(train, test, targets):
        model = make_pipeline(
            StandardScaler(), RidgeCV(np.logspace(-4, 3, 29), alpha_per_target=True)
        )
        model.fit(log_mean_colour(train["file"], region, white), train[targets].to_numpy())
        return model.predict(log_mean_colour(test["file"], region, white))

    return predict


def auto(**options):
    def predict(train, test, targets):
        calibration = oregrade.calibrate(train, targets, images="file", folds=2, **options)
        return calibration.predict(test)[targets].to_numpy()

    return predict


def held_out(method, table, targets, by="fold"):
    """Each part of the table, predicted by a method that was given only the rest."""
    predicted = np.empty((len(table), len(targets)))
    for part in table[by].unique():
        test = (table[by] == part).to_numpy()
        predicted[test] = method(table.filter(~test), table.filter(test), targets)
    return predicted


def rmse(predicted, table, targets):
    return np.sqrt(np.mean((predicted - table[targets].to_numpy()) ** 2, axis=0))


def geometric_mean(values):
    return np.exp(np.mean(np.log(values)))


def with_folds(table, seed):
    return table.with_columns(fold=np.random.default_rng(seed).permutation(len(table)) % 5)


def row(*cells):
    print("| " + " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells) + " |")


def header(title, *cells):
    print(f"\n{title}\n")
    row(*cells)
    row(*["---"] * len(cells))


def real_wells():
    table, dyes = table_of(WELLS / "labels.csv", "file"), list(DYES)
    methods = {"ridge, middle half": ridge(), "ridge, whole picture": ridge(WHOLE), "auto": auto()}
    header("Real dye wells, RMSE on the set's five folds", "method", *dyes, "auto over it")
    errors = {name: rmse(held_out(m, table, dyes), table, dyes) for name, m in methods.items()}
    for name, error in errors.items():
        row(name, *error, geometric_mean(errors["auto"] / error))

    header("From one plate to the other", "calibrated on", "method", *dyes, "flagged")
    for plate in table["plate"].unique().sort():
        train, test = table.filter(plate=plate), table.filter(pl.col("plate") != plate)
        graded = oregrade.calibrate(train, dyes, images="file").predict(test)
        flagged = f"{(graded['status'] != 'ok').mean():.0%}"
        row(plate, "auto", *rmse(graded[dyes].to_numpy(), test, dyes), flagged)
        row(plate, "ridge", *rmse(ridge()(train, test, dyes), test, dyes), "-")
        row(plate, "the mean", *rmse(train[dyes].to_numpy().mean(axis=0), test, dyes), "-")


def simulated_wells(folder):
    header("Simulated dye wells", "plates", "auto's RMSE over ridge's")
    dyes = list(DYES)
    for plates in (1, 2):
        ratios = []
        for seed in range(100 + plates - 1, 104, 2):
            table = with_folds(table_of(write_wells(folder / str(seed), seed), "file"), seed)
            ours, theirs = (rmse(held_out(m, table, dyes), table, dyes) for m in (auto(), ridge()))
            ratios.append(ours / theirs)
        row(plates, geometric_mean(ratios))


def simulated_solutions(folder):
    region, white = (Region.parse("", text, 1, 1) for text in (solutions.REGION, solutions.WHITE))
    where = {"region": solutions.REGION, "group": "sample"}
    methods = {
        "auto": auto(white=solutions.WHITE, **where),
        "ridge": ridge(region, white),
        "auto, no white": auto(**where),
        "ridge, no white": ridge(region),
    }
    tables = []
    for seed in SEEDS:
        path = folder / f"{seed}.csv"
        solutions.write_solutions(path, folder / f"photos{seed}", solutions.mixtures(), 100 + seed)
        tables.append(with_folds(table_of(path, "photo"), seed))
    every = pl.concat(tables)
    header(
        f"Simulated solutions, five folds by solution, {len(SEEDS)} seeds",
        *("method", "RMSE", "mean relative", "largest relative", "both shares within 5%"),
    )
    relative = {}
    for name, method in methods.items():
        predicted = np.vstack([held_out(method, table, SHARES) for table in tables])
        errors = relative[name] = np.abs(predicted / every[SHARES].to_numpy() - 1)
        shares = (errors.mean(), errors.max(), np.mean(errors.max(axis=1) <= LIMIT))
        row(name, rmse(predicted, every, SHARES).mean(), *(f"{share:.1%}" for share in shares))

    header("Where auto meets the limit", "weaker ion from, mol/L", "pictures", "within", "largest")
    weaker = np.tile(solutions.mixtures().min(axis=1), len(SEEDS))
    for least in np.unique(weaker)[:6]:
        errors = relative["auto"][weaker >= least].max(axis=1)
        row(least, len(errors), f"{np.mean(errors <= LIMIT):.1%}", f"{errors.max():.1%}")
    missed = relative["auto"].max(axis=1) > LIMIT
    print(f"\nIt holds for every picture with both ions over {weaker[missed].max():.3g} mol/L.")
    print(
        f"The strongest to miss it has {every['total (mol/L)'].filter(missed).max()} mol/L in all."
    )


def weak_solutions(folder):
    rng = np.random.default_rng(200)
    total = np.geomspace(0.01, 0.25, 300)
    share = rng.uniform(0.03, 0.97, len(total))
    molar = np.column_stack([share, 1 - share]) * total[:, None]
    solutions.write_solutions(folder / "new.csv", folder / "new", molar, 200)
    options = {"region": solutions.REGION, "white": solutions.WHITE, "group": "sample"}
    graded = pl.concat(
        oregrade.calibrate(folder / f"{seed}.csv", ["Pr", "Nd"], images="photo", **options)
        .predict(folder / "new.csv")
        .with_columns(total=total, truth=100 * share)
        for seed in SEEDS
    ).with_columns(
        pr=pl.col("truth").is_between("Pr_low", "Pr_high"),
        nd=(100 - pl.col("truth")).is_between("Nd_low", "Nd_high"),
    )
    header("New solutions", "mol/L in all", "flagged", "Pr held", "Nd held", "Pr's half-width")
    for low, high in pairwise((0.01, 0.05, 0.15, 0.25)):
        band = graded.filter(pl.col("total").is_between(low, high))
        ok = band.filter(status="ok")
        shares = (1 - len(ok) / len(band), ok["pr"].mean(), ok["nd"].mean())
        half = (ok["Pr_high"] - ok["Pr_low"]).median() / 2
        row(f"{low} to {high}", *(f"{share:.0%}" for share in shares), half)


def large_pictures(folder):
    path = folder / "large.jpg"
    frame = solutions.photograph(np.array([0.1, 0.1]), np.random.default_rng(0), 660)
    Image.fromarray(frame).save(path, quality=95)
    preparation = Preparation(region=MIDDLE, grid=(2, 5))
    header(
        f"JPEGs of {frame[..., 0].size / 1e6:.1f} megapixels",
        *("pictures", "seconds each", "over decoding alone", "peak of arrays, MB"),
    )
    for count in (3, 30):
        started = time.process_time()
        for _ in range(count):
            Image.open(path).load()
        decoded = time.process_time()
        tracemalloc.start()
        preparation.measure([path] * count)
        seconds, peak = time.process_time() - decoded, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row(count, seconds / count, seconds / (decoded - started), peak / 1e6)


if __name__ == "__main__":
    if WELLS.is_dir():
        real_wells()
    with tempfile.TemporaryDirectory() as scratch:
        for part in (simulated_solutions, weak_solutions, simulated_wells, large_pictures):
            part(Path(scratch))
