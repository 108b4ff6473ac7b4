import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oregrade import models
from oregrade.calibration.recipes import RECIPES, Layout
from oregrade.models.fitting import fit_clone
from oregrade.models.graph import Graph, to_graph

LAYOUT = Layout(own=2, compton=0, total=None, seed=0)
WITHOUT_ROLES = [name for name, recipe in RECIPES.items() if not recipe.needs]
pytestmark = pytest.mark.filterwarnings("error")


def readings(rows=80, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.uniform(1, 3, (rows, 6))
    return X, 4 * X[:, 2] * (1 + 0.3 * X[:, 4]) + generator.normal(0, 0.05, rows)


def fit(name, X, y, layout=LAYOUT, groups=None):
    return fit_clone(RECIPES[name].build(layout), X, y, groups)


def run_graph(model, X):
    graph = Graph(X.shape[1])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    file = graph.serialise({"grade": to_graph(model, graph.features)})
    return onnxruntime.InferenceSession(file, options).run(None, {"features": X})[0]


@pytest.mark.parametrize("name", RECIPES)
def test_graph_gives_the_predictions(name):
    model = fit(name, *readings())
    new = np.vstack([readings(seed=1)[0], -50 * readings(5, seed=2)[0]])
    assert_allclose(run_graph(model, new), model.predict(new)[:, None], rtol=1e-9)


@pytest.mark.parametrize("network", [models.SCNRegressor, models.DSCNRegressor])
@pytest.mark.parametrize("nodes", [0, 15])
def test_graph_gives_every_output(network, nodes):
    X, y = readings()
    model = network(nodes=nodes).fit(X / 3, np.column_stack([y, X[:, 0] ** 2]))
    assert_allclose(run_graph(model, X / 3), model.predict(X / 3), rtol=1e-9)


@pytest.mark.parametrize("name", ["line", "compton", "ridge", "pls", "lucas-tooth"])
def test_terms_read_as_an_equation_give_the_predictions(name):
    model = fit(name, *readings())
    row = readings(1, seed=1)[0][0]
    value = sum(k * np.prod([row[j] ** p for j, p in term.items()]) for k, term in model.terms_)
    assert value == pytest.approx(model.predict([row])[0], rel=1e-12)


# Principal components and the blend's shares of total counts take all columns in one unit.
@pytest.mark.parametrize("name", [name for name in RECIPES if not name.endswith(("elm", "auto"))])
def test_units_of_inputs_and_assays_do_not_matter(name):
    X, y = readings()
    units = 2.0 ** np.array([-40, 0, 30, 50, -10, 3])
    new = readings(seed=1)[0]
    rescaled = fit(name, X * units, y * 2.0**14).predict(new * units) / 2.0**14
    assert_allclose(rescaled, fit(name, X, y).predict(new), rtol=1e-8)


@pytest.mark.parametrize("name", RECIPES)
def test_a_column_constant_in_training_has_no_say(name):
    X, y = readings()
    X[:, 1] = 0.1
    model = fit(name, X, y)
    moved = X.copy()
    moved[:, 1] = 1000
    assert_allclose(model.predict(moved), model.predict(X), rtol=1e-9)


@pytest.mark.parametrize("name", RECIPES)
def test_nothing_to_learn_from_gives_the_mean(name):
    X, y = readings()
    assert_allclose(fit(name, X, np.full(len(X), 0.7)).predict(X + 1), 0.7)
    model = fit(name, np.full_like(X, 0.1), y)
    assert_allclose(model.predict(X), y.mean(), rtol=0.02)
    assert_allclose(run_graph(model, X)[:, 0], model.predict(X))


@pytest.mark.parametrize("name", WITHOUT_ROLES)
@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(5, 12), st.integers(1, 15), st.integers(1, 5))
def test_tiny_awkward_tables_fit(name, seed, rows, columns, group_count):
    generator = np.random.default_rng(seed)
    X = generator.integers(-2, 3, (rows, columns)) * 10.0 ** generator.integers(-9, 9, columns)
    y = generator.normal(size=rows)
    model = fit(name, X, y, Layout(None, None, None, seed), np.arange(rows) % group_count)
    assert np.std(model.predict(X) - y) <= np.std(y) * 1.001
    assert_allclose(run_graph(model, X)[:, 0], model.predict(X), atol=1e-8)


@pytest.mark.parametrize("name", ["ridge", "pls", "lucas-tooth", "scn", "l-scn", "l-dscn"])
def test_groups_stop_tuning_from_memorising_replicates(name):
    def remembered(seed, grouped):
        generator = np.random.default_rng(seed)
        groups = np.repeat(np.arange(30), 4)
        X, y = generator.uniform(1, 2, (30, 25))[groups], generator.normal(size=30)[groups]
        return fit(name, X, y, groups=groups if grouped else None).score(X, y)

    honest, leaky = (np.median([remembered(s, given) for s in range(3)]) for given in (True, False))
    assert honest < leaky - 0.2


@pytest.mark.parametrize("name", ["line", "l-scn", "l-dscn"])
def test_without_an_own_line_the_best_correlated_input_stands_in(name):
    X, y = readings()
    X[:, 2] *= -1
    found = fit(name, X, y, Layout(None, None, None, 0))
    assert_array_equal(found.predict(X), fit(name, X, y).predict(X))


@pytest.mark.parametrize("name", ["lucas-tooth", "scn", "l-scn", "l-dscn"])
def test_matrix_corrections_beat_the_line_on_new_readings(name):
    new, truth = readings(500, seed=1)
    errors = [np.std(fit(n, *readings()).predict(new) - truth) for n in (name, "line")]
    assert errors[0] < 0.1 * errors[1]
