import numpy as np
import pytest
from scipy.stats import linregress
from sklearn.metrics import roc_curve

import oregrade
from oregrade.runtime.rule_manifest import Category
from oregrade.simulate.rocks import simulate_rocks
from oregrade.sorting.classifiers import compare_classifiers, paper_features
from oregrade.sorting.reward import Reward
from oregrade.sorting.single_response import compare_thresholds

GOLD = Reward(benefit=6e7, ore_share=1e-6, process_cost=10, reject_cost=1)


def test_the_reward_fixture():
    rewards = GOLD(np.array([0.75, 0.47]), np.array([0.9892, 0.9338]))
    assert rewards.round(1).tolist() == [51.6, 50.8]


def test_the_papers_concentrate_at_half_the_waste():
    assert GOLD.concentrate_mass(0.5, 0.94) == pytest.approx(0.5, abs=1e-6)
    assert GOLD.concentrate_grade(0.5, 0.94) == pytest.approx(1.88e-6, rel=1e-5)
    assert GOLD.concentrate_grade(1, 1) == pytest.approx(1e-6)


@pytest.mark.parametrize(("name", "side"), [("xrf_Ca", 1), ("colour_grey", -1)])
def test_one_response_against_scipy_and_scikit_learn(name, side):
    response, grade, mass = simulate_rocks("calcite", 100)[name, "grade", "mass_kg"].to_numpy().T
    ore, folds = grade > 80, np.arange(100) % 4
    found = compare_thresholds(name, response, grade, 80, (ore, grade, mass), folds)

    by_line, by_corner = np.zeros((2, 100), dtype=bool)
    for test in folds == np.arange(4)[:, None]:
        line = linregress(response[~test], grade[~test])
        by_line[test] = line.slope * response[test] + line.intercept > 80
        false, true, cuts = roc_curve(ore[~test], side * response[~test], drop_intermediate=False)
        best = np.hypot(false, 1 - true).argmin()
        by_corner[test] = side * response[test] >= cuts[best : best + 2].mean()
    assert found.slope == pytest.approx(linregress(response, grade).slope)
    assert found.accepts == ("above" if side > 0 else "below")
    for result, accept in ((found.regression, by_line), (found.roc_corner, by_corner)):
        assert result.sensitivity == pytest.approx(accept[ore].mean())
        assert result.specificity == pytest.approx((~accept)[~ore].mean())
        assert result.product_grade == pytest.approx(np.average(grade, weights=mass * accept))
        assert result.reject_grade == pytest.approx(np.average(grade, weights=mass * ~accept))


def test_counts_become_shares_and_a_category_its_frequency():
    counts = np.array([[40, 20, 10, 30], [4, 2, 1, 3], [0, 0, 5, 5], [9, 1, 0, 0]])
    names = [f"DM70_{band}" for band in ("high", "dark", "medium", "low")]
    orebody = [Category(name="orebody", levels=["a", "b"])]
    X = paper_features(np.c_[counts, np.eye(2)[[0, 0, 0, 1]]], names, orebody, np.arange(4))
    expected = np.c_[counts / counts.sum(axis=1, keepdims=True), [0.75, 0.75, 0.75, 0.25]]
    assert pytest.approx((expected - expected.mean(axis=0)) / expected.std(axis=0)) == X


def test_ten_classifiers_never_see_the_held_back_rocks():
    draws, trained = np.random.default_rng(0), []
    X = draws.normal(size=(200, 2))
    ore = np.hypot(*X.T) > 1.2  # a ring, which no straight boundary can follow

    def prepare(train):
        trained.append(set(train))
        return X

    results = {found.name: found for found in compare_classifiers(prepare, ore, np.arange(200), 0)}
    assert len(results) == 10
    assert (
        results["SVM, RBF kernel"].held_back_auc > 0.95 > 0.7 > results["SVM, linear kernel"].cv_auc
    )
    assert [len(rows) for rows in trained] == [112] * 5 + [140]
    assert set.union(*trained) == trained[-1]


def test_the_calcite_study_needs_only_a_product_grade():
    rocks, fresh = simulate_rocks("calcite", 100), simulate_rocks("calcite", 5000, seed=1)
    rule = oregrade.sort(
        rocks, grade="grade", inputs=rocks.columns[4:], min_product_grade=80, studies=False
    )
    outcome = rule.manifest.outcome
    assert (outcome.verdict, outcome.value_per_t) == ("sort", None)
    product = fresh.filter(rule.predict(fresh)["accept"] == 1)
    assert 80 < product["grade"].mean() < 84
    assert outcome.sensors[1].name == "xrf_Ca"
