"""The paper's comparison on simulated magnetite: 153 samples split 7:3, over ten seeds.

How far the line errs depends on particle size, so the table has a row for each of several grinds.
Each cell is the mean held-out RMSE in % Fe, and its ratio to the line's.
"""

import numpy as np
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

from oregrade.calibration.recipes import RECIPES, Layout
from oregrade.simulate.magnetite import COLUMNS, simulate_magnetite

MODELS = ("line", "lucas-tooth", "scn", "l-scn", "l-dscn")
GRINDS = {
    "Crushed until the line errs as in the paper (the default)": 0.1,
    "As coarse as the mill's product": 1.0,
    "Uniform: absorption and enhancement alone": 0.0,
}
SEEDS = range(10)


def held_out_errors(coarseness, seed):
    cakes = simulate_magnetite(seed=seed, coarseness=coarseness)
    X, y = cakes[list(COLUMNS)].to_numpy().astype(float), cakes["TFe"].to_numpy()
    X, new_X, y, new_y = train_test_split(X, y, test_size=0.3, random_state=seed)
    layout = Layout(own=list(COLUMNS).index("I_Fe_Ka"), compton=None, total=None, seed=seed)
    fitted = (RECIPES[name].build(layout).fit(X, y) for name in MODELS)
    return [root_mean_squared_error(new_y, model.predict(new_X)) for model in fitted]


def main():
    print(f"| Simulated cakes | {' | '.join(MODELS)} | Worst seed, l-dscn over line |")
    print("|---|" + "--:|" * (len(MODELS) + 1))
    for name, coarseness in GRINDS.items():
        errors = np.array([held_out_errors(coarseness, seed) for seed in SEEDS])
        means = errors.mean(axis=0)
        cells = " | ".join(f"{mean:.3f} ({mean / means[0]:.2f}x)" for mean in means)
        print(f"| {name} | {cells} | {np.max(errors[:, -1] / errors[:, 0]):.2f}x |")


if __name__ == "__main__":
    main()
