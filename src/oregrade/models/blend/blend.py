"""The blend as a scikit-learn estimator."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from oregrade.models.blend.graph import kernels_graph
from oregrade.models.blend.member import FittedMember, Member, Prior
from oregrade.models.blend.weighting import blend_weights, comparable_errors
from oregrade.models.fitting import fit_clone
from oregrade.models.folds import assay_sets, group_codes, group_folds
from oregrade.models.graph import Tensor, to_graph
from oregrade.samples import Floats, Indices

LEARNING_ROWS = 400  # enough to settle a dozen variances
EXACT_ROWS = 1500  # the exact fit costs rows cubed
CENTRES = 400
MOST_LOW_RANK = 3
GUEST_GAIN = 0.03  # a guest that cannot beat the kernels by this much is not worth its time
FEWEST_FOR_GUESTS = 12
CHUNK = 4096


class Blend(RegressorMixin, BaseEstimator):
    """Gaussian processes on several views of X, weighted by their held-out errors.

    `guests` are (name, estimator) pairs that compete for weight with the kernels. A subclass says
    which views suit its sensor.
    """

    def __init__(self, guests: Sequence[tuple[str, Any]] = (), random_state: int = 0) -> None:
        self.guests = guests
        self.random_state = random_state

    def _priors(self, X: Floats, y: Floats) -> Iterator[Prior]:
        raise NotImplementedError

    def _views_graph(self, views: Sequence[Any], x: Tensor) -> Tensor:
        """The views of `x` as (members, rows, columns)."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """X is (rows, inputs) and y is (rows,). Rows of one group are held out together."""
        readings, assays = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2
        )
        self._fit(readings, assays.astype(float), group_codes(groups, len(assays)))
        return self

    def _fit(self, X: Floats, y: Floats, groups: Indices) -> None:
        firsts, assay, counts = assay_sets(groups, y)
        repeats = counts[assay].astype(float)
        # Replicates share their assay's error, which would make the noise look like none.
        drawn = np.random.default_rng(self.random_state).permutation(firsts)
        few = drawn[:LEARNING_ROWS]
        learnt = [Member.learn(prior, X[few], y[few], groups[few]) for prior in self._priors(X, y)]

        centres = None
        if len(y) > EXACT_ROWS:
            centres = drawn[:CENTRES]
            trial = [m.fit(X[few], y[few], groups[few], np.ones(len(few))).held_out for m in learnt]
            promise = blend_weights(comparable_errors(np.array(trial), y[few]))
            learnt = [learnt[k] for k in np.argsort(-promise)[:MOST_LOW_RANK]]
        kernels = [member.fit(X, y, groups, repeats, centres) for member in learnt]

        errors = comparable_errors(np.array([k.held_out for k in kernels]), y)
        to_beat = blend_weights(errors) @ errors
        guests = {}
        for name, guest in self.guests if len(y) >= FEWEST_FOR_GUESTS else ():
            guest_errors = self._audition(guest, X, y, groups, to_beat)
            if guest_errors is not None:
                guests[name] = guest
                errors = np.vstack([errors, guest_errors])

        weights = blend_weights(errors)
        self.kernels_: list[tuple[float, FittedMember]] = [
            (weight, kernel) for weight, kernel in zip(weights, kernels, strict=False) if weight
        ]
        self.guests_ = {
            name: (weight, fit_clone(guest, X, y, groups))
            for weight, (name, guest) in zip(weights[len(kernels) :], guests.items(), strict=True)
            if weight
        }

    def _audition(
        self, guest: Any, X: Floats, y: Floats, groups: Indices, to_beat: Floats
    ) -> Floats | None:
        """A guest's held-out errors, or None as soon as it falls behind the kernels."""
        held_out = y.copy()
        tried = np.zeros(len(y), dtype=bool)
        for train, test in group_folds(groups, len(y), 4, self.random_state):
            held_out[test] = fit_clone(guest, X[train], y[train], groups[train]).predict(X[test])
            tried[test] = True
            errors = comparable_errors(held_out, y)
            chance = 1 / np.sqrt(tried.sum())
            if np.linalg.norm(errors) > (1 - GUEST_GAIN + chance) * np.linalg.norm(to_beat[tried]):
                return None
        return errors if tried.any() else None

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        readings = validate_data(self, X, dtype=np.float64, reset=False)
        parts = [*self.kernels_, *self.guests_.values()]
        chunks = np.array_split(readings, len(readings) // CHUNK + 1)
        return np.concatenate(
            [sum(w * part.predict(chunk) for w, part in parts) for chunk in chunks]
        )

    def to_graph(self, x: Tensor) -> Tensor:
        views = [kernel.view for _, kernel in self.kernels_]
        parts = [kernels_graph(self.kernels_, self._views_graph(views, x))] if views else []
        parts += [to_graph(guest, x) * weight for weight, guest in self.guests_.values()]
        return sum(parts[1:], parts[0])

    def summary(self) -> dict[str, float]:
        """Each member's weight."""
        weights = {kernel.name: weight for weight, kernel in self.kernels_}
        weights |= {name: weight for name, (weight, _) in self.guests_.items()}
        return {
            name: round(float(weights[name]), 2)
            for name in sorted(weights, key=lambda n: -weights[n])
        }
