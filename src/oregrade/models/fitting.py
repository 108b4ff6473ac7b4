"""Fitting any estimator or pipeline with its samples' groups."""

from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter


def fit_clone(estimator: Any, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None) -> Any:
    """A fitted copy. Every step that tunes itself gets `groups`, so that its folds cannot leak."""
    if isinstance(estimator, Pipeline):
        steps = {f"{name}__groups": step for name, step in estimator.steps}
    else:
        steps = {"groups": estimator}
    extra = {key: groups for key, step in steps.items() if has_fit_parameter(step, "groups")}
    return clone(estimator).fit(X, y, **extra)


def summary_of(fitted: Any) -> dict[str, float | int | str]:
    """What a fitted estimator or pipeline chose for itself."""
    steps = [step for _, step in fitted.steps] if isinstance(fitted, Pipeline) else [fitted]
    return {k: v for step in steps for k, v in getattr(step, "summary", dict)().items()}
