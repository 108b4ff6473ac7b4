import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from oregrade.models import PrincipalScores
from oregrade.models.principal_scores import MOST_COMPONENTS, SPREAD

pytestmark = pytest.mark.filterwarnings("error")
SHAPES = [(40, 500), (500, 40), (600, 400)]  # the last is solved by iteration


def spectra(rows, channels):
    generator = np.random.default_rng(0)
    strengths = generator.normal(size=(rows, 30)) * 0.7 ** np.arange(30)
    mixed = strengths @ generator.normal(size=(30, channels))
    return 1000 + mixed + generator.normal(0, 0.01, mixed.shape)


@pytest.mark.parametrize("shape", SHAPES)
def test_scores_are_scikit_learns_on_one_scale(shape):
    X = spectra(*shape)
    ours, reference = PrincipalScores().fit(X), PCA(0.999, svd_solver="full").fit(X)
    assert_allclose(ours.variance_shares_, reference.explained_variance_ratio_, rtol=1e-6)
    expected = reference.transform(X)
    expected *= SPREAD / np.sqrt(expected.var(axis=0).sum())
    assert_allclose(ours.transform(X), expected, atol=1e-6)


def test_noise_is_cut_off_and_the_summary_says_how_much_was_kept():
    summary = PrincipalScores().fit(np.random.default_rng(0).normal(size=(400, 400))).summary()
    assert summary["components"] == MOST_COMPONENTS
    assert 0.1 < summary["variance kept"] < 0.4


@pytest.mark.parametrize("shape", SHAPES)
def test_spectra_that_never_vary_score_zero(shape):
    X = np.full(shape, 0.1)
    assert not PrincipalScores().fit(X).transform(X + 1).any()


def test_many_spectra_are_not_copied():
    X = spectra(5000, 800)
    tracemalloc.start()
    PrincipalScores().fit_transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4
