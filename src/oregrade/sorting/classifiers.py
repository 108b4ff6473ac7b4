"""Ten classifiers compared by AUC, and the reward along a ROC curve (Drumond et al.)."""

import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from oregrade.runtime.rule_manifest import Category, Classifier
from oregrade.samples import Floats, Indices, Mask
from oregrade.sorting.curves import roc, thinned
from oregrade.sorting.trial import deal, splits

FOLDS = 5
NEIGHBOURS = 6
MOST_POINTS = 120
_BAND = re.compile(r"(?<![a-z])(high|medium|low|dark)(?![a-z])", re.IGNORECASE)


def lineup(seed: int) -> dict[str, Any]:
    """With scikit-learn's standard settings, as in the paper."""
    return {
        "random forest": RandomForestClassifier(random_state=seed),
        "logistic regression": LogisticRegression(),
        "6 nearest neighbours": KNeighborsClassifier(NEIGHBOURS),
        "SVM, RBF kernel": SVC(),
        "SVM, linear kernel": SVC(kernel="linear"),
        "Gaussian naive Bayes": GaussianNB(),
        "AdaBoost": AdaBoostClassifier(random_state=seed),
        "decision tree": DecisionTreeClassifier(random_state=seed),
        "linear discriminant": LinearDiscriminantAnalysis(),
        "neural network": MLPClassifier(random_state=seed),
    }


def paper_features(
    features: Floats, inputs: Sequence[str], categories: Sequence[Category], train: Indices
) -> Floats:
    """Pixel counts become band shares, a category its frequency, and all are standardised."""
    responses, start, columns = features[:, : len(inputs)].copy(), len(inputs), []
    models = np.array([_BAND.sub("*", name) for name in inputs])
    for model in set(models):
        counts = responses[:, models == model]
        if counts.shape[1] >= 3 and counts.min() >= 0 and np.all(counts % 1 == 0):
            responses[:, models == model] = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    for category in categories:
        levels = features[:, start : (start := start + len(category.levels))]
        columns.append(levels @ levels[train].mean(axis=0))
    X = np.column_stack([responses, *columns])
    return StandardScaler().fit(X[train]).transform(X)


def compare_classifiers(
    prepare: Callable[[Indices], Floats], ore: Mask, groups: Indices, seed: int
) -> list[Classifier]:
    """Five folds on 70% of the rocks, then the other 30%. Empty if a class is too scarce.

    `prepare` gives every rock's features, having learnt from the rocks that it is given.
    """
    held_back = np.isin(deal(groups, ore.astype(float), 10, seed), (0, 3, 6))
    kept = np.flatnonzero(~held_back)
    folds = deal(groups[kept], ore[kept].astype(float), FOLDS, seed)
    trials = [(kept[train], kept[folds == fold]) for fold, train in splits(folds)]
    trials.append((kept, np.flatnonzero(held_back)))
    can_run = [
        len(train) > NEIGHBOURS and len(set(ore[train])) == len(set(ore[test])) == 2
        for train, test in trials
    ]
    if not can_run[-1] or sum(can_run) < 3:
        return []
    data = [(prepare(t[0]), *t) for t, runs in zip(trials, can_run, strict=True) if runs]
    results = []
    for name, estimator in lineup(seed).items():
        found = (roc(_scores(estimator, X, ore, train, test), ore[test]) for X, train, test in data)
        *inner, last = filter(None, found)
        points = thinned(len(last.true_positive_rates), MOST_POINTS)
        results.append(
            Classifier(
                name=name,
                cv_auc=float(np.mean([curve.auc for curve in inner])),
                held_back_auc=last.auc,
                false_positive_rates=last.false_positive_rates[points].tolist(),
                true_positive_rates=last.true_positive_rates[points].tolist(),
            )
        )
    return sorted(results, key=lambda result: -result.cv_auc)


def _scores(estimator: Any, X: Floats, ore: Mask, train: Indices, test: Indices) -> Floats:
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", ConvergenceWarning)  # the standard settings stop early
        try:
            model = clone(estimator).fit(X[train], ore[train])
        except (ValueError, IndexError):  # AdaBoost and LDA refuse inputs that tell them nothing
            return np.zeros(len(test))
        if hasattr(model, "decision_function"):
            return np.nan_to_num(model.decision_function(X[test]))
        return np.nan_to_num(model.predict_proba(X[test])[:, 1])
