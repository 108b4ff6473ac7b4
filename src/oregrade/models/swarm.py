"""A particle swarm over hidden layers, with every particle's network solved in one batch."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oregrade.samples import Floats, Mask

Singles = NDArray[np.float32]
RIDGE = 1e-8  # a row; it keeps duplicate nodes solvable, as a pseudo-inverse would
PULL = 2.0  # c1 and c2
TOP_SPEED = 0.5


@dataclass(frozen=True)
class Rules:
    inertia: tuple[float, float]  # at the first iteration and at the last
    tie: float  # errors this close to the least ever seen are told apart by the output norm
    mutates: bool  # whether node counts change


PSO = Rules(inertia=(0.7, 0.7), tie=0.0, mutates=False)
IPSO = Rules(inertia=(0.9, 0.4), tie=0.02, mutates=True)


class Trial:
    """Judges hidden layers: fits each on the first `learning` rows, and tests it on the rest."""

    def __init__(self, X: Floats, y: Floats, learning: int) -> None:
        # sigmoid(z) is (1 + tanh(z / 2)) / 2, and single-precision tanh is much the quickest.
        self.inputs = np.vstack([X.T, np.ones(len(X))]).astype(np.float32) / 2
        self.y = y
        self.learning = learning

    def __call__(self, layers: Singles) -> tuple[Floats, Floats]:
        """The RMSE and output norm of (particles, nodes, inputs + 1). Zeros are no node."""
        particles, nodes, width = layers.shape
        hidden = layers.reshape(-1, width) @ self.inputs
        columns = np.empty((particles, nodes + 2, len(self.y)))
        columns[:, :nodes] = np.tanh(hidden, out=hidden).reshape(particles, nodes, -1)
        columns[:, nodes], columns[:, -1] = 1, self.y
        learnt, tested = columns[..., : self.learning], columns[:, :-1, self.learning :]
        products = (learnt @ learnt.mT)[:, :-1]
        products[:, range(nodes), range(nodes)] += 4 * RIDGE * self.learning
        weights = np.linalg.solve(products[..., :-1], products[..., -1:]).mT
        errors = (weights @ tested)[:, 0] - self.y[self.learning :]
        norms = 2 * np.linalg.norm(weights[:, 0, :-1], axis=1)
        return np.sqrt(np.vecdot(errors, errors) / errors.shape[1]), norms


class Bests:
    """Each particle's best layer so far."""

    def __init__(self, layers: Singles, used: Mask, tie: float) -> None:
        self.layers, self.used = layers.copy(), used.copy()
        self.errors, self.norms, self.least = np.full((3, len(layers)), np.inf)
        self.tie = tie

    def offer(self, layers: Singles, used: Mask, errors: Floats, norms: Floats) -> None:
        # Ties are measured from the least error ever seen, or each would ratchet the error up.
        self.least = np.minimum(self.least, errors)
        limit = self.least * (1 + self.tie)
        better = (errors <= limit) & ((self.errors > limit) | (norms < self.norms))
        self.layers[better], self.used[better] = layers[better], used[better]
        self.errors[better], self.norms[better] = errors[better], norms[better]

    def leader(self) -> int:
        tied = self.errors <= self.least.min() * (1 + self.tie)
        return int(np.where(tied, self.norms, np.inf).argmin())


def search(
    trial: Trial,
    rules: Rules,
    used: Mask,
    iterations: int,
    generator: np.random.Generator,
) -> Floats:
    """The best hidden layer found, as (nodes, inputs + 1), with the biases last.

    `used` is (particles, slots), and says which slots hold a node at the start. A node keeps its
    slot, so that it is only ever pulled towards the node in the same slot of a best.
    """
    used = used.copy()
    layers = generator.uniform(-1, 1, (*used.shape, len(trial.inputs))).astype(np.float32)
    speeds = np.zeros_like(layers)
    bests = Bests(layers, used, rules.tie)
    bests.offer(layers, used, *trial(_packed(layers, used)))
    for inertia in np.linspace(*rules.inertia, iterations).tolist():
        leader = bests.leader()
        own, shared = PULL * generator.random((2, *layers.shape), dtype=np.float32)
        if rules.mutates:
            own *= bests.used[..., None]
            shared *= bests.used[leader, :, None]
        speeds *= inertia
        speeds += own * (bests.layers - layers) + shared * (bests.layers[leader] - layers)
        layers += speeds.clip(-TOP_SPEED, TOP_SPEED, out=speeds)
        layers.clip(-1, 1, out=layers)
        if rules.mutates:
            added = mutate(used, generator)
            layers[added] = generator.uniform(-1, 1, (added.sum(), layers.shape[2]))
            speeds[added] = 0
        bests.offer(layers, used, *trial(_packed(layers, used)))
    leader = bests.leader()
    return bests.layers[leader, bests.used[leader]].astype(np.float64)


def mutate(used: Mask, generator: np.random.Generator) -> Mask:
    """Give each particle a node more, a node fewer or no change. Returns the slots filled."""
    change, counts = generator.integers(-1, 2, len(used)), used.sum(axis=1)
    growing = np.flatnonzero((change > 0) & (counts < used.shape[1]))
    shrinking = np.flatnonzero((change < 0) & (counts > 1))
    added = np.zeros_like(used)
    added[growing, used[growing].argmin(axis=1)] = True
    lots = (1 + generator.random((len(shrinking), used.shape[1]))) * used[shrinking]
    used[shrinking, lots.argmax(axis=1)] = False
    used |= added
    return added


def _packed(layers: Singles, used: Mask) -> Singles:
    """The nodes in use, moved to the front and padded with zeros to the longest layer."""
    if used.all():
        return layers
    counts = used.sum(axis=1)
    packed = np.zeros_like(layers[:, : counts.max()])
    packed[np.arange(counts.max()) < counts[:, None]] = layers[used]
    return packed
