"""The models that a calibration can use, by name."""

from collections.abc import Callable
from dataclasses import dataclass

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler

from oregrade import models
from oregrade.calibration.treatments import SpectralLayout
from oregrade.models.blend import ColourBlend, LineBlend, SpectralBlend
from oregrade.models.filtered import Filtered


@dataclass(frozen=True)
class Layout:
    """Which columns of the readings have a role, or None where there is no such column."""

    own: int | None  # the target element's own line
    compton: int | None  # the Compton scatter
    total: int | None  # the total counts
    seed: int
    spectra: SpectralLayout | None = None
    colours: bool = False  # the columns are a photograph's darkness and two log ratios


@dataclass(frozen=True)
class Recipe:
    """How to build an unfitted estimator, which takes raw readings."""

    summary: str
    build: Callable[[Layout], BaseEstimator]
    needs: tuple[str, ...] = ()  # the fields of Layout that must not be None
    for_spectra: Callable[[Layout, SpectralLayout], BaseEstimator] | None = None

    def estimator(self, layout: Layout) -> BaseEstimator:
        """Without `for_spectra`, the model follows whatever preprocessing the user has fixed."""
        if layout.spectra is None:
            return self.build(layout)
        if self.for_spectra:
            return self.for_spectra(layout, layout.spectra)
        chains = [layout.spectra.fixed or ()]
        return Filtered(self.build(layout), layout.spectra.axis, chains, average=True)


def _on_selected_lines(layout: Layout, model: BaseEstimator) -> Pipeline:
    select = models.LassoSelector(layout.own, layout.seed)
    return Pipeline([("select", select), ("scale", MinMaxScaler()), ("model", model)])


def _hybrid(layout: Layout, network: BaseEstimator) -> Pipeline:
    # Selection puts the own line first.
    return _on_selected_lines(layout, models.ResidualHybrid(network, 0, layout.seed))


def _on_components(model: BaseEstimator) -> Pipeline:
    return Pipeline([("pca", models.PrincipalScores()), ("model", model)])


def _compton(layout: Layout) -> BaseEstimator:
    assert layout.own is not None and layout.compton is not None
    return models.ComptonRegressor(layout.own, layout.compton)


def _blend(layout: Layout) -> BaseEstimator:
    if layout.colours:
        return ColourBlend(random_state=layout.seed)
    guests = [("l-dscn", RECIPES["l-dscn"].build(layout))]
    return LineBlend(layout.own, layout.compton, layout.total, guests, layout.seed)


RECIPES: dict[str, Recipe] = {
    "auto": Recipe(
        "A blend of Gaussian processes on several views of the readings, weighted by their errors",
        _blend,
        for_spectra=lambda layout, spectra: SpectralBlend(
            spectra.axis, spectra.treatments(), layout.seed
        ),
    ),
    "line": Recipe(
        "A straight line on the element's own line",
        lambda layout: models.LineRegressor(layout.own),
    ),
    "compton": Recipe(
        "A straight line on the own line divided by Compton scatter",
        _compton,
        needs=("own", "compton"),
    ),
    "ridge": Recipe(
        "Ridge regression on every input",
        lambda layout: models.RidgeRegressor(layout.seed),
        for_spectra=lambda layout, spectra: Filtered(
            models.RidgeRegressor(layout.seed), spectra.axis, spectra.chains()
        ),
    ),
    "pls": Recipe(
        "Partial least squares on every input",
        lambda layout: models.PLSRegressor(random_state=layout.seed),
        for_spectra=lambda layout, spectra: Filtered(
            models.PLSRegressor(scale=False, random_state=layout.seed),
            spectra.axis,
            spectra.chains(),
        ),
    ),
    "lucas-tooth": Recipe(
        "The own line, corrected by its products with the other lines",
        lambda layout: models.LucasToothRegressor(layout.own, layout.seed),
        needs=("own",),
    ),
    "scn": Recipe(
        "A stochastic configuration network on the inputs that a lasso selects",
        lambda layout: _on_selected_lines(layout, models.SCNRegressor(random_state=layout.seed)),
    ),
    "l-scn": Recipe(
        "The line, plus a stochastic configuration network on its residual",
        lambda layout: _hybrid(layout, models.SCNRegressor()),
    ),
    "l-dscn": Recipe(
        "The line, plus a dynamically regularised network on its residual",
        lambda layout: _hybrid(layout, models.DSCNRegressor()),
    ),
    "elm": Recipe(
        "An extreme learning machine on principal components",
        lambda layout: _on_components(models.ELMRegressor(random_state=layout.seed)),
    ),
    "pso-elm": Recipe(
        "An extreme learning machine whose nodes a particle swarm chooses",
        lambda layout: _on_components(models.PSOELMRegressor(random_state=layout.seed)),
    ),
    "ipso-elm": Recipe(
        "The same, with a swarm that also chooses the node count and prefers small weights",
        lambda layout: _on_components(models.IPSOELMRegressor(random_state=layout.seed)),
    ),
}

# These need the `neural` extra, and are fitted for all targets at once: see networks.py.
NETWORKS = {
    "lightvgg": "Multi-LightVGG: a convolutional network on a photograph's tiles, for all targets",
    "resnet18": "The same, with ResNet-18 as the layers that the targets share",
    "transformer": "A Transformer encoder on a table's inputs, for all targets",
}
SUMMARIES = {name: recipe.summary for name, recipe in RECIPES.items()} | NETWORKS
