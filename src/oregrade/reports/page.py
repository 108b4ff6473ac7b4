"""The HTML report: one file, which loads nothing else."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from oregrade.calibration.recipes import SUMMARIES
from oregrade.files import atomic
from oregrade.reports import wording
from oregrade.reports.account import Account, TargetAccount
from oregrade.reports.figures import Charts
from oregrade.reports.picture_figures import PictureCharts
from oregrade.reports.spectral_figures import SpectralCharts
from oregrade.reports.training_figures import TrainingCharts


def write_page(account: Account, path: Path) -> None:
    write_template(
        "report.html",
        path,
        account=account,
        sections=[(p, wording.verdict(account, p), _charts(account, p)) for p in account.targets],
        spectral=_spectral_charts(account),
        pictured=_picture_charts(account),
        trained=_training_charts(account),
        sources=[Path(source).name for source in account.sources],
        descriptions=SUMMARIES,
    )


def write_template(name: str, path: Path, **values: object) -> None:
    templates = Environment(
        loader=PackageLoader("oregrade.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"figure": wording.figure, "percent": wording.percent}
    page = templates.get_template(name).render(values)
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _charts(account: Account, part: TargetAccount) -> Charts | None:
    if part.held_out is None:
        return None
    name, unit = part.target.name, part.target.unit
    label = f"{name} ({unit})" if unit and unit not in name else name
    suspects = [suspect["id"] for suspect in part.suspects]
    return Charts(part.held_out, label, suspects, account.manifest.settings.time is not None)


def _picture_charts(account: Account) -> dict[str, PictureCharts]:
    parts = (part for part in account.targets if part.relative)
    return {p.target.name: PictureCharts(p.held_out) for p in parts if p.held_out is not None}


def _training_charts(account: Account) -> dict[str, list[TrainingCharts]]:
    targets = account.manifest.targets
    return {t.name: [TrainingCharts(fit, len(targets)) for fit in t.training] for t in targets}


def _spectral_charts(account: Account) -> dict[str, SpectralCharts]:
    spectrum, calibration = account.manifest.spectrum, account.calibration
    if spectrum is None or calibration is None or (readings := calibration.readings) is None:
        return {}
    return {
        part.target.name: SpectralCharts(spectrum, part.target, readings, part.held_out)
        for part in account.targets
        if part.held_out is not None
    }
