import pytest
from sklearn.utils.estimator_checks import check_estimators_dtypes, parametrize_with_checks

from oregrade import models
from oregrade.errors import InputError

ESTIMATORS = [getattr(models, name)() for name in models.__all__]


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or the array API check skips itself
    if isinstance(estimator, models.ComptonRegressor) and check.func is check_estimators_dtypes:
        with pytest.raises(InputError, match="scatter is zero"):  # its integer table holds zeros
            check(estimator)
    else:
        check(estimator)


@pytest.mark.parametrize(
    "estimator",
    [
        models.ADMMLasso(penalty=-1),
        models.ADMMLasso(max_iter=0),
        models.PLSRegressor(components=0),
        models.SCNRegressor(nodes=-1),
        models.SCNRegressor(candidates=0),
        models.DSCNRegressor(c=0),
    ],
    ids=repr,
)
def test_impossible_settings_are_refused(estimator):
    with pytest.raises(ValueError, match="must be"):
        estimator.fit([[0], [1], [2]], [0, 1, 2])
