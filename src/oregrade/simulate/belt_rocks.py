"""Simulated rocks of a gold ore whose gold goes with its sulphides, and their places on a belt."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from oregrade.samples import Floats

MINERALS = {  # formula, and density in g/cm3
    "quartz": ("SiO2", 2.65),
    "chlorite": ("Mg3.5Fe1.5Al2Si3O10(OH)8", 2.85),
    "pyrite": ("FeS2", 5.01),
    "arsenopyrite": ("FeAsS", 6.07),
}
DENSITIES = np.array([density for _, density in MINERALS.values()])
PIXEL = 0.08  # cm
FACES = 22
MINERALISED = 0.3  # the share of rocks that come from the lode
SULPHIDES = {True: (0.045, 0.7), False: (0.002, 0.9)}  # by lode: median volume share, log spread
GOLD = np.array([0.02, 0.02, 15.0, 70.0])  # g/t in each mineral
GOLD_SPREAD = 0.5  # of the logarithm, between rocks
NUGGET, NUGGET_SHARE = 150.0, 0.3  # micrograms in a typical coarse grain; their share of the gold
TRIES = 60  # places where a rock is tried before it is left off the belt


@dataclass(frozen=True)
class Rock:
    paths: Floats  # cm of each mineral, as (minerals, rows, columns)
    mass: float  # g
    gold: float  # g/t


def make_rock(rng: np.random.Generator, diameter: float, lode_share: float = MINERALISED) -> Rock:
    """A flattened polyhedron about `diameter` pixels across, with sulphides in patches."""
    thickness = _thickness(rng, diameter)
    median, spread = SULPHIDES[bool(rng.random() < lode_share)]
    patches = ndimage.gaussian_filter(rng.normal(size=thickness.shape), 2)
    patches = np.exp(0.8 * patches / patches.std())
    patches /= np.average(patches, weights=thickness)
    sulphide = np.minimum(rng.lognormal(np.log(median), spread) * patches, 0.9)
    # Iron in barren chlorite looks like a little sulphide, as it does to a real sorter.
    chlorite, arsenical = rng.beta(2, 4), rng.beta(2, 4)
    host = 1 - sulphide
    shares = [host * (1 - chlorite), host * chlorite, sulphide * (1 - arsenical)]
    paths = np.array([*shares, sulphide * arsenical]) * thickness
    grams = paths.sum(axis=(1, 2)) * PIXEL**2 * DENSITIES
    micrograms = grams @ GOLD * rng.lognormal(0, GOLD_SPREAD)
    nuggets = rng.poisson(NUGGET_SHARE * micrograms / NUGGET)
    micrograms = (1 - NUGGET_SHARE) * micrograms + NUGGET * rng.lognormal(-0.5, 1, nuggets).sum()
    return Rock(paths, float(grams.sum()), float(micrograms / grams.sum()))


def _thickness(rng: np.random.Generator, diameter: float) -> Floats:
    """The cm of rock over each pixel of its bounding box."""
    normals = np.vstack([rng.normal(size=(FACES, 3)), np.eye(3) + 0.01, -np.eye(3) - 0.01])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    radius = diameter / 2
    reach = np.arange(-2 * radius, 2 * radius)
    place = (reach + 1j * reach[:, None]) * np.exp(2j * np.pi * rng.random())
    stretch = rng.uniform(1, 1.3)
    x, y = place.real / stretch / radius, place.imag * stretch / radius
    a, b, c = normals.T[..., None, None]
    heights = (rng.uniform(0.75, 1, a.shape) - a * x - b * y) / c
    upward = normals[:, 2] > 0
    depth = np.maximum(heights[upward].min(axis=0) - heights[~upward].max(axis=0), 0)
    [box] = ndimage.find_objects((depth > 0).astype(int))
    return depth[box] * radius * PIXEL * rng.uniform(0.5, 0.8)


def lay_rocks(
    rng: np.random.Generator,
    shape: tuple[int, int],
    cover: float,
    diameters: tuple[float, float] = (28, 56),
    gap: int = 4,
    lode_share: float = MINERALISED,
) -> tuple[Floats, list[dict[str, float]]]:
    """Rocks, wholly in view and `gap` pixels apart, until `cover` of the belt is under them.

    Returns the cm of each mineral at each pixel, and each rock's box, area, mass and gold.
    """
    paths = np.zeros((len(MINERALS), *shape))
    taken = np.zeros(shape, bool)
    laid: list[dict[str, float]] = []
    covered = left_off = 0
    while covered < cover * taken.size and left_off < TRIES:
        rock = make_rock(rng, rng.uniform(*diameters), lode_share)
        outline = rock.paths.any(axis=0)
        height, width = outline.shape
        room = ndimage.maximum_filter(np.pad(outline, gap), 2 * gap + 1)
        free = np.subtract(shape, room.shape)
        for top, left in rng.integers(0, free + 1, (TRIES, 2)) if free.min() >= 0 else ():
            if not taken[top : top + room.shape[0], left : left + room.shape[1]][room].any():
                y, x, area = int(top) + gap, int(left) + gap, int(outline.sum())
                taken[y : y + height, x : x + width] |= outline
                paths[:, y : y + height, x : x + width] += rock.paths
                box = {"x": x, "y": y, "width": width, "height": height, "area": area}
                laid.append({**box, "mass": rock.mass, "gold": rock.gold})
                covered += area
                break
        else:
            left_off += 1
    return paths, laid
