"""Figures and verdicts in plain words."""

from dataclasses import dataclass
from math import floor, log10, sqrt
from typing import Literal

from oregrade.errors import listing
from oregrade.reports.account import Account, TargetAccount
from oregrade.runtime.manifest import FEWEST_FOR_CONFORMAL, Manifest, Statistics, Target

FEWEST_TO_TRUST = 20
Level = Literal["good", "fair", "poor"]
GOOD_RPD, FAIR_RPD = 3.0, 1.5


@dataclass(frozen=True)
class Verdict:
    level: Level
    headline: str
    details: list[str]


def figure(value: float | None, digits: int = 3) -> str:
    """To so many significant digits, without an exponent for any usual grade."""
    if value is None:
        return "-"
    if value == 0 or not 1e-7 < abs(value) < 1e12:
        return f"{value:.{digits}g}"
    return f"{value:,.{max(digits - 1 - floor(log10(abs(value))), 0)}f}"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def amount(value: float | None, target: Target) -> str:
    return f"{figure(value)} {target.unit}" if target.unit else figure(value)


def verdict(account: Account, part: TargetAccount) -> Verdict:
    target = part.target
    overall = target.validation.overall
    level, headline = _headline(target)
    details = []
    if overall.half_widths:
        narrow, wide = overall.half_widths
        assays = "these assays" if account.is_check else "the assays that it had not seen"
        span = f"mostly ±{figure(narrow)} to" if wide > 1.5 * narrow else "about"
        details.append(
            f"The 90% interval is {span} ±{amount(wide, target)}, and held "
            f"{percent(overall.coverage)} of {assays}."
        )
    if account.is_check:
        level, headline = _against_promise(account, target)
    elif account.manifest.transfer:
        level, finding = transfer_verdict(account.manifest, target)
        headline, details = finding, [f"On the first instrument: {headline}", *details]
    elif overall.skill:
        details += _against_line(target)
    details += _of_pictures(account, part)
    if _is_biased(overall):
        way = "high" if overall.bias > 0 else "low"
        details.append(f"It reads {way} by {amount(abs(overall.bias), target)} on average.")
    details += _within_streams(target)
    if target.laboratory_error is not None:
        details.append(
            f"The laboratory's own error, from duplicates, is "
            f"{amount(target.laboratory_error, target)}, and is part of the error above."
        )
    if not account.is_check and overall.samples < FEWEST_FOR_CONFORMAL:
        details.append(
            f"{overall.samples} samples are too few to promise 90%: the interval assumes normal "
            "errors, and the figures are rough. Assay at least 30."
        )
    elif overall.samples < FEWEST_TO_TRUST:
        details.append(f"From only {counted(overall.samples, 'sample')}, the figures are rough.")
    if part.neighbours_agree and not (account.is_check or account.manifest.settings.time):
        level = "fair" if level == "good" else level
        details.insert(
            0,
            "Neighbouring rows share their errors, so these figures may flatter it. If the rows "
            "are in order of time or depth, calibrate again with --time, or else with --group.",
        )
    if part.suspects:
        details.append(
            f"Check {counted(len(part.suspects), 'suspect assay')}, still counted in these "
            f"figures: {listing(suspect['id'] for suspect in part.suspects)}."
        )
    return Verdict(level, headline, details)


def _headline(target: Target) -> tuple[Level, str]:
    overall, streams = target.validation.overall, target.validation.streams
    error = f"typical error (RMSE) of {amount(overall.rmse, target)}"
    if not overall.skill:
        return "poor", (
            f"No skill over the mean: do not use it. Its {error} is not reliably less than the "
            f"{amount(overall.mean_rmse, target)} of always answering the average."
        )
    if len(streams) > 1 and not any(within.skill for within in streams.values()):
        return "poor", (
            f"It tells the streams apart, with a {error}, but has no skill over the mean within "
            "any of them. Do not use it to follow a stream."
        )
    spread = f"against {amount(overall.mean_rmse, target)} for always answering the average"
    gain = 1 / sqrt(max(1 - (overall.r2 or 0), 1e-12))
    if gain >= GOOD_RPD:
        return "good", f"It follows the assays closely, with a {error}, {spread}."
    if gain >= FAIR_RPD:
        return "fair", f"It shows trends, but is no substitute for assays: a {error}, {spread}."
    return "fair", f"It has a little skill, enough only for rough screening: a {error}, {spread}."


