"""SCN against the plain published loop: the time to grow a network, and its held-out error.

Both use one thread and the same random candidates, 100 at a time, and grow 100 nodes with no
tuning. Times are processor seconds, and each figure is a mean over seeds.
"""

import time

import numpy as np
from scipy.special import expit
from sklearn.datasets import make_friedman1
from sklearn.metrics import root_mean_squared_error
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from oregrade.models import SCNRegressor
from oregrade.models.configuration import SLACKS, Configuration
from oregrade.simulate.magnetite import COLUMNS, simulate_magnetite

NODES = CANDIDATES = 100
TOLERANCE = 1e-3
TEST_ROWS = 5000
SEEDS_BY_ROWS = {2000: 5, 20_000: 2}


def plain_node(X, residual, count, seed):
    """The best admissible candidate, scored one by one, or None."""
    for drawn in Configuration(CANDIDATES, TOLERANCE, seed).draws(count, X.shape[1] + 1):
        weights, biases = drawn[:, :-1].T, drawn[:, -1]
        hidden = expit(X @ weights + biases)
        for r in 1 - SLACKS:
            mu = (1 - r) / (count + 1)
            admitted = []
            for t in range(CANDIDATES):
                h = hidden[:, t]
                xi = (residual @ h) ** 2 / (h @ h) - (1 - r - mu) * (residual @ residual)
                if xi >= 0:
                    admitted.append((xi, t))
            if admitted:
                best = max(admitted)[1]
                return weights[:, best], biases[best]
    return None


def plain_scn(X, y, seed):
    """The published algorithm, with a pseudo-inverse for each node. Gives a predictor."""
    residual = target = (y - y.mean()) / y.std()
    weights, biases = np.empty((X.shape[1], 0)), np.empty(0)
    while len(biases) < NODES and np.sqrt(np.mean(residual**2)) > TOLERANCE:
        with np.errstate(invalid="ignore", divide="ignore"):
            node = plain_node(X, residual, len(biases) + 1, seed)
        if node is None:
            break
        weights, biases = np.column_stack([weights, node[0]]), np.append(biases, node[1])
        hidden = expit(X @ weights + biases)
        beta = np.linalg.pinv(hidden) @ target
        residual = target - hidden @ beta
    return lambda new: expit(new @ weights + biases) @ beta * y.std() + y.mean()


def our_scn(X, y, seed):
    model = SCNRegressor(nodes=NODES, candidates=CANDIDATES, tolerance=TOLERANCE, random_state=seed)
    return model.fit(X, y).predict


def magnetite(rows):
    cakes = simulate_magnetite(rows)
    return minmax_scale(cakes[list(COLUMNS)].to_numpy()), cakes["TFe"].to_numpy()


def friedman(rows):
    return make_friedman1(rows, n_features=5, noise=0.5, random_state=0)


def measure(fit, X, y, seed):
    start = time.process_time()
    predict = fit(X[TEST_ROWS:], y[TEST_ROWS:], seed)
    seconds = time.process_time() - start
    return seconds, root_mean_squared_error(y[:TEST_ROWS], predict(X[:TEST_ROWS]))


def main():
    print("| Data | Rows | Plain loop, s | SCN, s | Speed-up | Plain RMSE | SCN RMSE |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, data in {"Simulated magnetite": magnetite, "Friedman 1": friedman}.items():
        for rows, seeds in SEEDS_BY_ROWS.items():
            X, y = data(rows + TEST_ROWS)
            runs = [[measure(fit, X, y, s) for fit in (plain_scn, our_scn)] for s in range(seeds)]
            (plain, plain_error), (ours, our_error) = np.mean(runs, axis=0)
            print(
                f"| {name} | {rows:,} | {plain:.2f} | {ours:.3f} | {plain / ours:.1f}x "
                f"| {plain_error:.4f} | {our_error:.4f} |",
                flush=True,
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
