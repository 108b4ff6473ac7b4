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
    from oregrade.monitoring.replay import Replay
    from oregrade.runtime.calibration import Calibration
    from oregrade.runtime.rule import Rule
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
    classes: str | Mapping[str, str] | None = None,
    ranges: Names = (),
    preprocess: str | None = None,
    phase: int | None = None,
    images: str | None = None,
    region: str | None = None,
    white: str | None = None,
    preset: str = "quick",
    weighting: str = "mgda",
    checkpoints: str | Path | None = None,
    folds: int | None = None,
    repeats: int = 1,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    **read_options: Any,
) -> "Calibration":
    """Fit and validate a calibration. The arguments are those of `oregrade calibrate`.

    `progress` is called with the fits done and the fits in all; a network counts its epochs.
    Networks keep their state in the folder `checkpoints`, and resume from what they find there.
    """
    from oregrade.calibration import calibrate as calibrating
    from oregrade.calibration.campaign import Campaign
    from oregrade.runtime.classes import Classes
    from oregrade.runtime.manifest import Settings

    if isinstance(classes, str):
        classes = dict.fromkeys(_names(target), classes)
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
        classes={name: Classes.parse(text) for name, text in (classes or {}).items()},
        axis_unit=read_options.get("axis_unit"),
        ranges=_names(ranges),
        preprocess=preprocess,
        phase=phase,
        images=images,
        region=region,
        white=white,
        preset=preset,
        weighting=weighting,
        folds=folds,
        repeats=repeats,
        seed=seed,
    )
    campaign = Campaign.read(readings, assays, settings, ReadOptions(**read_options))
    return calibrating.calibrate(campaign, progress, Path(checkpoints) if checkpoints else None)


def load(path: str | Path) -> "Calibration | Rule":
    """Open an `.ogc` file: a calibration or a sorting rule."""
    from oregrade.runtime.archive import is_rule
    from oregrade.runtime.calibration import Calibration
    from oregrade.runtime.rule import Rule

    return Rule.load(path) if is_rule(Path(path)) else Calibration.load(path)


def validate(
    calibration: "Calibration | Rule",
    readings: Any,
    *,
    assays: Any = None,
    by: str | None = None,
    **read_options: Any,
) -> "Check":
    """Compare a calibration's grades with the assays of new samples."""
    from oregrade.calibration import validate as validating

    calibration = _grading(calibration, "validate")
    return validating.validate(calibration, readings, assays, ReadOptions(**read_options), by)


def replay(
    readings: Any,
    target: str,
    *,
    time: str,
    assays: Any = None,
    inputs: Names = (),
    by: str | None = None,
    assay_delay: str = "2h",
    warm_up: str = "30d",
    lag: str | Mapping[str, str] = "0",
    assay_time: str | None = None,
    reported: str | None = None,
    composite: str | None = None,
    time_zone: str | None = None,
    model: str = "ridge",
    progress: Callable[[int, int], None] | None = None,
    **read_options: Any,
) -> "Replay":
    """Live through a plant's history. The arguments are those of `oregrade replay`.

    `lag` is one for all streams, or a mapping from stream to lag. `progress` counts streams.
    """
    from oregrade.monitoring import replay as replaying
    from oregrade.monitoring.request import Request

    request = Request(
        time=time,
        target=target,
        inputs=_names(inputs),
        by=by,
        assay_delay=assay_delay,
        warm_up=warm_up,
        lag={"": lag} if isinstance(lag, str) else lag,
        assay_time=assay_time,
        reported=reported,
        composite=composite,
        time_zone=time_zone,
        model=model,
    )
    return replaying.replay(readings, assays, request, ReadOptions(**read_options), progress)


def transfer(
    calibration: "Calibration | Rule", first: Any, second: Any, **read_options: Any
) -> "Calibration":
    """A calibration for a second instrument, from readings of the same samples on both."""
    from oregrade.calibration import transfer as transferring

    return transferring.transfer(
        _grading(calibration, "transfer"), first, second, ReadOptions(**read_options)
    )


def report(result: "Calibration | Check | Replay | Rule", path: str | Path) -> None:
    """Write the HTML report of what `calibrate`, `validate`, `replay` or `sort` returned.

    For a sorting rule, a name that ends in .xlsx gives its workbook.
    """
    from oregrade.monitoring.replay import Replay
    from oregrade.reports.account import Account
    from oregrade.reports.page import write_page
    from oregrade.runtime.rule import Rule

    if isinstance(result, Rule):
        from oregrade.reports.sorting import write_report

        return write_report(result, Path(path))
    if isinstance(result, Replay):
        from oregrade.reports.replay.page import write_replay

        return write_replay(result, Path(path))
    write_page(Account.of(result), Path(path))


def sort(
    rocks: Any,
    *,
    grade: str | None = None,
    cutoff: float | None = None,
    label: str | None = None,
    mass: str | None = None,
    assays: Any = None,
    inputs: Names = (),
    categories: Names = (),
    sensors: Mapping[str, Names] | None = None,
    group: str | None = None,
    economics: str | Path | Mapping[str, Any] | None = None,
    model: str = "auto",
    studies: bool = True,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> "Rule":
    """Find the sorting rule that pays best, or value a rule again on other terms.

    The arguments are those of `oregrade sort`; the verdict is the rule's `manifest.outcome`.
    `rocks` is a table, or else a rule or its path. `economics` is a TOML file or a mapping of its
    keys. Keys such as `value` and `process_cost` may also be given among the reading `options`.
    `studies` runs the published methods too, for the report.
    """
    from oregrade.runtime.rule_manifest import RuleSettings
    from oregrade.sorting.request import answer

    settings = RuleSettings(
        grade=grade,
        cutoff=cutoff,
        label=label,
        mass=mass,
        inputs=_names(inputs),
        categories=_names(categories),
        sensors={name: _names(globs) for name, globs in (sensors or {}).items()},
        group=group,
        model=model,
        seed=seed,
    )
    return answer(rocks, assays, settings, economics, options, studies, progress)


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


def _grading(opened: "Calibration | Rule", command: str) -> "Calibration":
    from oregrade.runtime.calibration import Calibration

    if not isinstance(opened, Calibration):
        raise InputError(
            f"This is a sorting rule, and {command} takes a calibration. Use predict to apply a "
            "rule to new rocks, or run sort on them for a new verdict."
        )
    return opened


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))
