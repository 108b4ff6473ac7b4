"""The commands as Python functions. Each imports what it needs only when called."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oregrade import readers
from oregrade.errors import InputError
from oregrade.readers import ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from oregrade.calibration.validate import Check
    from oregrade.runtime.calibration import Calibration
    from oregrade.samples import Samples

Names = str | Sequence[str]


def read(source: Any, **read_options: Any) -> "Samples":
    """Read a table, an instrument file, a folder, or a pandas or polars frame.

    The options are the reading flags: `id`, `encoding`, `sheet`, `decimal`, `date_order` and
    `axis_unit`. Every function that reads takes them.
    """
    return readers.read(source, ReadOptions(**read_options))


def calibrate(
    readings: Any,
    target: Names,
    *,
    assays: Any = None,
    inputs: Names = (),
    group: str | None = None,
    time: str | None = None,
    by: str | None = None,
    model: str = "auto",
    compare: Names = (),
    own_lines: Mapping[str, str] | None = None,
    compton: str | None = None,
    exclude: Names = (),
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    **read_options: Any,
) -> "Calibration":
    """Fit and validate a calibration. The arguments are those of `oregrade calibrate`.

    `progress` is called with the fits done and the fits in all.
    """
    from oregrade.calibration import calibrate as calibrating
    from oregrade.calibration.campaign import Campaign
    from oregrade.runtime.manifest import Settings

    if not target:
        raise InputError("Name at least one target: the column of assays to predict.")
    if seed < 0:
        raise InputError(f"The seed is {seed}, but must not be negative.")
    settings = Settings(
        targets=_names(target),
        inputs=_names(inputs),
        group=group,
        time=time,
        by=by,
        model=model,
        compare=_names(compare),
        own_lines=dict(own_lines or {}),
        compton=compton,
        exclude=_names(exclude),
        seed=seed,
    )
    campaign = Campaign.read(readings, assays, settings, ReadOptions(**read_options))
    return calibrating.calibrate(campaign, progress)


def load(path: str | Path) -> "Calibration":
    """Open an `.ogc` file."""
    from oregrade.runtime.calibration import Calibration

    return Calibration.load(path)


def validate(
    calibration: "Calibration",
    readings: Any,
    *,
    assays: Any = None,
    by: str | None = None,
    **read_options: Any,
) -> "Check":
    """Compare a calibration's grades with the assays of new samples."""
    from oregrade.calibration import validate as validating

    return validating.validate(calibration, readings, assays, ReadOptions(**read_options), by)


def report(result: "Calibration | Check", path: str | Path) -> None:
    """Write the HTML report of what `calibrate` or `validate` returned."""
    from oregrade.reports.account import Account
    from oregrade.reports.page import write_page

    write_page(Account.of(result), Path(path))


def xrt(
    low: str | Path,
    high: str | Path,
    *,
    save_curves: str | Path | None = None,
    pictures: str | Path | None = None,
    **options: Any,
) -> "pl.DataFrame":
    """One row for each rock in two dual-energy X-ray images, or in two folders of them.

    The options are those of `oregrade xrt`: `reference`, `flat` and `dark`, each a pair of low-
    and high-energy paths, `curves` and `min_area`. Nothing is written unless `save_curves` names
    a file, or `pictures` a folder for the numbered rocks.
    """
    import polars as pl

    from oregrade.files import check_output
    from oregrade.reports.numbered_rocks import draw_into
    from oregrade.sensors.xray.survey import Survey

    survey = Survey(low, high, **options)
    if save_curves:
        check_output(Path(save_curves), survey.files)
        survey.curves.save(Path(save_curves))
    tables = []
    for measured in survey:
        tables.append(measured.rocks)
        if pictures:
            draw_into(Path(pictures), measured)
    for note in sorted(survey.notes):
        warnings.warn(note, stacklevel=2)
    return pl.concat(tables, rechunk=True)


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))
