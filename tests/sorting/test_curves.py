import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from oregrade.runtime.economics import Economics
from oregrade.runtime.rule_manifest import Grade, RuleSettings
from oregrade.sorting.appraisal import near_best
from oregrade.sorting.assays import Assays
from oregrade.sorting.balance import Curve, balance
from oregrade.sorting.choice import choose_threshold
from oregrade.sorting.curves import roc, sweep
from oregrade.sorting.feed import Feed

# Few distinct scores, so that ties are the rule.
SCORES = st.sampled_from([-2.0, -0.0, 0.0, 0.5, 1.0, np.nextafter(1, 2), 7.0]) | st.floats(-9, 9)
ROCKS = st.lists(
    st.tuples(SCORES, st.floats(0.1, 10), st.integers(0, 500).map(lambda g: g / 100)),
    min_size=1,
    max_size=25,
).map(lambda rows: np.array(rows).T)
TERMS = st.builds(
    Economics,
    value=st.floats(1, 100),
    process_cost=st.floats(0, 50),
    reject_cost=st.floats(0, 5),
    sort_cost=st.floats(0, 3),
    accept_efficiency=st.floats(0.6, 1),
    reject_efficiency=st.floats(0.6, 1),
    fines=st.fixed_dictionaries(
        {
            "share": st.sampled_from([0, 0.1, 0.45]),
            "grade_factor": st.floats(0.5, 2),
            "to": st.sampled_from(["plant", "waste"]),
        }
    ),
)


def feed_of(mass, grade, terms, sizes=None):
    ids, groups = pl.Series([f"R{k}" for k in range(len(mass))]), np.arange(len(mass))
    assays = Assays(ids, groups, mass, [Grade(name="Au", unit="ppm")], grade[:, None], None, sizes)
    return Feed.of(assays, RuleSettings(grade="Au"), terms)


def by_hand(accept, mass, grade, terms):
    """Mass pull, product metal and value of a tonne of feed, one rock at a time."""
    fines, pull, metal = terms.fines, 0, 0
    for accepted, m, g in zip(accept, mass / mass.sum(), grade, strict=True):
        chance = terms.accept_efficiency if accepted else 1 - terms.reject_efficiency
        pull += (1 - fines.share) * m * chance
        metal += (1 - fines.share) * m * chance * g
        if fines.to == "plant":
            pull += fines.share * m
            metal += fines.share * m * g * fines.grade_factor
    costs = terms.process_cost * pull + terms.reject_cost * (1 - pull)
    return pull, metal, terms.value * metal - costs - terms.sort_cost * (1 - fines.share)


@given(ROCKS, TERMS)
def test_the_curve_equals_a_brute_force_sweep(rocks, terms):
    scores, mass, grade = rocks
    curve = Curve.of(feed_of(mass, grade, terms), scores)
    cuts = [np.inf, *sorted(set(scores), reverse=True)]
    expected = np.array([by_hand(scores >= cut, mass, grade, terms) for cut in cuts])
    assert np.c_[curve.mass_pull, curve.metal, curve.value] == pytest.approx(expected, abs=1e-9)
    for cut, threshold in zip(cuts, curve.thresholds, strict=True):
        assert np.array_equal(scores >= threshold, scores >= cut)


@given(ROCKS, TERMS, SCORES)
def test_mass_and_metal_balances_close(rocks, terms, threshold):
    scores, mass, grade = rocks
    streams = balance(feed_of(mass, grade, terms), scores >= threshold)
    amounts = np.array([(s.mass, s.mass * (s.grades[0] or 0)) for s in streams])
    head = np.average(grade, weights=mass) * (
        1 + terms.fines.share * (terms.fines.grade_factor - 1)
    )
    assert amounts[0] == pytest.approx([1, head])
    assert amounts[1] == pytest.approx(
        by_hand(scores >= threshold, mass, grade, terms)[:2], abs=1e-9
    )
    assert amounts[1] + amounts[2] == pytest.approx(amounts[0], abs=1e-9)
    if terms.fines.share:
        assert amounts[3:].sum(axis=0) == pytest.approx(amounts[0], abs=1e-9)


