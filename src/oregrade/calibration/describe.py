"""The manifest's account of what was fitted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from oregrade.calibration.cross_validation import Outcome
from oregrade.calibration.grader import Grader
from oregrade.calibration.statistics import summarise
from oregrade.calibration.task import Readings, Task
from oregrade.runtime.manifest import Target, Term
from oregrade.samples import Cell
from oregrade.sensors.lines import Input

INFLUENCE_ROWS = 50


def describe_target(
    task: Task,
    grader: Grader,
    outcome: Outcome,
    inputs: Sequence[str],
    own: int | None,
    method: str,
    laboratory_error: float | None,
) -> Target:
    influence = grader.influence(task.X[:: len(task.y) // INFLUENCE_ROWS + 1])
    terms = getattr(grader.model, "terms_", None)
    validation = summarise(outcome.table, method)
    return Target(
        name=task.name,
        unit=task.unit,
        model=outcome.comparison[0].model,
        chosen=_chosen(grader.model),
        own_line=None if own is None else inputs[own],
        lowest=task.y.min(),
        highest=task.y.max(),
        mean=task.y.mean(),
        floor=task.bounds[0],
        ceiling=task.bounds[1],
        assays=task.counts,
        laboratory_error=laboratory_error,
        influence={inputs[k]: influence[k] for k in np.argsort(-influence) if influence[k] > 0},
        equation=terms
        and [
            Term(coefficient=value, powers={inputs[k]: power for k, power in powers.items()})
            for value, powers in terms
        ],
        validation=validation.model_copy(update={"comparison": outcome.comparison}),
    )


def describe_inputs(readings: Readings, targets: Sequence[Target]) -> list[Input]:
    """A gap is filled in a new reading only where training had the same, so none is hidden."""
    lines, rows = readings.lines, np.flatnonzero(readings.usable)
    blank, below = lines.usual_fills(rows)
    inputs = []
    for index, column in enumerate(lines.columns):
        values, cells = readings.features[rows, index], lines.cells[rows, index]
        had_blanks = bool(np.any(cells == Cell.BLANK))
        matters = any(t.influence.get(column.name, 0) > t.validation.overall.rmse for t in targets)
        inputs.append(
            Input(
                name=column.name,
                unit=column.unit,
                lowest=values.min(),
                highest=values.max(),
                blank_fill=blank[index] if had_blanks else None,
                below_fill=below[index] if np.any(cells == Cell.BELOW) else None,
                blank_matters=had_blanks and matters and not lines.blank_is_low(index),
            )
        )
    return inputs


def _chosen(model: Any) -> dict[str, float | int | str]:
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    return {k: v for step in steps for k, v in getattr(step, "summary", dict)().items()}
