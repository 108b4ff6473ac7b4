import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from torchjd.aggregation import MGDAWeighting

from oregrade.neural.mgda import min_norm_weights, task_weights

pytestmark = pytest.mark.filterwarnings("error")


def gram_of(tasks, seed, length=40, common=1.0):
    rng = np.random.default_rng(seed)
    gradients = rng.normal(size=(tasks, length)) + common * rng.normal(size=length)
    gradients *= rng.uniform(0.3, 3, (tasks, 1))
    return gradients @ gradients.T


@given(st.integers(1, 8), st.integers(0, 9999), st.floats(0, 2), st.integers(-30, 30))
def test_weights_meet_the_optimality_conditions(tasks, seed, common, power):
    gram = gram_of(tasks, seed, common=common)
    weights = min_norm_weights(gram * 10.0**power)
    slopes, squared = gram @ weights, weights @ gram @ weights
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    # No task gains less than the direction's own length, and those with weight gain just that.
    assert slopes.min() >= squared * (1 - 1e-5)
    assert_allclose(slopes[weights > 0], squared, rtol=1e-5)


@pytest.mark.parametrize("tasks", range(2, 9))
def test_weights_agree_with_torchjd(tasks):
    gram = gram_of(tasks, tasks, common=0.5)
    theirs = MGDAWeighting(epsilon=1e-9, max_iters=3000)(torch.from_numpy(gram)).numpy()
    ours = min_norm_weights(gram)
    assert_allclose(ours, theirs, atol=3e-3)
    assert ours @ gram @ ours <= theirs @ gram @ theirs * (1 + 1e-9)


@given(st.integers(0, 9999), st.floats(0, 3))
def test_two_tasks_follow_the_closed_form(seed, common):
    (first, both), (_, second) = gram = gram_of(2, seed, common=common)
    share = np.clip((second - both) / (first - 2 * both + second), 0, 1)
    assert_allclose(min_norm_weights(gram), [share, 1 - share], atol=1e-9)


@pytest.mark.parametrize("solver", [min_norm_weights, task_weights])
@pytest.mark.parametrize("value", [0.0, 2.0])
def test_gradients_that_are_all_zero_or_all_alike_share_equally(solver, value):
    assert_allclose(solver(np.full((4, 4), value)), 0.25)


def test_opposed_gradients_cancel():
    assert_allclose(min_norm_weights(np.outer([1, -3.0], [1, -3.0])), [0.75, 0.25])


def test_a_task_without_a_gradient_does_not_halt_the_others():
    gram = np.diag([1.0, 0.0, 4.0])
    assert_allclose(min_norm_weights(gram), [0, 1, 0], atol=1e-8)
    assert_allclose(task_weights(gram), [0.8, 0, 0.2])
