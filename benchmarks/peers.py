"""What a competent scikit-learn user would try, each tuned by inner 5-fold cross-validation."""

import numpy as np
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LassoCV, LinearRegression, RidgeCV
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVR


def snv(X):
    return zscore(X, axis=1)


def first_derivative(X):
    return savgol_filter(X, 11, 2, 1)


def both(X):
    return first_derivative(snv(X))


def second_derivative(X):
    return savgol_filter(X, 11, 2, 2)


def pls_grid(spectral, width):
    treatments = (None, snv, first_derivative, both, second_derivative) if spectral else (None,)
    return {
        "prepare": [FunctionTransformer(treatment) for treatment in treatments],
        "model": [PLSRegression(k, scale=not spectral) for k in range(1, min(20, width) + 1)],
    }


def other_grids(own, width):
    def scaled(model):
        return TransformedTargetRegressor(
            make_pipeline(StandardScaler(), model), transformer=StandardScaler()
        )

    models = [scaled(RidgeCV(np.logspace(-6, 4, 21))), RandomForestRegressor(100, random_state=0)]
    models += [
        scaled(SVR(C=c, gamma=g / width)) for c in (1, 10, 100, 1000) for g in (0.01, 0.1, 1)
    ]
    if own is None:
        return [{"model": models}]
    lasso = scaled(LassoCV(alphas=30))
    line = FunctionTransformer(lambda X: X[:, [own]])
    products = FunctionTransformer(lambda X: np.column_stack([X[:, own], X * X[:, [own]]]))
    return [
        {"model": [*models, lasso]},
        {"prepare": [line], "model": [LinearRegression()]},
        {"prepare": [products], "model": [lasso]},
    ]


def search(X, y, groups, own):
    """The `pls` and `best_by_cv` pipelines, from one search. `own` is None for spectra."""
    blank = Pipeline([("prepare", "passthrough"), ("model", LinearRegression())])
    grids = [pls_grid(own is None, X.shape[1]), *other_grids(own, X.shape[1])]
    folds = GroupKFold(5, shuffle=True, random_state=0)
    found = GridSearchCV(blank, grids, cv=folds, scoring="neg_mean_squared_error")
    results = found.fit(X, y, groups=groups).cv_results_
    is_pls = [isinstance(params["model"], PLSRegression) for params in results["params"]]
    best_pls = np.nanargmax(np.where(is_pls, results["mean_test_score"], np.nan))
    return blank.set_params(**results["params"][best_pls]).fit(X, y), found.best_estimator_
