"""scikit-learn estimators on arrays."""

from oregrade.models.elm import ELMRegressor, IPSOELMRegressor, PSOELMRegressor
from oregrade.models.hybrid import ResidualHybrid
from oregrade.models.lasso import ADMMLasso, LassoSelector
from oregrade.models.line import ComptonRegressor, LineRegressor
from oregrade.models.lucas_tooth import LucasToothRegressor
from oregrade.models.pls import PLSRegressor
from oregrade.models.principal_scores import PrincipalScores
from oregrade.models.ridge import RidgeRegressor
from oregrade.models.scn import DSCNRegressor, SCNRegressor

__all__ = [
    "ADMMLasso",
    "ComptonRegressor",
    "DSCNRegressor",
    "ELMRegressor",
    "IPSOELMRegressor",
    "LassoSelector",
    "LineRegressor",
    "LucasToothRegressor",
    "PLSRegressor",
    "PSOELMRegressor",
    "PrincipalScores",
    "ResidualHybrid",
    "RidgeRegressor",
    "SCNRegressor",
]
