"""Reading a folder of 1,000 instrument files, against a peer and against the floor.

Each folder holds copies of one real file. The floor only loads the bytes and, for a text format,
converts its numbers with numpy, told where they are. The peer returns each file's spectrum, and
neither checks nor stacks them.
"""

import contextlib
import io
import shutil
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

import brukeropus
import jcamp
import numpy as np
import pdz_tool
import specdal.reader

from oregrade.readers.instruments import read_instruments

FOLDER = Path(__file__).parents[2] / "shared" / "data" / "instrument-files"
FILES = 1000
REPEATS = 3


def numbers_between(start, end, one_line=False):
    def floor(path):
        text = path.read_bytes().decode("latin-1").partition(start)[2]
        text = text.partition(end)[0] if end else text
        if one_line:
            return np.loadtxt([text.replace("\r", "").replace("\n", " ").replace(",", " ")])
        return np.loadtxt(text.splitlines())

    return floor


def specdal_read(path):
    return specdal.reader.read(str(path))


def pdz_read(path):
    return pdz_tool.PDZTool(str(path)).parse()


CASES = [
    ("svc-sig/BNL13001_000.sig", numbers_between("data= ", None), "specdal", specdal_read),
    ("sed/example.sed", numbers_between("Reflect. %", None), "specdal", specdal_read),
    ("asd/44231B009-1-FW300000.asd", Path.read_bytes, "specdal", specdal_read),
    ("jcamp-dx/ethanol.jdx", numbers_between("(Y..Y))", "##", True), "jcamp", jcamp.readfile),
    ("jcamp-dx/isopropanol_ASDF.jdx", None, "jcamp", jcamp.readfile),
    ("bruker-opus/test_spectra.0", Path.read_bytes, "brukeropus", brukeropus.read_opus),
    ("bruker-pdz/pdz25_example_dual_phase.pdz", Path.read_bytes, "pdz-tool", pdz_read),
    ("amptek-mca/minix_20kV_15uA_sdd.mca", numbers_between("<<DATA>>", "<<", True), None, None),
    (
        "emsa-msa/Fe_50kv_50_ma_Rh_vac_D1.msa",
        numbers_between("#SPECTRUM    :", "#", True),
        None,
        None,
    ),
    ("bruker-spx/bruker_nano.spx", numbers_between("<Channels>", "<", True), None, None),
]


def one_by_one(read):
    return read and (lambda folder: [read(path) for path in sorted(folder.iterdir())])


def best_times(jobs, folder):
    """The least time of each job, taking turns so that a busy spell slows them alike."""
    best = [np.inf] * len(jobs)
    for _ in range(REPEATS):
        for place, job in enumerate(jobs):
            if job:
                start = time.perf_counter()
                job(folder)
                best[place] = min(best[place], time.perf_counter() - start)
    return best


@contextlib.contextmanager
def copies(source, count):
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            shutil.copyfile(source, Path(folder, f"S{number}{source.suffix}"))
        yield Path(folder)


def growth():
    print("\n| .sig files | Seconds | Peak memory over the result's |\n|---|---|---|")
    for count in (FILES, 10 * FILES):
        with copies(FOLDER / CASES[0][0], count) as folder:
            [seconds] = best_times([read_instruments], folder)
            tracemalloc.start()
            size = read_instruments(folder).spectra.values.nbytes
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        print(f"| {count:,} | {seconds:.2f} | {peak / size:.1f} |")


def main():
    warnings.simplefilter("ignore")
    print("| File | oregrade (s) | Times the floor | Peer | Peer's time over ours |")
    print("|---|---|---|---|---|")
    for name, floor, peer_name, peer in CASES:
        source = FOLDER / name
        with copies(source, FILES) as folder, contextlib.redirect_stdout(io.StringIO()):
            jobs = [read_instruments, one_by_one(floor), one_by_one(peer)]
            ours, least, theirs = best_times(jobs, folder)
        over_floor = f"{ours / least:.1f}" if floor else ""
        lead = f"{theirs / ours:.1f}" if peer else ""
        print(f"| {source.name} | {ours:.2f} | {over_floor} | {peer_name or ''} | {lead} |")
    growth()


if __name__ == "__main__":
    main()