def _of_pictures(account: Account, part: TargetAccount) -> list[str]:
    details = []
    if errors := part.relative:
        limit = f"the {percent(errors.limit)} limit"
        finding = f"{errors.within:,} of {errors.pictures:,} pictures are within {limit}"
        if errors.holds_above is not None:
            finding += f", as are all that assay over {amount(errors.holds_above, part.target)}"
        details.append(
            f"The relative error is {figure(100 * errors.mean, 2)}% on average and "
            f"{figure(100 * errors.largest, 2)}% at most: {finding}."
        )
    if (pictures := account.manifest.pictures) and not pictures.preparation.white:
        details.append("With no white reference, this holds only while the light stays the same.")
    return details


def _against_line(target: Target) -> list[str]:
    comparison = target.validation.comparison
    rmse = target.validation.overall.rmse
    best = min(comparison, key=lambda contender: contender.rmse)
    if best.rmse < 0.9 * rmse:
        return [f"--model {best.model} did better on these folds: {amount(best.rmse, target)}."]
    line = next((c for c in comparison[1:] if c.model == "line"), None)
    return [f"A straight line has an error of {amount(line.rmse, target)}."] if line else []


def _against_promise(account: Account, now: Target) -> tuple[Level, str]:
    then = account.promised(now)
    found, promised = now.validation.overall, account.manifest.rmse(then)
    if now.validation.method == then.validation.method:
        level, headline = _headline(then)
        return (
            level,
            f"Nothing new was checked: these are its own readings. As calibrated: {headline}",
        )
    # Two standard errors of the ratio of two RMSEs.
    allowed = 1 + 2 * sqrt(1 / (2 * found.samples) + 1 / (2 * then.validation.overall.samples))
    error = f"Its typical error (RMSE) is {amount(found.rmse, now)}"
    expected = f"the {amount(promised, now)} found at calibration"
    if found.rmse > max(allowed, 1.25) * promised:
        lost = "" if found.skill else " On these samples it has no skill over the mean."
        advice = "Worse than it was: check the instrument, or recalibrate."
        return "poor", f"{advice} {error}, against {expected}.{lost}"
    # New samples may span too few grades to show skill, so the calibration's own verdict stands.
    if not account.manifest.has_skill(then):
        return (
            "poor",
            f"No skill over the mean: do not use it. {error}, and agrees with {expected}.",
        )
    return _headline(then)[0], f"It still holds. {error}, which agrees with {expected}."


def transfer_verdict(manifest: Manifest, target: Target) -> tuple[Level, str]:
    first, rmse = target.validation.overall, manifest.rmse(target)
    text = (
        f"On the second instrument expect an error (RMSE) of about {amount(rmse, target)}, "
        f"against {amount(first.rmse, target)} on the first."
    )
    gain = first.mean_rmse / max(rmse, 1e-300)
    if not manifest.has_skill(target):
        return "poor", f"No skill over the mean: do not use it. {text}"
    return ("good" if gain >= GOOD_RPD else "fair"), text


def _is_biased(statistics: Statistics) -> bool:
    if statistics.sep is None:
        return False
    standard_error = statistics.sep / sqrt(statistics.samples)
    return abs(statistics.bias) > max(2.5 * standard_error, 0.25 * statistics.rmse)


def _within_streams(target: Target) -> list[str]:
    unskilled = [name for name, within in target.validation.streams.items() if not within.skill]
    if not unskilled or len(unskilled) == len(target.validation.streams) > 1:
        return []
    return [f"Within {listing(unskilled)} it has no skill over that stream's own mean."]