@given(ROCKS)
def test_the_roc_curve_equals_a_brute_force_sweep(rocks):
    scores, _, grade = rocks
    ore = grade > 2
    if len(set(ore)) == 1:
        assert roc(scores, ore) is None
        return
    curve = roc(scores, ore)
    assert curve.auc == pytest.approx(roc_auc_score(ore, scores))

    def distance(cut):
        return np.hypot(np.mean(scores[~ore] >= cut), np.mean(scores[ore] < cut))

    assert distance(curve.corner) == pytest.approx(min(map(distance, [np.inf, *scores])))


@given(ROCKS, st.floats(0.05, 0.95), st.floats(0.5, 4))
def test_a_threshold_meets_the_constraints_whenever_one_can(rocks, recovery, product_grade):
    scores, mass, grade = rocks
    terms = Economics(min_recovery=recovery, min_product_grade=product_grade)
    threshold = choose_threshold(feed_of(mass, grade, terms), scores, np.arange(len(mass)))

    def slack(cut):
        metal, pull = (mass * grade)[scores >= cut].sum(), mass[scores >= cut].sum()
        return min(metal - recovery * mass @ grade, metal - product_grade * pull)

    assert slack(threshold) >= -1e-3 or max(map(slack, scores)) < 0


def test_unread_rocks_are_accepted_at_every_threshold():
    swept = sweep(np.array([1.0, np.inf, 2.0, np.inf]), [np.ones(4)])
    assert swept.totals.tolist() == [[0, 2, 3, 4]]
    assert np.isfinite(swept.thresholds).all()


def test_a_threshold_leaves_break_even_only_on_evidence():
    draws, terms = np.random.default_rng(0), Economics(value=1, process_cost=2)
    expected = draws.uniform(1, 3, 2000)
    feed = feed_of(np.ones(2000), expected + draws.uniform(-1, 1, 2000), terms)
    assert choose_threshold(feed, expected - 2, np.arange(2000)) == 0
    assert choose_threshold(feed, expected - 1.4, np.arange(2000)) == pytest.approx(0.6, abs=0.15)


def test_the_near_best_range():
    value = np.array([0, 9.7, 9.85, 10, 9.9, 5])
    assert near_best(Curve(np.arange(6.0)[::-1], value, value, 1, value)) == (1, 3)


@given(st.floats(0.3, 2.5))
def test_sizes_and_head_grade_are_met_together(head):
    grade, sizes = np.array([0.1, 3, 0.2, 2, 0.1, 4]), pl.Series(["a", "a", "B", "B", "B", "b"])
    terms = Economics(
        value=10,
        process_cost=10,
        head_grade=head,
        fines={"share": 0.2, "grade_factor": 1.5},
        sizes={"column": "size", "shares": {"a": 0.5, "b": 0.3}},
    )
    streams = {
        s.name: s for s in balance(feed_of(np.arange(1.0, 7), grade, terms, sizes), grade > 1)
    }
    assert streams["Feed"].grades[0] == pytest.approx(head)
    assert streams["a, accepted"].mass + streams["a, rejected"].mass == pytest.approx(0.5)
    assert streams["Fines, to the plant"].mass == pytest.approx(0.2)


def test_scores_that_differ_only_in_their_last_bits_keep_their_order():
    draws = np.random.default_rng(0)
    scores = draws.choice([-3.0, 1.0, 2.0], 5000) * (1 + draws.integers(9000, size=5000) * 2.0**-52)
    distinct, counts = np.unique(scores, return_counts=True)
    swept = sweep(scores, [np.ones(5000)])
    assert np.array_equal(swept.scores, distinct[::-1])
    assert np.array_equal(swept.totals[0, 1:], np.cumsum(counts[::-1]))
