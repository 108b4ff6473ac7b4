"""Photographs: where to look in them, and what was assumed of the light."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oregrade.calibration.campaign import Campaign
from oregrade.calibration.colour_domain import ColourDomain
from oregrade.calibration.domain import Box
from oregrade.calibration.line_sensing import MOST_DOMAIN_ROWS
from oregrade.calibration.recipes import Layout
from oregrade.calibration.task import FEWEST_SAMPLES
from oregrade.errors import InputError, listing
from oregrade.runtime.manifest import Settings, Target
from oregrade.samples import Floats, Indices, Mask, plain
from oregrade.sensors.lines import Input
from oregrade.sensors.picture_checks import Pictures, Usual, empty_cells
from oregrade.sensors.pictures import FEATURES, Preparation, open_photograph, pictures_of
from oregrade.sensors.regions import MIDDLE, Region

NO_WHITE = "none"
BLANK = 0.02  # of a target's highest assay


class PictureSensing:
    """A row is a whole picture, so its tiles cannot fall on both sides of a split."""

    def __init__(self, campaign: Campaign) -> None:
        samples, settings = campaign.samples, campaign.settings
        assert settings.images
        if settings.inputs or settings.ranges or settings.preprocess:
            raise InputError("Leave out --inputs, --range and --preprocess: --images is the input.")
        self.paths = pictures_of(samples, settings.images)
        self.preparation = _preparation(settings, *_first_size(self.paths, samples.source))
        shots = self.preparation.measure(self.paths)
        self.names, self.features, self.faults = [*FEATURES], shots.features, shots.faults
        if all(self.faults):
            causes = listing(dict.fromkeys(self.faults), 2)
            raise InputError(
                f"{samples.source}: no picture is usable: {causes}. "
                "Check the exposure, --region and --white."
            )
        has_white = self.preparation.white is not None
        self.faults[empty_cells(shots, has_white) & ~_blanks(campaign)] = "the cell looks empty"
        usual = Usual.fit(shots, has_white, has_white or settings.region is not None)
        self.pictures = Pictures(column=settings.images, preparation=self.preparation, usual=usual)
        self.seed = settings.seed

        self.notes = _assumptions(settings, has_white)
        doubts, ids = np.where(self.faults != "", "", usual.doubts(shots)), campaign.ids(self.names)
        for doubt in filter(None, dict.fromkeys(doubts)):
            names = listing(ids.filter(doubts == doubt), 20)
            self.notes.append(f"Check {names}, used although {doubt}. --exclude leaves one out.")
        self.notes += _repeat_notes(campaign, ids)

    def tiles(self, row: int, size: int) -> NDArray[np.uint8]:
        """A usable row's tiles, read afresh, as white-corrected sRGB (tiles, size, size, 3)."""
        return self.preparation.tiles(self.paths[row], size)

    def features_learnt_from(self, rows: Indices) -> Floats:
        return self.features

    def layout(self, target: str) -> Layout:
        return Layout(None, None, None, self.seed, colours=True)

    def fit_domain(self, X: Floats, seed: int) -> ColourDomain:
        return ColourDomain.fit(X[:: len(X) // MOST_DOMAIN_ROWS + 1], seed)

    def fit_box(self, X: Floats, y: Floats) -> Box:
        return Box.fit(X[:, :0], y)

    def nudges(self, X: Floats) -> dict[str, Floats]:
        return dict(zip(self.names, np.diag(X.std(axis=0)), strict=True))

    def manifest_fields(self, targets: Sequence[Target], views: Sequence[Any]) -> dict[str, Any]:
        inputs = [
            Input(name=name, lowest=values.min(), highest=values.max())
            for name, values in zip(self.names, self.features[self.faults == ""].T, strict=True)
        ]
        return {"inputs": inputs, "pictures": self.pictures}


def _first_size(paths: Sequence[Path | None], source: str) -> tuple[int, int]:
    """The width and height of the first picture that can be read."""
    for path in paths:
        with suppress(InputError):
            height, width, _ = open_photograph(path).pixels.shape
            return width, height
    raise InputError(
        f"{source}: none of the pictures can be read, such as {next(filter(None, paths), 'none')}. "
        "--images is the column of their files: JPEG, PNG or TIFF, from the table's own folder."
    )


def _preparation(settings: Settings, width: int, height: int) -> Preparation:
    region, white = MIDDLE, None
    if settings.region:
        region = Region.parse("--region", settings.region, width, height)
    if settings.white and plain(settings.white) != NO_WHITE:
        white = Region.parse("--white", settings.white, width, height)
        if white.overlaps(region):
            raise InputError(
                f"--white {white} overlaps the sample's region, {region}. Set that with --region, "
                "and choose for --white a white card or backdrop beside it."
            )
    is_wide = (region.right - region.left) * width >= (region.bottom - region.top) * height
    return Preparation(region=region, grid=(2, 5) if is_wide else (5, 2), white=white)


def _blanks(campaign: Campaign) -> Mask:
    """The standards that hold next to nothing of any target, and so should look empty."""
    assays = np.column_stack([column.values for column in campaign.assays.values()])
    return ~(assays > BLANK * np.fmax.reduce(assays)).any(axis=1)


def _assumptions(settings: Settings, has_white: bool) -> list[str]:
    notes = []
    if not has_white:
        notes.append(
            "There is no white reference, so the light and the camera's settings are assumed never "
            "to change. A change would be taken for one of composition. --white names a reference."
        )
    if not settings.region:
        notes.append("The sample is assumed to fill the middle half of each picture: see --region.")
    return notes


def _repeat_notes(campaign: Campaign, ids: pl.Series) -> list[str]:
    if (shots := campaign.repeat_shots()) is None:
        return []
    assayed = np.any([~np.isnan(column.values) for column in campaign.assays.values()], axis=0)
    samples = len(np.unique(shots[assayed]))
    if samples >= ids.filter(assayed).n_unique():
        return []
    note = (
        f"Pictures with the same assays are taken for one sample, which leaves {samples}. "
        "If they are of different samples, give the column that names those as --group."
    )
    if samples < FEWEST_SAMPLES:
        raise InputError(f"{campaign.samples.source} has too few samples. {note}")
    return [note]
