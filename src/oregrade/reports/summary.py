"""A calibration or a check, for the terminal and as JSON."""

import json
import textwrap
from dataclasses import asdict

from oregrade.reports.account import Account, TargetAccount
from oregrade.reports.wording import counted, figure, percent, verdict
from oregrade.runtime.manifest import Statistics

WIDTH = 100


def summary_json(account: Account) -> str:
    fields = {
        "targets": {part.target.name: _target_fields(account, part) for part in account.targets},
        "inputs": [spec.name for spec in account.manifest.inputs] or [account.inputs_in_words],
        "excluded": account.manifest.settings.exclude,
        "notes": account.notes,
    }
    return json.dumps(
        fields | ({"statuses": account.statuses} if account.is_check else {}), indent=2
    )


def _target_fields(account: Account, part: TargetAccount) -> dict[str, object]:
    target = part.target
    judged = verdict(account, part)
    validation = target.validation.model_dump()
    return {
        "model": target.model,
        **validation.pop("overall"),
        "verdict": " ".join([judged.headline, *judged.details]),
        **validation,
        **target.model_dump(include={"unit", "own_line", "chosen", "assays", "laboratory_error"}),
        "suspects": part.suspects,
        "bands": [asdict(band) for band in part.bands],
        **({"relative_error": asdict(part.relative)} if part.relative else {}),
    }


def summary_text(account: Account) -> str:
    blocks = [_target_text(account, part) for part in account.targets]
    if account.statuses:
        counts = ", ".join(f"{count:,} {status}" for status, count in account.statuses.items())
        blocks.append(f"Readings: {counts}.")
    if account.notes:
        blocks.append("\n".join(wrapped(f"Note: {note}", "") for note in account.notes))
    return "\n\n".join(blocks)


def _target_text(account: Account, part: TargetAccount) -> str:
    target = part.target
    judged = verdict(account, part)
    own = (
        f", own line {target.own_line}"
        if target.own_line
        else ", no own line" * (not (account.manifest.spectrum or account.manifest.pictures))
    )
    rows = {"all": target.validation.overall, **target.validation.streams}
    width = max(map(len, rows))
    return "\n".join(
        [
            f"{target.name}: {target.model}{own}. Judged by {target.validation.method}.",
            wrapped(" ".join([judged.headline, *judged.details]), "  "),
            *(f"  {name:{width}}  {_figures(row)}" for name, row in rows.items()),
        ]
    )


def _figures(row: Statistics) -> str:
    r2 = "-" if row.r2 is None else f"{row.r2:.3f}"
    return (
        f"{counted(row.samples, 'sample'):>12}  RMSE {figure(row.rmse)}  "
        f"bias {figure(row.bias, 2)}  R2 {r2}  coverage {percent(row.coverage)}"
    )


def wrapped(text: str, indent: str) -> str:
    return textwrap.fill(
        text, WIDTH, initial_indent=indent, subsequent_indent="  ", break_on_hyphens=False
    )
