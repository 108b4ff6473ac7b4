"""The Lucas-Tooth and Price matrix correction."""

from typing import Self

from numpy.typing import ArrayLike

from oregrade.models.equation import Equation, products
from oregrade.models.lasso import ADMMLasso
from oregrade.models.line import own_column
from oregrade.models.tuning import Seed, training_data


class LucasToothRegressor(Equation):
    """`grade = r0 + I (r + sum r_n I_n)`, where `I` is column `own` and `I_n` is every column.

    A lasso, tuned by grouped cross-validation, chooses the products. `own=None` takes the
    best-correlated column, and `own_` says which.
    """

    def __init__(self, own: int | None = None, random_state: Seed = 0) -> None:
        self.own = own
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        readings, assays = training_data(self, X, y)
        own = self.own_ = own_column(self.own, readings, assays)
        powers = [{own: 1}]
        powers += [{own: 2} if n == own else {own: 1, n: 1} for n in range(readings.shape[1])]
        lasso = ADMMLasso(keep=0, random_state=self.random_state)
        lasso.fit(products(readings, powers), assays, groups)
        self.penalty_ = lasso.penalty_
        self._set_terms(lasso.intercept_, lasso.coef_, powers)
        return self

    def summary(self) -> dict[str, float | int | str]:
        return {"terms": len(self.terms_) - 1, "penalty": self.penalty_}
